package line

import (
	"image"
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// lens relates a picture's pixels to a flat floor.
type lens struct {
	view  topic.View
	size  image.Point
	focal float64 // pixels
}

func newLens(view topic.View, size image.Point) lens {
	return lens{view, size, float64(size.X) / 2 / math.Tan(view.FOV/2)}
}

// row is the straight line on the floor that a row of pixels sees.
type row struct {
	y              int
	ahead          float64 // m from the camera
	metresPerPixel float64
}

// rows lists rows from near to far, as far as reach. Near the car it leaves
// most out, so that the work does not grow with the picture.
func (l lens) rows(reach float64) []row {
	const nearest, share = 0.02, 0.04 // m between rows, and as a share of their distance
	var rows []row
	due := 0.0
	for y := l.size.Y - 1; y >= 0; y-- {
		ray := grid.Point{X: l.focal, Y: float64(y) + 0.5 - float64(l.size.Y)/2}.Rotate(grid.Direction(l.view.Pitch)) // ahead and down
		ahead := l.view.Z * ray.X / ray.Y
		if ray.Y <= 0 || ahead > reach {
			break
		}
		if ahead >= due {
			rows, due = append(rows, row{y, ahead, l.view.Z / ray.Y}), ahead+max(nearest, share*ahead)
		}
	}
	return rows
}

// floor returns the place, in the car's frame, at x pixels from a row's left end.
func (l lens) floor(r row, x float64) grid.Point {
	return grid.Point{X: l.view.X + r.ahead, Y: l.view.Y + (float64(l.size.X)/2-x)*r.metresPerPixel}
}
