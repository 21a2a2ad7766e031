package raceline

import (
	"cmp"
	"math"
	"slices"

	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

const (
	// blockingGap, in metres beside the body, is where an obstacle is in the way.
	// A way round must leave passingGap, so that noise does not block it again.
	blockingGap, passingGap = 0.07, 0.13
	wallGap                 = 0.04 // the least that a swerve leaves to a wall
	besideGap               = 0.4  // nearer than this, an obstacle is passed slowly
	easyGap                 = 0.25 // more room than this is no better
)

// surroundings is what a route must stay clear of, and what the car can do.
type surroundings struct {
	field     *grid.Field
	car       topic.Chassis
	limits    plan.Limits
	margin    float64 // that the line keeps from the walls, where it can
	obstacles []grid.Point
	// standing are those obstacles that are too far from any wall to be an error of the map.
	standing []grid.Point
}

// notice keeps the points of a scan that the map does not explain. The farther a
// point, the more an error of heading moves it; and one alone may be noise.
func (s *surroundings) notice(points []grid.Point, car grid.Pose, reach float64) {
	const offWall, perMetre, together, apart = 0.1, 0.02, 0.25, 0.04
	s.obstacles = s.obstacles[:0]
	ahead := grid.Direction(car.Yaw)
	var last grid.Point
	run := 0
	for _, p := range points {
		local := p.Sub(car.Point).Unrotate(ahead)
		if distance := local.Norm(); distance > reach || s.gap(local) <= 0 || s.field.Clearance(p) < offWall+perMetre*distance {
			run = 0
			continue
		}
		if run++; p.Sub(last).Norm() > together {
			run = 1
		}
		if run == 2 {
			s.obstacles = append(s.obstacles, last, p)
		} else if run > 2 && p.Sub(s.obstacles[len(s.obstacles)-1]).Norm() > apart {
			s.obstacles = append(s.obstacles, p)
		}
		last = p
	}
	s.standing = slices.DeleteFunc(append(s.standing[:0], s.obstacles...), func(p grid.Point) bool {
		return s.field.Clearance(p) < 2*offWall+perMetre*p.Sub(car.Point).Norm()
	})
}

// gap returns the distance from the body to a point in the car's frame.
func (s *surroundings) gap(local grid.Point) float64 {
	return grid.Point{X: max(math.Abs(local.X)-s.car.Length/2, 0), Y: max(math.Abs(local.Y)-s.car.Width/2, 0)}.Norm()
}

// gapTo returns the distance from the body, at a pose, to the nearest of some points.
func (s *surroundings) gapTo(points []grid.Point, at grid.Pose) float64 {
	least, ahead := math.Inf(1), grid.Direction(at.Yaw)
	for _, p := range points {
		least = min(least, s.gap(p.Sub(at.Point).Unrotate(ahead)))
	}
	return least
}

// careful returns the most speed that is wise at a pose: passing, if it is beside
// an obstacle, and less than the full speed if it is squeezed by a wall.
func (s *surroundings) careful(at grid.Pose, passing float64) float64 {
	const crawl, perMetre = 1, 25
	speed := math.Inf(1)
	if room := plan.Room(s.field, s.car, at); room < 0.75*s.margin {
		speed = crawl + perMetre*max(room, 0)
	}
	if s.gapTo(s.standing, at) < besideGap {
		speed = min(speed, cmp.Or(passing, crawl))
	}
	return speed
}

// blockage returns the first stretch of a route, within reach, on which the car
// would meet an obstacle.
func (s *surroundings) blockage(r *route, reach float64) (from, to float64, blocked bool) {
	if len(s.obstacles) == 0 {
		return 0, 0, false
	}
	for distance := stride; distance < reach && (!blocked || distance < to+s.car.Length); distance += stride {
		if s.gapTo(s.obstacles, r.ahead(distance).Pose) < blockingGap {
			if to = distance; !blocked {
				from, blocked = distance, true
			}
		}
	}
	return from, to, blocked
}

// goRound looks for a way past a blocked stretch of a route.
func (s surroundings) goRound(r route, car grid.Pose, speed, from, to float64) (route, bool) {
	return s.best(r, car, speed, sidesteps(func(offset float64) []swerve {
		var swerves []swerve
		// The offset is all but reached well before the end of the way out.
		for _, out := range [...]float64{from / 2, from, from + s.car.Length/2, from + s.car.Length} {
			for _, back := range [...]float64{easyLength(offset), easyLength(offset) * 0.6} {
				swerves = append(swerves, swerve{offset: offset, out: out, by: max(to-out, stride), back: back, brisk: out < 3})
			}
		}
		return swerves
	}))
}

// best returns the route with the smoothest and roomiest of some swerves, if the car can drive any.
func (s surroundings) best(r route, car grid.Pose, speed float64, swerves []swerve) (best route, ok bool) {
	span := 0.0
	for _, swerve := range swerves {
		span = max(span, swerve.length())
	}
	least := math.Inf(1)
	for _, swerve := range swerves {
		way := r.leaving(car, swerve)
		if cost := s.cost(&way, speed, span, least); cost < least {
			best, ok, least = way, true, cost
		}
	}
	return best, ok
}

// cost charges the first metres of a route for bending and for lack of room. It is
// infinite if the car cannot drive them from its speed, or once it passes a bound.
func (s *surroundings) cost(r *route, speed, span, bound float64) float64 {
	const crampCost, lengthCost, spareGrip = 60, 0.05, 1.1
	// A car that was put down by a wall may leave it.
	needed := min(wallGap, plan.Room(s.field, s.car, r.ahead(0).Pose)-0.01)
	sum := 0.0
	for distance := 0.0; distance < span; distance += stride {
		p := r.ahead(distance)
		slowest := speed*speed - s.limits.Braking*distance // squared, at half braking
		bend, room := math.Abs(p.Curvature), plan.Room(s.field, s.car, p.Pose)
		swerving := distance < r.swerve.length()
		if swerving && (p.stretch < 0.2 || room < needed || bend > plan.SteeringLimit(s.car) || slowest*bend > spareGrip*s.limits.Sideways) {
			return math.Inf(1)
		}
		// Another obstacle may block the way back. That is for the next swerve.
		if gap := s.gapTo(s.obstacles, p.Pose); r.swerve.by > 0 && distance < r.swerve.out+r.swerve.by+s.car.Length/2 {
			if gap < passingGap {
				return math.Inf(1)
			}
			room = min(room, gap)
		}
		cramp := max(easyGap-room, 0)
		if sum += (bend*bend + lengthCost + crampCost*cramp*cramp*cramp/easyGap) * p.stretch * stride; !(sum < bound) {
			return math.Inf(1)
		}
	}
	return sum
}
