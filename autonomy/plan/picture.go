package plan

import (
	"fmt"
	"io"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/grid/picture"
)

// WritePNG draws the line between the walls of its map, coloured by speed.
func (l *Line) WritePNG(w io.Writer, m *grid.Map) error {
	var line picture.Line
	for _, p := range l.Points {
		line = append(line, picture.Spot{Point: p.Point, Speed: p.Speed})
	}
	return picture.Picture{
		Title: fmt.Sprintf("%s. It sets off from the ring towards the dot.", l),
		Map:   m,
		Lines: []picture.Line{append(line, line[0])},
		Rings: []grid.Point{l.Points[0].Point},
		Dots:  []grid.Point{l.At(l.Path.Length() / 80).Point},
	}.WritePNG(w)
}
