package wizard

import (
	"cmp"
	"errors"
	"math"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
)

const (
	// neutralReach covers a forward-only ESC that rests at 1000 µs.
	neutralReach = 600
	edgeReach    = 250
	leastEdge    = 5
	usualSpan    = 500
	leastSpan    = edgeReach + 50
	// trialOffset is how far past the dead band an ESC surely acts.
	trialOffset = 60
)

func (s side) findNeutral() Question {
	return s.ask("neutral", "Find neutral",
		"Hold the control for three seconds. An ESC that is given its neutral beeps, and keeps the wheels still. "+
			"If the wheels turn, or it never beeps, try 50 µs higher or lower.",
		onValue("set", "The ESC is ready, and the wheels are still", func(us float64) (Question, error) {
			return s.centred(gpio.Micros(us), s.ForwardUS >= s.neutral()).findLongerEdge(), nil
		})).
		setting(s.output(), s.neutral(), middle-neutralReach, middle+neutralReach)
}

func (s side) neutral() gpio.Micros { return cmp.Or(s.NeutralUS, s.UnconfirmedNeutralUS, middle) }

// centred confirms a neutral, and keeps the ends as far from it as they were.
func (s side) centred(neutral gpio.Micros, forwardIsLonger bool) side {
	span := func(end gpio.Micros) gpio.Micros {
		if end == 0 {
			return usualSpan
		}
		return max(distance(end, s.neutral()), leastSpan)
	}
	forward, reverse := span(s.ForwardUS), -span(s.ReverseUS)
	if !forwardIsLonger {
		forward, reverse = -forward, -reverse
	}
	s.NeutralUS, s.UnconfirmedNeutralUS, s.DeadBandUS = neutral, 0, 0
	s.ForwardUS, s.ReverseUS = possible(neutral+forward), possible(neutral+reverse)
	return s
}

func (s side) toward(end, offset gpio.Micros) gpio.Micros {
	return s.NeutralUS + gpio.Micros(math.Copysign(float64(offset), float64(end-s.NeutralUS)))
}

const tryAgain = " If nothing happens, let go and hold again: some ESCs brake the first time."

func (s side) findLongerEdge() Question {
	turning := func(id, label string, forward bool) choice {
		return onValue(id, label, func(us float64) (Question, error) { return s.findShorterEdge(gpio.Micros(us), forward), nil })
	}
	return s.ask("longer", "Find where it starts", "Raise the pulse slowly until the wheels just start to turn. Which way would the car go?"+tryAgain,
		turning("forward", "Forward", true),
		turning("backward", "Backward", false),
		on("never", "They never turn", func() Question { return s.findShorterEdge(0, false) })).
		setting(s.output(), s.NeutralUS, s.NeutralUS+leastEdge, s.NeutralUS+edgeReach)
}

// findShorterEdge is given where longer pulses start the motor, or 0 if they do not.
func (s side) findShorterEdge(longer gpio.Micros, forwardIsLonger bool) Question {
	return s.ask("shorter", "Now the other way", "Lower the pulse slowly until the wheels just start to turn."+tryAgain,
		onValue("turns", "They just turn", func(us float64) (Question, error) {
			shorter := gpio.Micros(us)
			if longer == 0 {
				return s.forwardOnly(shorter), nil
			}
			next := s.centred(gpio.Micros(math.Round(float64(longer+shorter)/2)), forwardIsLonger)
			next.DeadBandUS = longer - next.NeutralUS
			return next.findKind(), nil
		}),
		onValue("never", "They never turn", func(float64) (Question, error) {
			if !forwardIsLonger {
				return Question{}, errors.New("the motor has not gone forward yet; check that the ESC is on and has beeped, or go back and find neutral again")
			}
			return s.forwardOnly(longer), nil
		}).explained("The ESC has no reverse")).
		setting(s.output(), s.NeutralUS, s.NeutralUS-edgeReach, s.NeutralUS-leastEdge)
}

func (s side) forwardOnly(edge gpio.Micros) Question {
	s = s.centred(s.NeutralUS, edge > s.NeutralUS)
	s.Kind, s.ReverseUS, s.DeadBandUS = motor.ESCForward, 0, distance(edge, s.NeutralUS)
	return s.finish()
}

// findKind takes doubt for a direct ESC, since one that is mistaken for the
// other kind backs up hard when asked to brake.
func (s side) findKind() Question {
	kind := func(id, label string, kind motor.Kind) choice {
		return on(id, label, func() Question {
			next := s
			next.Kind = kind
			return next.finish()
		})
	}
	offset := s.DeadBandUS + trialOffset
	return s.ask("kind", "Brake or reverse?", "Hold the control for five seconds. The wheels go forward, and then get a reverse pulse. What do they do then?",
		kind("brakes", "They stop, and stay still", motor.ESC),
		kind("reverses", "They turn backward", motor.ESCDirect),
		kind("unsure", "I cannot tell", motor.ESCDirect).explained("The safe choice; reverse may then take two tries")).
		trying(s.output(), hold(s.NeutralUS, 1), hold(s.toward(s.ForwardUS, offset), 1.5), hold(s.toward(s.ReverseUS, offset), 2.5), hold(s.NeutralUS, 0))
}
