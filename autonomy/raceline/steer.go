package raceline

import (
	"math"

	"github.com/carctl/carctl/autonomy/localise"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

const (
	shortestSettle = 0.7 // m over which an error is closed at a crawl
	damping        = 0.9
	yawGain        = 0.6 // of the wheel angle that would make up a lack of yaw rate
	// A car is built to understeer a little: its front tyres slip this much more than the rear.
	frontSlip = 1.15
	// weightShift is the share of an axle's load that moves for each m/s² of
	// acceleration, with the centre of gravity at about a fifth of the wheelbase high.
	weightShift = 0.045
	trimRate    = 0.5  // 1/s
	maxTrim     = 0.08 // rad
)

// steering keeps the car on a route.
type steering struct {
	car  topic.Chassis
	trim float64 // rad that the wheels are off centre, as far as it has learnt
}

// angle returns the wheel angle for a car that is at the route's start, and whose
// speed is changing at accel. An error closes at a rate of response, in 1/s.
func (s *steering) angle(r *route, car localise.Estimate, accel, response, seconds float64) float64 {
	speed, here := max(car.Speed, 0), r.ahead(0)
	offset := grid.Direction(here.Yaw).Cross(car.Sub(here.Point.Point))
	// The car goes where it slips to, not where it points.
	drift := math.Sin(car.Yaw + car.Slip - here.Yaw)
	settle := max(speed/response, shortestSettle)
	// Its path bends only once the tyres have built up their slip, so it turns in early.
	early := speed * speed * car.Compliance
	curvature := r.ahead(early).Curvature - offset/(settle*settle) - 2*damping*drift/settle
	// Asking for more than the tyres can give would only start a slide.
	most := s.car.Grip / max(speed*speed, 1e-3)
	curvature = min(max(curvature, -most), most)

	shift := min(max(weightShift*accel, -0.4), 0.4)
	understeer := car.Compliance * (frontSlip/(1-shift) - 1/(1+shift)) * speed * speed * curvature
	lacking := s.car.Wheelbase * (speed*curvature - car.YawRate) * speed / max(speed*speed, 4)
	angle := s.car.WheelAngle(curvature) + understeer + yawGain*lacking + s.trim
	if math.Abs(angle) < s.car.MaxSteer {
		s.trim = min(max(s.trim+trimRate*lacking*seconds, -maxTrim), maxTrim)
	}
	return min(max(angle, -s.car.MaxSteer), s.car.MaxSteer)
}
