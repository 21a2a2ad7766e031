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
	escDelay      = 0.22
	governedDelay = 0.08
	// release ends a brake well under the speed that began it, since an ESC has
	// only one brake for each forward run.
	release = 0.85
)

// judge decides the limit. It does no I/O.
type judge struct {
	chassis topic.Chassis
	tooFast bool
	last    topic.Limit
	path    []grid.Point
	near    []grid.Point
}

// situation is what the judge goes by.
type situation struct {
	seen [][]grid.Point // each sensor's points, in order, in the car's frame
	motion.Motion
	throttle float64 // as let through
	canBrake bool
	top      float64 // m/s that the car's limit allows
	// wheels is the angle asked for, and usual its recent mean. A tap on a key
	// swings the wheels far, but only for a moment, so the freer of the two counts.
	wheels, usual float64
	intent        []grid.Point // a pilot's path, which replaces both
}

// limit returns the restriction, and whether there is one.
func (j *judge) limit(s situation) (topic.Limit, bool) {
	c, limit := &j.chassis, topic.Limit{Forward: 1, Reverse: 1}
	// Throttle against the car's motion is how a driver brakes, so it is never capped.
	ahead, behind := math.Inf(1), math.Inf(1)
	if s.Speed > 0 || !s.Moving() {
		ahead = j.safeAhead(s)
	}
	if s.Speed < 0 || !s.Moving() {
		behind = j.safeBehind(s)
	}
	safe := min(ahead, behind)
	if j.tooFast {
		safe *= release
	}
	// A governed motor brakes down to the cap by itself.
	j.tooFast = s.Moving() && math.Abs(s.Speed) > safe && !c.Governed
	switch {
	case j.tooFast && !s.canBrake && s.Speed > c.ReadyingSpeed():
		ahead = c.ReadyingSpeed() // too little to speed the car up, but it earns another brake
	// Where a brake would only coast, a cap does as much, and leaves the driver's counter-throttle working.
	case j.tooFast && s.Speed < 0:
		behind = 0
	case j.tooFast && c.Braking <= c.Coasting:
		ahead = 0
	case j.tooFast:
		limit.Brake = 1
	}
	limit.Forward, limit.Reverse = j.throttleFor(ahead, s.top, j.last.Forward), j.throttleFor(behind, s.top, j.last.Reverse)
	j.last = limit
	if limit.Reason = ReasonAhead; behind < ahead {
		limit.Reason = ReasonBehind
	}
	return limit, limit.Brake > 0 || min(limit.Forward, limit.Reverse) < 1
}

// throttleFor returns a cap. After a cap of 0 it wants more room, so that the sensor's noise does not inch the car on.
func (j *judge) throttleFor(speed, top, last float64) float64 {
	switch {
	case speed >= top:
		return 1
	case speed < crawl || last == 0 && speed < 1.5*crawl:
		return 0
	}
	return min(j.chassis.ThrottleFor(speed), 1)
}

// safeAhead returns the m/s from which the car can still stop.
func (j *judge) safeAhead(s situation) float64 {
	c := &j.chassis
	readying := c.ReadyingSpeed()
	free := j.room(s, 1, max(j.stoppingDistance(max(s.top, s.Speed/release), c.Braking), j.stoppingDistance(readying/release, c.Coasting)))
	braking, coasting := motion.StoppableSpeed(free, c.Braking, j.delay()), motion.StoppableSpeed(free, c.Coasting, j.delay())
	if braking < readying || coasting < readying && s.throttle < c.BrakeFrom {
		return coasting // from so gentle a throttle, the ESC will not brake
	}
	return braking
}

func (j *judge) safeBehind(s situation) float64 {
	deceleration := j.chassis.Coasting // an ESC cannot brake in reverse
	if j.chassis.Governed {
		deceleration = j.chassis.Braking
	}
	free := j.room(s, -1, j.stoppingDistance(max(s.top, -s.Speed/release), deceleration))
	return motion.StoppableSpeed(free, deceleration, j.delay())
}

func (j *judge) delay() float64 {
	if j.chassis.Governed {
		return governedDelay
	}
	return escDelay
}

func (j *judge) stoppingDistance(speed, deceleration float64) float64 {
	return speed*j.delay() + speed*speed/(2*deceleration)
}

// room returns the metres that the car may go forward (1) or backward (-1). It looks no further than is needed.
func (j *judge) room(s situation, direction, needed float64) float64 {
	c, reach := &j.chassis, needed+gap
	var free float64
	if direction > 0 && len(s.intent) > 0 {
		j.path = appendIntent(j.path[:0], s.intent, reach)
		free = j.clearance(s.seen, j.path, direction, reach)
	} else {
		tightest := c.Grip / (s.Speed * s.Speed)
		for _, wheels := range []float64{s.wheels, s.usual} {
			curvature := min(max(c.Curvature(wheels), -tightest), tightest)
			// Past a half turn the car is no longer heading for what it sees now.
			j.path = motion.AppendArc(j.path[:0], curvature, min(reach, math.Pi/math.Abs(curvature)))
			if free = max(free, j.clearance(s.seen, j.path, direction, reach)); free > reach {
				break
			}
		}
	}
	return free - gap
}

// appendIntent cuts a pilot's path to a length, or runs it straight on to that.
func appendIntent(path, intent []grid.Point, length float64) []grid.Point {
	var at, heading grid.Point
	for _, next := range intent {
		if step := next.Sub(at).Norm(); step > 0 && length > 0 {
			at, heading, length = next, next.Sub(at).Scale(1/step), length-step
			path = append(path, at)
		}
	}
	return append(path, at.Add(heading.Scale(max(length, 0))))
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
