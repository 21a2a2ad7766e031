// Package gpio is the boundary between the car's code and its hardware: pulse
// outputs, duty-cycle outputs and digital lines. The simulator replaces a
// [Board] and nothing above it.
package gpio

// Micros is a pulse width in microseconds.
type Micros float64

// Pulse is a 50 Hz servo-style output. The hardware repeats the last width
// until told otherwise, even after the process has died.
type Pulse interface {
	Set(width Micros) error
	// Off sends no pulse at all, and never cuts short one that is on the wire.
	Off() error
}

// Duty is a PWM output that is high for a share, 0 to 1, of each period.
type Duty interface {
	SetDuty(share float64) error
}

// Line is a digital output.
type Line interface {
	Set(high bool) error
}

// Board hands out a machine's outputs. Opening one never changes what is
// already on its wire. Calls may block, so they belong in worker verticles.
type Board interface {
	Pulse(Address) (Pulse, error)
	Duty(Address) (Duty, error)
	Line(Address) (Line, error)
	// Physical reports whether the outputs can move a real car.
	Physical() bool
}
