// Package picture draws lines, coloured by speed, between the walls of a map.
package picture

import (
	"errors"
	"image/color"
	"io"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/carctl/carctl/internal/grid"
)

const (
	pictureSide = 10 * vg.Inch
	legendWidth = vg.Inch
)

// Spot is a point of a line, with the m/s there.
type Spot struct {
	grid.Point
	Speed float64
}

// Line is an open polyline.
type Line []Spot

// Picture shows the floor that can be reached from the start of its first line.
type Picture struct {
	Title                string
	Map                  *grid.Map
	Lines                []Line
	Rings, Dots, Crosses []grid.Point
}

// WritePNG draws the picture.
func (p Picture) WritePNG(w io.Writer) error {
	if len(p.Lines) == 0 || len(p.Lines[0]) == 0 {
		return errors.New("there is no line to draw")
	}
	colours := moreland.SmoothBlueRed()
	slowest, fastest := p.speedRange()
	colours.SetMin(slowest - 0.01) // the range must not be empty
	colours.SetMax(fastest + 0.01)

	track := plot.New()
	track.Title.Text, track.X.Label.Text, track.Y.Label.Text = p.Title, "x, m", "y, m"
	for _, wall := range p.Map.Outlines(p.Lines[0][0].Point) {
		track.Add(&plotter.Line{XYs: xys(append(wall, wall[0])...), LineStyle: draw.LineStyle{Color: color.Black, Width: 0.7}})
	}
	for _, line := range p.Lines {
		for i := 1; i < len(line); i++ {
			colour, err := colours.At(line[i].Speed)
			if err != nil {
				return err
			}
			track.Add(&plotter.Line{XYs: xys(line[i-1].Point, line[i].Point), LineStyle: draw.LineStyle{Color: colour, Width: 2}})
		}
	}
	track.Add(marks(p.Rings, draw.RingGlyph{}, 5), marks(p.Dots, draw.CircleGlyph{}, 2.5), marks(p.Crosses, draw.CrossGlyph{}, 9))
	side := max(track.X.Max-track.X.Min, track.Y.Max-track.Y.Min)
	for _, axis := range []*plot.Axis{&track.X, &track.Y} {
		middle := (axis.Min + axis.Max) / 2
		axis.Min, axis.Max = middle-side/2, middle+side/2
	}

	legend := plot.New()
	legend.Add(&plotter.ColorBar{ColorMap: colours, Vertical: true})
	legend.HideX()
	legend.Y.Label.Text = "speed, m/s"

	canvas := vgimg.NewWith(vgimg.UseWH(pictureSide+legendWidth, pictureSide), vgimg.UseDPI(144))
	whole := draw.New(canvas)
	track.Draw(draw.Crop(whole, 0, -legendWidth, 0, 0))
	legend.Draw(draw.Crop(whole, pictureSide+legendWidth/5, -legendWidth/5, pictureSide/4, -pictureSide/4))
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

func (p Picture) speedRange() (slowest, fastest float64) {
	slowest, fastest = math.Inf(1), math.Inf(-1)
	for _, line := range p.Lines {
		for _, spot := range line {
			slowest, fastest = min(slowest, spot.Speed), max(fastest, spot.Speed)
		}
	}
	return slowest, fastest
}

func xys(points ...grid.Point) plotter.XYs {
	all := make(plotter.XYs, len(points))
	for i, p := range points {
		all[i] = plotter.XY(p)
	}
	return all
}

func marks(at []grid.Point, shape draw.GlyphDrawer, radius vg.Length) *plotter.Scatter {
	return &plotter.Scatter{XYs: xys(at...), GlyphStyle: draw.GlyphStyle{Color: color.Black, Radius: radius, Shape: shape}}
}
