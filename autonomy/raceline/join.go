package raceline

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/internal/grid"
)

const (
	farthestJoin = 6.0  // m from the line
	widestJoin   = 1.35 // rad from its direction
	rolling      = 1.0  // m/s
	// A car this near to its route, and this well aligned, can simply follow it.
	nearMetres, nearRadians = 0.15, 0.25
	// One that is this far off has left it.
	strayMetres, strayRadians = 0.6, 1.0
)

var (
	errWrongWay = errors.New("the car is not facing along the track; turn it to face the way that the line runs")
	errNoWayOn  = errors.New("there is no room to steer onto the line from here; put the car in the lane, facing along it")
)

// join finds the way from a pose onto one of the lines. Of the stretches that pass
// nearby, it prefers the one that runs the way the car faces.
func (s surroundings) join(lines []*plan.Line, car grid.Pose, speed float64) (route, error) {
	type passage struct {
		route
		distance, turn float64
	}
	var passages []passage
	nearest := math.Inf(1)
	for _, line := range lines {
		distance := func(i int) float64 { return line.Points[i%len(line.Points)].Sub(car.Point).Norm() }
		for i := range line.Points {
			here := distance(i + 1)
			if nearest = min(nearest, here); here > farthestJoin || here > distance(i) || here >= distance(i+2) {
				continue
			}
			place, _ := line.Path.ProjectNear(car.Point, line.Points[i].Place, 0.5)
			if turn := math.Abs(grid.WrapAngle(car.Yaw - line.At(place).Yaw)); turn < widestJoin {
				passages = append(passages, passage{route{line: line, place: place}, here, turn})
			}
		}
	}
	switch {
	case nearest > farthestJoin:
		return route{}, fmt.Errorf("the car is %.1f m from the line, and can join it from %g m; put it on the track", nearest, farthestJoin)
	case len(passages) == 0:
		return route{}, errWrongWay
	}
	slices.SortFunc(passages, func(a, b passage) int { return cmp.Compare(a.distance+2*a.turn, b.distance+2*b.turn) })
	const tries = 3
	for _, p := range passages[:min(len(passages), tries)] {
		if way, ok := s.best(p.route, car, speed, ramps(0)); ok {
			return way, nil
		}
		// At speed, steering for the line and slowing down beats braking with the wheels held.
		if p.holds(car, nearMetres, nearRadians) || speed > rolling && p.holds(car, strayMetres, strayRadians) {
			return p.route, nil
		}
		// A wall may be in the way of the direct path, or the car may point at one.
		if way, ok := s.best(p.route, car, speed, sidesteps(ramps)); ok {
			return way, nil
		}
	}
	return route{}, errNoWayOn
}

// holds reports whether a pose is within a distance and an angle of the route.
func (r *route) holds(car grid.Pose, metres, radians float64) bool {
	here := r.ahead(0)
	return car.Sub(here.Point.Point).Norm() < metres && math.Abs(grid.WrapAngle(car.Yaw-here.Yaw)) < radians
}

// ramps are the swerves that go to an offset and straight back.
func ramps(offset float64) []swerve {
	var swerves []swerve
	for _, length := range [...]float64{0.8, 1.2, 1.8, 2.6, 3.6, 5, 7, 10, 14} {
		s := swerve{offset: offset, out: length, brisk: length < 3}
		if offset != 0 {
			s.back = easyLength(offset)
		}
		swerves = append(swerves, s)
	}
	return swerves
}

// easyLength is the length of line over which an offset is gently gained or lost.
func easyLength(offset float64) float64 { return 1 + 3.5*math.Sqrt(math.Abs(offset)) }

// sidesteps gathers the swerves for each offset that is worth trying.
func sidesteps(to func(offset float64) []swerve) []swerve {
	const step, steps = 0.06, 30
	var swerves []swerve
	for i := -steps; i <= steps; i++ {
		swerves = append(swerves, to(float64(i)*step)...)
	}
	return swerves
}
