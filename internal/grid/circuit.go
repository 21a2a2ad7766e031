package grid

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// ErrNoCircuit means that a map has no closed lane to drive round.
var ErrNoCircuit = errors.New("the map has no circuit")

const (
	minLane      = 0.4 // m: a narrower gap counts as wall
	minIsland    = 0.8 // m: going round anything smaller, such as a pillar, is not a lap
	pointSpacing = 0.2 // m
)

// FindCircuit returns a smooth centre line of the circuit in a map, which passes
// each pillar on its wider side. It starts nearest to (0, 0). If that is in the
// lane it sets off towards +x, as the car that made the map did; if not, it runs
// anticlockwise.
func FindCircuit(f *Field) (*Path, error) {
	areas := findAreas(f)
	island, ok := areas.infield()
	if !ok {
		return nil, fmt.Errorf("%w: no lane at least %g m wide runs all the way round an island at least %g m long; "+
			"map a whole lap, clear what blocks the lane, or check resolution and negate", ErrNoCircuit, minLane, minIsland)
	}
	borders := f.trace(areas.innerSide(island))
	ridge := slices.MaxFunc(borders, func(a, b []Point) int { return cmp.Compare(len(a), len(b)) })
	line := smooth(closePath(ridge).Resample(pointSpacing/2), f)

	start, offset := line.Project(Point{})
	line = line.resampleFrom(start, pointSpacing)
	first := line.At(0)
	if room := f.Clearance(first.Point); offset < room && offset > -room && Direction(first.Yaw).X < 0 {
		line = line.Reversed()
	}
	return line, nil
}

// smooth rounds off a line, as far as each point keeps most of its clearance.
func smooth(line *Path, f *Field) *Path {
	const passes, keep = 60, 0.8
	points := line.Points()
	needed := make([]float64, len(points))
	for i, p := range points {
		needed[i] = keep * f.Clearance(p)
	}
	for range passes {
		before := points[len(points)-1]
		for i, p := range points {
			moved := p.Lerp(before.Lerp(points[(i+1)%len(points)], 0.5), 0.5)
			if f.Clearance(moved) >= needed[i] {
				points[i] = moved
			}
			before = p
		}
	}
	return closePath(points)
}
