package sim

import (
	"math"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
)

const (
	escArming     = time.Second
	escDeadBandUS = 15
)

// esc models the firmware of a speed controller, apart from the code that drives one.
type esc struct {
	neutralFor time.Duration // it is armed once this reaches escArming
	// After forward a reverse pulse brakes, until the ESC has seen neutral after a brake.
	brakesNext, braked bool
}

// step returns the motor's drive, -1 to 1, and its brake, 0 to 1.
func (e *esc) step(car *Car, pulse gpio.Micros) (drive, brake float64) {
	neutral := math.Abs(float64(pulse-car.Throttle.NeutralUS)) <= max(escDeadBandUS, float64(car.Throttle.DeadBandUS))
	if e.neutralFor < escArming {
		if e.neutralFor += Step; !neutral {
			e.neutralFor = 0
		}
		return 0, 0
	}
	throttle := car.throttle(pulse)
	switch kind := car.Throttle.Kind; {
	case neutral || throttle == 0:
		e.brakesNext = e.brakesNext && !e.braked
		return 0, 0
	case throttle > 0:
		e.brakesNext, e.braked = kind == motor.ESC, false
		return throttle, 0
	case kind == motor.ESCForward:
		return 0, 0
	case e.brakesNext:
		e.braked = true
		return 0, math.Sqrt(-throttle) // shorting a motor bites early
	default:
		return throttle, 0
	}
}
