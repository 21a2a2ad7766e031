package wizard

import (
	"math"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/topic"
)

// side is a draft, seen from the one motor that is being calibrated. Changes
// to its Config reach the draft through [side.draft].
type side struct {
	motor.Config
	base Draft
	name string // "left", "right", or empty for a car's only motor
}

func (d Draft) startMotors() Question { return d.firstMotor().start() }

func (d Draft) firstMotor() side {
	if d.Throttle.Kind.IsPair() {
		return side{*d.Throttle.Left, d, "left"}
	}
	return side{d.Throttle, d, ""}
}

func (s side) draft() Draft {
	d := s.base
	switch s.name {
	case "left":
		d.Throttle.Left = &s.Config
	case "right":
		d.Throttle.Right = &s.Config
	default:
		d.Throttle = s.Config
	}
	return d
}

func (s side) output() topic.Part {
	if s.name == "right" && s.base.Throttle.Steers() {
		return topic.Steering
	}
	return topic.Throttle
}

func (s side) ask(name, title, text string, choices ...choice) Question {
	if s.name != "" {
		title, text = title+": "+s.name+" motor", "Watch only the car's "+s.name+" side. "+text
	}
	if s.name == "left" && s.base.Throttle.Steers() && (name == "neutral" || name == "direction") {
		choices = append(choices, on("sides", "The right side runs instead", s.swapSides))
	}
	return s.draft().ask(name, title, text, choices...)
}

func (s side) swapSides() Question {
	d := s.draft()
	d.Throttle.Left, d.Throttle.Right = d.Throttle.Right, d.Throttle.Left
	return d.startMotors()
}

func (s side) start() Question {
	if s.Kind.IsESC() {
		return s.findNeutral()
	}
	return s.checkDirection()
}

func (s side) finish() Question {
	d := s.draft()
	if s.name == "left" {
		return side{*d.Throttle.Right, d, "right"}.start()
	}
	d.Throttle.Unconfirmed = false
	return d.setLimit()
}

// checkDirection is asked again after a swap, so that only what was seen to work is confirmed.
func (s side) checkDirection() Question {
	q := s.ask("direction", "Check the direction", "Hold the control, and raise the power until the wheels turn. Which way would the car go?",
		on("forward", "Forward", s.finish),
		on("backward", "Backward", func() Question {
			swapped := s
			swapped.In1, swapped.In2 = s.In2, s.In1
			return swapped.checkDirection()
		}).explained("Swap the motor's inputs, and try again"))
	return s.powering(q, 30)
}

func (d Draft) setLimit() Question {
	q := d.ask("limit", "Set the limit",
		"This is the most power that the car will use, in any mode. Hold the control to see it. "+
			"Start low: 30% is already fast indoors.",
		onValue("set", "Use this limit", func(percent float64) (Question, error) {
			next := d
			next.Throttle.Limit = new(math.Round(percent) / 100)
			return next.findSensors(), nil
		}))
	return d.firstMotor().powering(q, math.Round(d.Throttle.ThrottleLimit()*100))
}

// powering gives a question a dial that is a share of the motor's forward range.
func (s side) powering(q Question, percent float64) Question {
	var first, last gpio.Micros = motor.BridgeRestUS, motor.BridgeRestUS + motor.BridgeSpanUS
	if s.Kind.IsESC() {
		first, last = s.toward(s.ForwardUS, s.DeadBandUS), s.ForwardUS
	}
	q.Step.Dial = &topic.Dial{Value: max(percent, 1), Min: 1, Max: 100, Step: 1, Unit: "%"}
	return q.trying(s.output(), topic.Move{PulseUS: float64(first), PerUnit: float64(last-first) / 100})
}
