package sensor

import (
	"math"
	"time"

	"github.com/carctl/carctl/topic"
)

// standstill is how long without a pulse means that the wheel has stopped.
const standstill = 500 * time.Millisecond

// wheel turns an encoder's edges into speed. It times whole pulses, so that
// neither a coarse disc nor an uneven one adds noise.
type wheel struct {
	config EncoderConfig

	bKnown, bHigh bool
	pulses        int           // since the last reading, signed
	from, to      time.Duration // the pulses that bound them, on the device's clock
	seen, fresh   bool          // whether there was a pulse ever, and since the last reading
	arrived       time.Duration // of the last pulse, on the car's clock
	speed         float64
}

// feed counts at one place in each cycle, so a wheel that rocks across it adds up to nothing.
func (w *wheel) feed(at time.Duration, e Edge) {
	quadrature := !w.config.PinB.IsZero()
	switch {
	case e.Pin != w.config.Pin.Pin:
		w.bKnown, w.bHigh = true, e.Rising
		return
	case quadrature && (!w.bKnown || w.bHigh), !quadrature && !e.Rising:
		return
	case !w.seen:
		w.from = e.At
	case e.Rising:
		w.pulses++
	default:
		w.pulses--
	}
	w.seen, w.fresh, w.to, w.arrived = true, true, e.At, at
}

// read returns the speed since the last reading. With one channel it is never negative.
func (w *wheel) read(now time.Duration) float64 {
	switch waited := now - w.arrived; {
	case w.fresh && w.to > w.from:
		w.speed = float64(w.pulses) * w.config.MetresPerPulse / (w.to - w.from).Seconds()
	case waited >= standstill:
		w.speed = 0
	case waited > 0: // any faster, and the next pulse would have come
		w.speed = math.Copysign(min(math.Abs(w.speed), w.config.MetresPerPulse/waited.Seconds()), w.speed)
	}
	w.pulses, w.from, w.fresh = 0, w.to, false
	return w.speed
}

const (
	creeping    = 0.2 // m/s below which the car goes the way that it is told
	turnedBelow = 1.5 // m/s to which the car must have slowed before it can have turned round
	turnedBy    = 0.3 // m/s by which it must then speed up
)

// heading tells which way a car with a one-channel encoder is going. A car that
// is told to reverse rolls on for a while, so the command alone will not do.
type heading struct {
	backward bool
	opposed  bool
	slowest  float64 // since the command began to oppose the motion
}

// sign gives a speed its sign. A brake counts as opposing, since on some ESCs it is reverse.
func (h *heading) sign(speed float64, out topic.Output) float64 {
	against := out.Throttle != 0 && out.Throttle < 0 != h.backward
	if !h.opposed || speed < h.slowest {
		h.slowest = speed
	}
	h.opposed = against || out.Brake > 0 && !h.backward
	if against && speed < creeping || h.opposed && h.slowest < turnedBelow && speed > h.slowest+turnedBy {
		*h = heading{backward: !h.backward}
	}
	if h.backward && speed > 0 {
		return -speed
	}
	return speed
}
