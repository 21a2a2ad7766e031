package line

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

const (
	columns = 320 // the most that are looked at
	// floorAt is where the floor is sampled, in line widths to each side. A line
	// that runs aslant is wider along a row.
	floorAt = 2.5
	// A row with more marks than this shows a pattern, and no line.
	mostMarks = 6
)

var errNoLine = errors.New("the line is out of sight; put the car on it, or tap it in the video to pick its colour")

// mark is where a row of the picture crosses something like the line.
type mark struct {
	grid.Point             // in the car's frame
	row        int         // counted from the nearest
	shown      topic.Point // in the picture, as shares of its width and height
}

// detect returns the line in a frame, from near to far. Of several, it prefers
// the one that is nearest to where the line was before, which may be nil.
func detect(frame topic.Frame, tune autonomy.Values, before []grid.Point) ([]mark, error) {
	decoded, err := jpeg.Decode(bytes.NewReader(frame.JPEG))
	if err != nil {
		return nil, fmt.Errorf("the camera's picture is damaged: %w", err)
	}
	picture, coloured := decoded.(*image.YCbCr)
	if !coloured {
		return nil, errors.New("the camera's pictures have no colour")
	}
	line := bestChain(findMarks(picture, frame.View, tune), tune["gap"], before)
	if line == nil {
		return nil, errNoLine
	}
	return line, nil
}

func findMarks(picture *image.YCbCr, view topic.View, tune autonomy.Values) []mark {
	size := picture.Rect.Size()
	lens, paint := newLens(view, size), newPaint(tune["red"], tune["green"], tune["blue"])
	stride := (size.X + columns - 1) / columns
	pixels := make([]pixel, size.X/stride)
	var marks []mark
	for i, r := range lens.rows(tune["reach"]) {
		for x := range pixels {
			pixels[x] = paint.at(picture, x*stride, r.y)
		}
		middles := stripes(pixels, paint, tune["width"]/r.metresPerPixel/float64(stride), tune["contrast"])
		if len(middles) > mostMarks {
			continue
		}
		for _, middle := range middles {
			x := middle*float64(stride) + 0.5
			marks = append(marks, mark{lens.floor(r, x), i, topic.Point{x / float64(size.X), (float64(r.y) + 0.5) / float64(size.Y)}})
		}
	}
	return marks
}

// stripes returns the middle of each run of pixels that stands out, and is not much thinner than the line.
func stripes(pixels []pixel, paint paint, width, least float64) (middles []float64) {
	aside, last := max(int(floorAt*width), 4), len(pixels)-1
	var run, weight, moment float64
	for x, p := range pixels { // the last pixel is its own neighbour, so it ends any run
		if contrast := paint.standsOut(pixels[max(x-aside, 0)], p, pixels[min(x+aside, last)]); contrast > least {
			run, weight, moment = run+1, weight+contrast, moment+contrast*float64(x)
			continue
		}
		if run > width/4 {
			middles = append(middles, moment/weight)
		}
		run, weight, moment = 0, 0, 0
	}
	return middles
}

func places(line []mark) []grid.Point {
	points := make([]grid.Point, len(line))
	for i, m := range line {
		points[i] = m.Point
	}
	return points
}
