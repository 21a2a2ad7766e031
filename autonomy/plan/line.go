package plan

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/carctl/carctl/internal/grid"
)

// Point is one place on a [Line].
type Point struct {
	grid.Pose
	Place     float64 // m along the line from its first point
	Curvature float64 // 1/m, positive to the left
	Speed     float64 // m/s
	Accel     float64 // m/s² from here to the next point
}

// Line is a closed racing line with its speeds. It never changes.
type Line struct {
	// Path finds places on the line. Its points are those of Points.
	Path   *grid.Path
	Points []Point
}

// Through returns the line along a smooth path, at the best speeds within limits.
func Through(path *grid.Path, limits Limits) *Line {
	positions := path.Points()
	line := &Line{path, make([]Point, len(positions))}
	place := 0.0
	for i, p := range positions {
		before, after := neighbours(positions, i)
		line.Points[i] = Point{
			Pose:      grid.Pose{Point: p, Yaw: after.Sub(before).Angle()},
			Place:     place,
			Curvature: curvature(before, p, after),
		}
		place += after.Sub(p).Norm()
	}
	line.setSpeeds(limits)
	return line
}

// curvature returns that of the circle through three points, positive to the left.
func curvature(a, b, c grid.Point) float64 {
	in, out := b.Sub(a), c.Sub(b)
	return 2 * in.Cross(out) / (in.Norm() * out.Norm() * c.Sub(a).Norm())
}

func neighbours[T any](ring []T, i int) (before, after T) {
	return ring[(i+len(ring)-1)%len(ring)], ring[(i+1)%len(ring)]
}

// index returns the last point at or before a place.
func (l *Line) index(place float64) int {
	place = l.Path.Wrap(place)
	return sort.Search(len(l.Points)-1, func(i int) bool { return l.Points[i+1].Place > place })
}

// At returns the line at any place, between its points too.
func (l *Line) At(place float64) Point {
	i := l.index(place)
	p, next := l.Points[i], l.Points[(i+1)%len(l.Points)]
	place = l.Path.Wrap(place)
	share := (place - p.Place) / l.step(i)
	p.Point = p.Lerp(next.Point, share)
	p.Yaw += share * grid.WrapAngle(next.Yaw-p.Yaw)
	p.Curvature += share * (next.Curvature - p.Curvature)
	p.Speed += share * (next.Speed - p.Speed)
	p.Place = place
	return p
}

// step returns the distance from a point to the next.
func (l *Line) step(i int) float64 {
	if i == len(l.Points)-1 {
		return l.Path.Length() - l.Points[i].Place
	}
	return l.Points[i+1].Place - l.Points[i].Place
}

// LapTime returns the seconds that a flying lap takes at the planned speeds.
func (l *Line) LapTime() float64 {
	seconds := 0.0
	for i, p := range l.Points {
		_, next := neighbours(l.Points, i)
		seconds += 2 * l.step(i) / (p.Speed + next.Speed)
	}
	return seconds
}

// tightest returns the point at which the line bends most.
func (l *Line) tightest() Point {
	return slices.MaxFunc(l.Points, func(a, b Point) int { return cmp.Compare(math.Abs(a.Curvature), math.Abs(b.Curvature)) })
}
