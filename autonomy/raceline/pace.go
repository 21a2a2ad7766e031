package raceline

import "math"

// pace is the speed that the pilot asks for. It changes no faster than the tyres allow.
type pace struct{ speed, accel float64 }

// outlook is what limits the speed along a route.
type outlook struct {
	*surroundings
	reach   float64 // m to look ahead
	stop    float64 // m to where the car must be at rest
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
		if i > 0 {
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
