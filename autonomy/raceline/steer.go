package raceline

import (
	"math"

	"github.com/carctl/carctl/autonomy/localise"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

const (
	shortestSettle = 0.7 // m over which an error is closed at a crawl
	// Above calmSpeed, in m/s, errors are closed more slowly, as the car's yaw is less damped.
	calmSpeed = 7
	damping   = 0.95
	yawGain   = 0.55 // of the wheel angle that would make up a lack of yaw rate
	earlyTurn = 0.65 // of the time that the tyres take to build up their slip

	trimRate, maxTrim             = 0.5, 0.08  // 1/s, rad
	understeerRate, maxUndersteer = 1.3, 0.015 // 1/s, rad for each m/s²
	usualUndersteer               = 0.003
)

// steering keeps the car on a route, and learns how the car answers its wheels.
type steering struct {
	car        topic.Chassis
	trim       float64 // rad that the wheels are off centre
	understeer float64 // rad more for each m/s² sideways
	curvature  float64 // that it last asked for
}

// angle returns the wheel angle for a car that is at the route's start, and whose
// speed is changing at accel. An error closes at a rate of response, in 1/s.
func (s *steering) angle(r *route, car localise.Estimate, accel, response, seconds float64) float64 {
	speed, rear := max(car.Speed, 0), localise.RearLoad(accel)
	squared := speed * speed
	// The path bends only once the tyres have built up their slip, so the car turns in early.
	planned := r.ahead(earlyTurn * squared * car.Compliance / rear).Curvature
	// Asking for much more than the tyres can give would only start a slide.
	curvature := clamp(planned+s.correction(r.ahead(0), car, rear, response), 1.2*s.car.Grip/squared)

	// lack is the wheel angle that would bring the yaw rate to that of a curvature.
	lack := func(curvature float64) float64 {
		return s.car.Wheelbase * (speed*curvature - car.YawRate) * speed / max(squared, 4)
	}
	// A correction for the tyres that went by the curvature asked for alone would
	// multiply the feedback: too much of it at speed, and none under braking.
	sideways := squared * (2*planned + curvature) / 3
	angle := s.car.WheelAngle(curvature) + yawGain*lack(curvature) + s.trim + s.understeer*sideways
	if shift := car.Compliance * (1/(2-rear) - 1/rear); shift > 0 {
		angle += shift * squared * curvature // the front is light, and runs wide
	} else {
		angle += shift * (squared*planned + speed*car.YawRate) / 2 // the tail is light, and steps out
	}

	if math.Abs(angle) < s.car.MaxSteer {
		lesson := lack(s.curvature) * seconds
		s.trim = clamp(s.trim+trimRate*lesson, maxTrim)
		s.understeer = min(max(s.understeer+understeerRate*lesson*sideways/(sideways*sideways+25), 0), maxUndersteer)
	}
	s.curvature = curvature
	return clamp(angle, s.car.MaxSteer)
}

// correction returns the curvature that brings the car back to a waypoint's path.
func (s *steering) correction(here waypoint, car localise.Estimate, rear, response float64) float64 {
	offset := grid.Direction(here.Yaw).Cross(car.Sub(here.Point.Point))
	// The car goes where it slips to, not where it points. Slip lags the wheels, so
	// steering by it alone would weave; the slip that the bend will bring does not.
	due := here.Curvature * (s.car.Wheelbase/2 - car.Compliance*car.Speed*car.Speed/rear)
	drift := math.Sin(car.Yaw + (car.Slip+due)/2 - here.Yaw)
	settle := max(car.Speed/response*max(car.Speed/calmSpeed, 1), shortestSettle)
	return -offset/(settle*settle) - 2*damping*drift/settle
}

func clamp(value, size float64) float64 { return min(max(value, -size), size) }
