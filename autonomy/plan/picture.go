package plan

import (
	"fmt"
	"image/color"
	"io"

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

// WritePNG draws the line between the walls of its map, coloured by speed.
func (l *Line) WritePNG(w io.Writer, m *grid.Map) error {
	colours := moreland.SmoothBlueRed()
	slowest, fastest := l.speedRange()
	colours.SetMin(slowest - 0.01) // the range must not be empty
	colours.SetMax(fastest + 0.01)

	track := plot.New()
	track.Title.Text = fmt.Sprintf("%s. The ring is the first point; the line sets off towards the dot.", l)
	track.X.Label.Text, track.Y.Label.Text = "x, m", "y, m"
	for _, wall := range m.Outlines(l.Points[0].Point) {
		track.Add(stroke(color.Black, 0.7, append(wall, wall[0])...))
	}
	for i, p := range l.Points {
		colour, err := colours.At(p.Speed)
		if err != nil {
			return err
		}
		_, next := neighbours(l.Points, i)
		track.Add(stroke(colour, 2.2, p.Point, next.Point))
	}
	track.Add(mark(l.Points[0].Point, draw.RingGlyph{}, 5), mark(l.At(l.Path.Length()/80).Point, draw.CircleGlyph{}, 2.5))
	side := max(track.X.Max-track.X.Min, track.Y.Max-track.Y.Min)
	for _, axis := range []*plot.Axis{&track.X, &track.Y} {
		middle := (axis.Min + axis.Max) / 2
		axis.Min, axis.Max = middle-side/2, middle+side/2
	}

	legend := plot.New()
	legend.Add(&plotter.ColorBar{ColorMap: colours, Vertical: true})
	legend.HideX()
	legend.Y.Label.Text = "speed, m/s"

	picture := vgimg.NewWith(vgimg.UseWH(pictureSide+legendWidth, pictureSide), vgimg.UseDPI(144))
	whole := draw.New(picture)
	track.Draw(draw.Crop(whole, 0, -legendWidth, 0, 0))
	legend.Draw(draw.Crop(whole, pictureSide+legendWidth/5, -legendWidth/5, pictureSide/4, -pictureSide/4))
	_, err := vgimg.PngCanvas{Canvas: picture}.WriteTo(w)
	return err
}

func stroke(colour color.Color, width vg.Length, points ...grid.Point) *plotter.Line {
	line := &plotter.Line{LineStyle: draw.LineStyle{Color: colour, Width: width}}
	for _, p := range points {
		line.XYs = append(line.XYs, plotter.XY(p))
	}
	return line
}

func mark(at grid.Point, shape draw.GlyphDrawer, radius vg.Length) *plotter.Scatter {
	return &plotter.Scatter{XYs: plotter.XYs{plotter.XY(at)}, GlyphStyle: draw.GlyphStyle{Color: color.Black, Radius: radius, Shape: shape}}
}
