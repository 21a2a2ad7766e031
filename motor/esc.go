package motor

import (
	"math"
	"time"

	"github.com/carctl/carctl/gpio"
)

const (
	// A direct ESC's brake is reverse drive. It fades as the car slows, so that
	// a late speed reading cannot carry the car through zero.
	fullBrakeSpeed = 3.0 // m/s
	restSpeed      = 0.2 // m/s
)

// esc is the state machine of one ESC of any kind.
type esc struct {
	config  Config
	limit   float64
	silent  bool // the car has a neutral that is unconfirmed
	gesture gesture

	arming  bool // neutral has gone out, and armedAt is set
	armedAt time.Duration
}

func (e *esc) appendStop(writes []gpio.Write) []gpio.Write {
	if e.silent {
		return append(writes, gpio.WriteOff(e.config.Output))
	}
	return append(writes, gpio.WritePulse(e.config.Output, e.config.NeutralUS))
}

func (e *esc) ready(now time.Duration) bool {
	return e.config.armingTime() == 0 || e.arming && now >= e.armedAt
}

func (e *esc) appendWrites(writes []gpio.Write, now time.Duration, in intent) []gpio.Write {
	if !e.arming {
		e.arming, e.armedAt = true, now+e.config.armingTime()
	}
	switch {
	case in.probe != 0:
		e.gesture = gesture{}
		return append(writes, gpio.WritePulse(e.config.Output, in.probe))
	case e.silent:
		return e.appendStop(writes)
	}
	return append(writes, gpio.WritePulse(e.config.Output, e.pulse(now, in)))
}

func (e *esc) interrupt(rearm bool) {
	e.gesture = gesture{}
	e.arming = e.arming && !rearm
}

func (e *esc) pulse(now time.Duration, in intent) gpio.Micros {
	forward, reverse := e.travel(e.config.ForwardUS), e.travel(e.config.ReverseUS)
	switch {
	case e.config.Kind == ESC:
		return e.gesturePulse(now, in, forward, reverse)
	case in.throttle > 0:
		return forward.pulse(forward.offset(in.throttle))
	case e.config.Kind == ESCForward:
		return e.config.NeutralUS
	case in.throttle < 0:
		return reverse.pulse(reverse.offset(-in.throttle))
	case in.brake > 0 && in.measured && in.speed > restSpeed:
		return reverse.pulse(min(reverse.offset(in.brake), reverse.span*in.speed/fullBrakeSpeed))
	}
	return e.config.NeutralUS
}

func (e *esc) gesturePulse(now time.Duration, in intent, forward, reverse travel) gpio.Micros {
	switch e.gesture.step(now, in, forward.offset(in.throttle) >= forward.certain()) {
	case creeping, driving:
		return forward.pulse(forward.offset(in.throttle))
	case braking:
		// A weaker pulse could read as neutral, and the next one as reverse.
		return reverse.pulse(reverse.certain() + in.brake*(reverse.span-reverse.certain()))
	case tapping:
		return reverse.pulse(max(reverse.offset(-in.throttle), min(reverse.certain(), reverse.offset(e.limit))))
	case reversing:
		return reverse.pulse(reverse.offset(-in.throttle))
	default:
		return e.config.NeutralUS
	}
}

// travel is the pulses on one side of neutral, as distances from it in microseconds.
type travel struct {
	neutral, end   gpio.Micros
	deadBand, span float64
}

func (e *esc) travel(end gpio.Micros) travel {
	c := &e.config
	return travel{c.NeutralUS, end, float64(c.DeadBandUS), math.Abs(float64(end - c.NeutralUS))}
}

func (t travel) offset(share float64) float64 { return t.deadBand + share*(t.span-t.deadBand) }

// certain is the least offset that an ESC will not take for neutral, even
// where the owner has measured no dead band.
func (t travel) certain() float64 {
	const usualDeadBand, margin = 50, 10
	return min(max(t.deadBand, usualDeadBand)+margin, t.span)
}

func (t travel) pulse(offset float64) gpio.Micros {
	if offset >= t.span {
		return t.end
	}
	return t.neutral + gpio.Micros(math.Copysign(offset, float64(t.end-t.neutral)))
}
