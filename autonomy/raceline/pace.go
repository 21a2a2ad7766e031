package raceline

import (
	"math"

	"github.com/carctl/carctl/autonomy/plan"
)

// pace is the speed that the pilot asks for. It changes no faster than the tyres allow.
type pace struct{ speed, accel float64 }

// wariness is the share of the planned grip that the pilot does without. It grows
// while the car cannot hold its route, as on a slippery floor, and slowly fades.
type wariness float64

func (w *wariness) update(miss, seconds float64) {
	const usualMiss, growth, fading, most = 0.09, 4, 0.003, 0.6 // m, 1/m/s, 1/s
	*w = min(max(*w+wariness(seconds*(growth*max(miss-usualMiss, 0)-fading)), 0), most)
}

func (w wariness) temper(l plan.Limits, speed float64) plan.Limits {
	share := float64(1 - w)
	return plan.Limits{Speed: min(l.Speed, speed), Sideways: share * l.Sideways, Accel: share * l.Accel, Braking: share * l.Braking}
}

// outlook is what limits the speed along a route.
type outlook struct {
	*surroundings
	reach   float64 // m to look ahead
	stop    float64 // m to where the car must be at rest
	unsure  float64 // m that the car may be farther on than it thinks
	passing float64 // m/s beside an obstacle
}

// allowed returns the most speed, some way ahead, from which the car can slow
// down for all that follows.
func (o outlook) allowed(r *route, at float64) float64 {
	speed := r.ahead(at + o.reach).Speed
	for i := int(o.reach / stride); i >= 0; i-- {
		distance := at + float64(i)*stride
		p := r.ahead(distance)
		speed = min(speed, o.limits.CornerSpeed(p.Curvature), o.careful(p.Pose, o.passing))
		if float64(i)*stride > o.unsure {
			speed = o.limits.Entry(speed, p.Curvature, stride*p.stretch)
		}
	}
	// Planning on less than full braking leaves some for the brake's lag.
	const stopShare = 0.7
	return min(speed, math.Sqrt(2*stopShare*o.limits.Braking*max(o.stop-at, 0)))
}

// update moves the speed on by a step of some seconds, for a car at a measured
// speed that is being steered round a curvature.
func (p *pace) update(o outlook, r *route, measured, curvature, seconds float64) {
	const (
		slack   = 1.0 // m/s by which the request may differ from a car that cannot keep up
		hardest = 0.3 // more than the planned braking, when the car is too fast
		// A car that runs wide is steered tighter than the line. It slows down
		// once that needs this much less speed than it has.
		runningWide = 1.1
	)
	from := min(max(p.speed+p.accel*seconds, measured-slack, 0), max(measured, 0)+slack)
	gripping := runningWide * o.limits.CornerSpeed(curvature)
	p.speed = max(min(from, o.allowed(r, 0), gripping), from-hardest*o.limits.Braking*seconds)
	step := max(seconds, 0.04)
	most := o.limits.Accel * max(o.limits.Spare(p.speed, r.ahead(0).Curvature), 0.1)
	p.accel = min(max((min(o.allowed(r, p.speed*step), gripping)-p.speed)/step, -o.limits.Braking), most)
}
