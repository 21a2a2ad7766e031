package sim

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
)

// layout is a built-in track: a lane round a polygon with its corners rounded
// off. It starts at (0, 0), heading along +x.
type layout struct {
	name    string
	width   float64
	corners [][2]float64
}

var layouts = []layout{
	{"meadow", 2.6, [][2]float64{ // wide, with open bends
		{0, 0}, {14, 0}, {19, 0}, {24, 3}, {24, 10}, {19, 14}, {13, 12}, {9, 7.5}, {4, 8}, {0, 13}, {-6, 13}, {-9, 7}, {-8, 1}, {-3, 0},
	}},
	{"harbour", 2.0, [][2]float64{ // right angles and hairpins
		{0, 0}, {8, 0}, {11, 0}, {14, 0}, {14, 4}, {10, 4.5}, {6, 4.5}, {6, 9}, {10, 9}, {15, 9}, {15, 14}, {11, 14}, {3, 14}, {0, 14},
		{0, 11}, {0.5, 6}, {-3.5, 6}, {-4, 10}, {-8.5, 10}, {-8.5, 6}, {-8, 3}, {-7, 0}, {-3, 0},
	}},
	{"ribbon", 2.2, [][2]float64{ // clockwise and fast, with a chicane
		{0, 0}, {20, 0}, {30, 0}, {36, -5}, {34, -13}, {26, -15}, {21, -11}, {17, -15}, {13, -11}, {8, -12}, {4, -19}, {-4, -20},
		{-7, -15}, {-3, -10}, {-9, -6}, {-9, 0}, {-3, 0},
	}},
}

// TrackNames lists the built-in tracks, the default first.
func TrackNames() []string {
	names := make([]string, len(layouts))
	for i, l := range layouts {
		names[i] = l.name
	}
	return names
}

func (l layout) build() (*Track, error) {
	const resolution, spacing = 0.05, 0.1
	points := make([]grid.Point, len(l.corners))
	var low, high grid.Point
	for i, c := range l.corners {
		points[i] = grid.Point{X: c[0], Y: c[1]}
		low, high = grid.Point{X: min(low.X, c[0]), Y: min(low.Y, c[1])}, grid.Point{X: max(high.X, c[0]), Y: max(high.Y, c[1])}
	}
	for range 5 {
		points = cutCorners(points)
	}
	curve, err := grid.NewPath(points)
	if err != nil {
		return nil, err
	}

	border := grid.Point{X: l.width, Y: l.width}
	size := high.Sub(low).Add(border.Scale(2)).Scale(1 / resolution)
	m := grid.New(int(size.X), int(size.Y), resolution, grid.Pose{Point: low.Sub(border)})
	start, _ := curve.Project(grid.Point{})
	points = make([]grid.Point, int(math.Round(curve.Length()/spacing)))
	for i := range points {
		points[i] = curve.At(start + curve.Length()*float64(i)/float64(len(points))).Point
		m.FillDisc(points[i], l.width/2+3*resolution, grid.Occupied)
	}
	for _, p := range points {
		m.FillDisc(p, l.width/2, grid.Free)
	}
	centre, err := grid.NewPath(points)
	if err != nil {
		return nil, err
	}
	return NewTrack(l.name, m, centre.Resample(2*spacing))
}

// cutCorners is one round of Chaikin's method.
func cutCorners(points []grid.Point) []grid.Point {
	cut := make([]grid.Point, 0, 2*len(points))
	for i, p := range points {
		next := points[(i+1)%len(points)]
		cut = append(cut, p.Lerp(next, 0.25), p.Lerp(next, 0.75))
	}
	return cut
}
