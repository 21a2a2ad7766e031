// Package brake slows the car, and stops it, before what its lidar or sonar
// sees in its way. It acts through the gate's limits, in every mode.
package brake

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

// What the driver is told.
const (
	ReasonAhead  = "an obstacle is ahead"
	ReasonBehind = "an obstacle is behind"
)

const (
	gap   = 0.12 // m left between the car and what it stops for
	crawl = 0.25 // m/s, below which it may as well stand
	// The seconds from an obstacle's echo to the brake's bite: a turn of a slow
	// lidar, a pulse, and the forward run that an ESC needs before it will brake.
	delay         = 0.22
	governedDelay = 0.08
	// release ends a brake well under the speed that began it, since an ESC has
	// only one brake for each forward run.
	release = 0.85
)

// judge decides the limit. It does no I/O.
type judge struct {
	chassis topic.Chassis
	braking bool
	path    []grid.Point
	near    []grid.Point
}

// situation is what the judge goes by.
type situation struct {
	seen  [][]grid.Point // each sensor's points, in order, in the car's frame
	speed float64
	top   float64 // m/s that the car's limit allows
	// wheels is the angle asked for, and usual its recent mean. A tap on a key
	// swings the wheels far, but only for a moment, so the freer of the two counts.
	wheels, usual float64
	intent        []grid.Point // a pilot's path, which replaces both
}

// limit returns the restriction, and whether there is one.
func (j *judge) limit(s situation) (topic.Limit, bool) {
	limit := topic.Limit{Forward: 1, Reverse: 1}
	moving := motion.Motion{Speed: s.speed}.Moving()
	// Throttle against the car's motion is how a driver brakes, so it is never capped.
	ahead, behind := math.Inf(1), math.Inf(1)
	if s.speed > 0 || !moving {
		ahead = j.safeSpeed(s, 1)
	}
	if s.speed < 0 || !moving {
		behind = j.safeSpeed(s, -1)
	}
	if ahead < s.top {
		limit.Forward, limit.Reason = j.throttleFor(ahead), ReasonAhead
	}
	if behind < s.top {
		if limit.Reverse = j.throttleFor(behind); behind < ahead {
			limit.Reason = ReasonBehind
		}
	}
	safe := min(ahead, behind)
	if j.braking {
		safe *= release
	}
	// A governed motor brakes down to the cap by itself.
	if j.braking = moving && math.Abs(s.speed) > safe && !j.chassis.Governed; j.braking {
		limit.Brake, limit.Reason = 1, ReasonAhead
		if s.speed < 0 {
			limit.Reason = ReasonBehind
		}
	}
	return limit, limit.Reason != ""
}

func (j *judge) throttleFor(speed float64) float64 {
	if speed < crawl {
		return 0
	}
	return min(j.chassis.ThrottleFor(speed), 1)
}

// safeSpeed returns the m/s from which the car can still stop, forward (1) or backward (-1).
func (j *judge) safeSpeed(s situation, direction float64) float64 {
	c := &j.chassis
	deceleration, wait := c.Braking, delay
	if c.Governed {
		wait = governedDelay
	} else if direction < 0 {
		deceleration = c.Coasting // an ESC cannot brake in reverse
	}
	fastest := max(s.top, math.Abs(s.speed)/release)
	reach := gap + fastest*wait + fastest*fastest/(2*deceleration)
	var free float64
	if direction > 0 && len(s.intent) > 0 {
		free = j.clearance(s.seen, s.intent, direction, reach)
	} else {
		tightest := c.Grip / (s.speed * s.speed)
		for _, wheels := range []float64{s.wheels, s.usual} {
			curvature := min(max(c.Curvature(wheels), -tightest), tightest)
			// Past a half turn the car is no longer heading for what it sees now.
			j.path = motion.AppendArc(j.path[:0], curvature, min(reach, math.Pi/math.Abs(curvature)))
			if free = max(free, j.clearance(s.seen, j.path, direction, reach)); free > reach {
				break
			}
		}
	}
	return motion.StoppableSpeed(free-gap, deceleration, wait)
}

// clearance mirrors the points for reverse, in which the car follows the same circle backward.
func (j *judge) clearance(seen [][]grid.Point, path []grid.Point, direction, reach float64) float64 {
	free, c := math.Inf(1), &j.chassis
	reach += c.Length
	for _, points := range seen {
		j.near = j.near[:0]
		for _, p := range points {
			p.X *= direction
			if p.X > -c.Length && p.Dot(p) < reach*reach {
				j.near = append(j.near, p)
			} else if n := len(j.near); n > 0 && j.near[n-1] != apart {
				j.near = append(j.near, apart)
			}
		}
		free = min(free, motion.Clearance(j.near, path, c.Length, c.Width))
	}
	return free
}

// apart stands for points that were left out, so that their neighbours do not count as adjacent.
var apart = grid.Point{X: -1e6}
