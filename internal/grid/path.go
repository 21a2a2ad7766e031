package grid

import (
	"errors"
	"math"
	"slices"
	"sort"
)

// Path is a closed polyline. A place on it is the distance along it from its first
// point, in metres; any number is a place, as they wrap round. It never changes.
type Path struct {
	points []Point   // the first is repeated at the end
	along  []float64 // the place of each point
}

// NewPath joins points in order, and the last to the first. It drops repeats.
func NewPath(points []Point) (*Path, error) {
	if slices.ContainsFunc(points, func(p Point) bool { return !finite(p.Norm()) }) {
		return nil, errors.New("a point of the path is not a finite number")
	}
	same := func(a, b Point) bool { return a.Sub(b).Norm() < 1e-6 }
	points = slices.CompactFunc(slices.Clone(points), same)
	if last := len(points) - 1; last > 0 && same(points[0], points[last]) {
		points = points[:last]
	}
	if len(points) < 3 {
		return nil, errors.New("a closed path needs at least three different points")
	}
	return closePath(points), nil
}

func closePath(points []Point) *Path {
	p := &Path{append(points, points[0]), make([]float64, len(points)+1)}
	for i := 1; i < len(p.points); i++ {
		p.along[i] = p.along[i-1] + p.points[i].Sub(p.points[i-1]).Norm()
	}
	return p
}

// Points returns a copy of the points, without the first repeated at the end.
func (p *Path) Points() []Point { return slices.Clone(p.points[:p.segments()]) }

// Length returns the distance once round.
func (p *Path) Length() float64 { return p.along[p.segments()] }

func (p *Path) segments() int { return len(p.points) - 1 }

// Wrap returns the same place between 0 and the path's length.
func (p *Path) Wrap(place float64) float64 {
	return max(place-math.Floor(place/p.Length())*p.Length(), 0)
}

// Between returns the distance from one place to another by the shorter way round,
// negative if that is backwards.
func (p *Path) Between(from, to float64) float64 { return math.Remainder(to-from, p.Length()) }

func (p *Path) segmentAt(wrapped float64) int {
	return sort.Search(p.segments()-1, func(i int) bool { return p.along[i+1] > wrapped })
}

// At returns the position and heading at a place.
func (p *Path) At(place float64) Pose {
	place = p.Wrap(place)
	i := p.segmentAt(place)
	a, b := p.points[i], p.points[i+1]
	return Pose{a.Lerp(b, (place-p.along[i])/(p.along[i+1]-p.along[i])), b.Sub(a).Angle()}
}

// Project returns the place nearest to q, and q's offset from it, positive to the left.
func (p *Path) Project(q Point) (place, offset float64) {
	return p.ProjectNear(q, 0, p.Length())
}

// ProjectNear is [Path.Project] over the segments within reach of the place hint.
// Given the last answer as its hint, it stays on its branch where the path crosses
// itself or runs close by.
func (p *Path) ProjectNear(q Point, hint, reach float64) (place, offset float64) {
	first := p.Wrap(hint - reach)
	i := p.segmentAt(first)
	best, bestShare, least := i, 0.0, math.Inf(1)
	covered := p.along[i] - first
	for range p.segments() {
		if share, squared := nearestOnSegment(q, p.points[i], p.points[i+1]); squared < least {
			best, bestShare, least = i, share, squared
		}
		if covered += p.along[i+1] - p.along[i]; covered > 2*reach {
			break
		}
		if i++; i == p.segments() {
			i = 0
		}
	}
	side := p.points[best+1].Sub(p.points[best]).Cross(q.Sub(p.points[best]))
	return p.Wrap(p.along[best] + bestShare*(p.along[best+1]-p.along[best])), math.Copysign(math.Sqrt(least), side)
}

// Resample returns the path with evenly spaced points, about spacing apart.
func (p *Path) Resample(spacing float64) *Path { return p.resampleFrom(0, spacing) }

func (p *Path) resampleFrom(start, spacing float64) *Path {
	points := make([]Point, max(3, int(math.Round(p.Length()/spacing))))
	for i := range points {
		points[i] = p.At(start + p.Length()*float64(i)/float64(len(points))).Point
	}
	return closePath(points)
}

// Reversed returns the path run the other way, from the same first point.
func (p *Path) Reversed() *Path {
	points := p.Points()
	slices.Reverse(points[1:])
	return closePath(points)
}
