package slam

import (
	"math"
	"slices"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

const (
	odometryMemory = 128 // readings
	odometryStale  = 0.3 // s
	// The time constants of the velocity that is measured from scans.
	speedLag, turnLag = 0.25, 0.12 // s
	// scaleInertia is the distance for which a scale of 1 counts.
	scaleInertia = 2.0 // m
)

// reckoning is where the odometry alone puts the car.
type reckoning struct {
	time     float64 // s
	pose     grid.Pose
	velocity motion.Motion // on the way here
}

// predictor predicts the car's steps: from odometry while there is any, and otherwise
// by keeping the velocity that the last scans showed.
type predictor struct {
	trail    []reckoning
	measured bool // false if the trail is only an estimate
	velocity motion.Motion
	// The same stretches as scans and as odometry measured them. Their ratio is what
	// carries the car down a corridor that shows nothing along its length.
	seen, counted float64
}

func seconds(t topic.Tick) float64 { return t.Time().Seconds() }

func (p *predictor) scale() float64 { return (p.seen + scaleInertia) / (p.counted + scaleInertia) }

func (p *predictor) addOdometry(o topic.Odometry, measured bool) {
	if measured != p.measured {
		p.measured, p.seen, p.counted = measured, 0, 0
	}
	next := reckoning{time: seconds(o.Tick), velocity: motion.Motion{Speed: o.Speed, YawRate: o.YawRate}}
	if len(p.trail) > 0 {
		last := p.trail[len(p.trail)-1]
		if next.time <= last.time {
			return
		}
		next.pose = motion.Compose(last.pose, next.velocity.Over(next.time-last.time))
	}
	if len(p.trail) == odometryMemory {
		p.trail = slices.Delete(p.trail, 0, odometryMemory/4)
	}
	p.trail = append(p.trail, next)
}

func (p *predictor) hasOdometry(at float64) bool {
	return len(p.trail) > 0 && at-p.trail[len(p.trail)-1].time < odometryStale
}

func (p *predictor) isMeasured(at float64) bool { return p.measured && p.hasOdometry(at) }

func (p *predictor) reckon(at float64) grid.Pose {
	i := len(p.trail) - 1
	for i > 0 && p.trail[i-1].time >= at {
		i--
	}
	return motion.Compose(p.trail[i].pose, p.trail[i].velocity.Over(at-p.trail[i].time))
}

// step returns the expected move from one time to another.
func (p *predictor) step(from, to float64) grid.Pose {
	if !p.hasOdometry(to) {
		return p.velocity.Over(to - from)
	}
	step := motion.Between(p.reckon(from), p.reckon(to))
	step.Point = step.Scale(p.scale())
	return step
}

// error returns the standard deviations of an expected step.
func (p *predictor) error(step grid.Pose, from, to float64) (metres, radians float64) {
	elapsed := min(to-from, 1)
	if p.isMeasured(to) {
		return 0.005 + 0.1*step.Norm() + 0.05*math.Abs(step.Yaw), 0.02 + 0.08*elapsed + 0.1*math.Abs(step.Yaw)
	}
	return 0.01 + 0.5*elapsed, 0.02 + 0.5*elapsed
}

// scaleError returns the standard deviation of a distance that no scan could check, as a
// share of it. It is generous, since the errors of steps in a row do not cancel.
func (p *predictor) scaleError(at float64) float64 {
	if !p.isMeasured(at) {
		return 0.6
	}
	return 0.05 + 0.15/(1+p.seen/5)
}

// learnVelocity takes the step that a scan showed.
func (p *predictor) learnVelocity(step grid.Pose, elapsed float64) {
	seen := steady(step, elapsed)
	p.velocity.Speed += min(elapsed/speedLag, 1) * (seen.Speed - p.velocity.Speed)
	p.velocity.YawRate += min(elapsed/turnLag, 1) * (seen.YawRate - p.velocity.YawRate)
}

// learnScale takes a stretch that scans measured well, and the same as expected.
// Wheels that spun or locked teach nothing.
func (p *predictor) learnScale(seen, expected float64) {
	counted, believable := expected/p.scale(), 4.0
	if p.measured {
		believable = 1.5
	}
	if seen < believable*counted && counted < believable*seen {
		p.seen, p.counted = p.seen+seen, p.counted+counted
	}
}
