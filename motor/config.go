// Package motor turns the gate's output into signals for an ESC, an H-bridge,
// or a pair of them, and describes how to stop each.
package motor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/carctl/carctl/gpio"
)

// Kind is the sort of motor controller. It is a struct because the TOML decoder
// would fill a string without calling UnmarshalText.
type Kind struct{ name string }

// The kinds of motor controller.
var (
	ESC          = Kind{"esc"}          // after forward, a reverse pulse brakes; a second one backs up
	ESCDirect    = Kind{"esc-direct"}   // a reverse pulse backs up at once
	ESCForward   = Kind{"esc-forward"}  // has no reverse
	HBridge      = Kind{"hbridge"}      // such as an L298N, TB6612 or DRV8833
	Differential = Kind{"differential"} // a left and a right motor, which also steer
	Twin         = Kind{"twin"}         // a left and a right motor that turn together, beside a steering servo
)

// String gives the kind's name in car.toml.
func (k Kind) String() string { return k.name }

// MarshalText implements [encoding.TextMarshaler].
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.name), nil }

// UnmarshalText reads a kind in any letter case. [Config.Validate] checks it.
func (k *Kind) UnmarshalText(text []byte) error {
	k.name = strings.ToLower(strings.TrimSpace(string(text)))
	return nil
}

// IsESC reports whether the motor takes servo pulses.
func (k Kind) IsESC() bool { return k == ESC || k == ESCDirect || k == ESCForward }

// IsPair reports whether there is a left and a right motor.
func (k Kind) IsPair() bool { return k == Differential || k == Twin }

const (
	defaultLimit         = 0.3
	defaultArmingSeconds = 2
	maxArmingSeconds     = 2.4 // the car must be ready to arm 3 s after it starts
)

// Config is the [throttle] table of car.toml.
type Config struct {
	Kind Kind `toml:"kind"`
	// Output is an ESC's signal, or the speed input of a three-wire H-bridge.
	Output gpio.Address `toml:"output,omitempty"`
	// Limit is the share of the motor's range that full throttle gives.
	Limit *float64 `toml:"limit,omitempty"`
	// Unconfirmed marks H-bridge wiring that nobody has tried. An ESC needs no such
	// mark, since it is unconfirmed until it has a NeutralUS.
	Unconfirmed bool `toml:"unconfirmed,omitempty"`

	ForwardUS gpio.Micros `toml:"forward_us,omitempty"`
	// NeutralUS is 0 until the owner has confirmed it.
	NeutralUS gpio.Micros `toml:"neutral_us,omitempty"`
	// UnconfirmedNeutralUS is a kit's or an import's guess. It is shown while calibrating, and never sent.
	UnconfirmedNeutralUS gpio.Micros `toml:"unconfirmed_neutral_us,omitempty"`
	ReverseUS            gpio.Micros `toml:"reverse_us,omitempty"`
	// DeadBandUS is how far from neutral the motor starts to turn.
	DeadBandUS gpio.Micros `toml:"dead_band_us,omitempty"`
	// ArmingSeconds is how long an ESC gets only neutral after the start.
	ArmingSeconds *float64 `toml:"arming_seconds,omitempty"`

	// In1 drives an H-bridge forward, and In2 backward. They are digital lines
	// beside an Output, and PWM outputs without one.
	In1 gpio.Address `toml:"in1,omitempty"`
	In2 gpio.Address `toml:"in2,omitempty"`
	// Standby is a line that is high only while the car may move.
	Standby gpio.Address `toml:"standby,omitempty"`

	// Left and Right are the motors of a pair.
	Left  *Config `toml:"left,omitempty"`
	Right *Config `toml:"right,omitempty"`
}

// ThrottleLimit returns the limit, or its default. The gate applies it.
func (c Config) ThrottleLimit() float64 { return *cmp.Or(c.Limit, new(defaultLimit)) }

func (c Config) armingSeconds() float64 {
	return *cmp.Or(c.ArmingSeconds, new(float64(defaultArmingSeconds)))
}

func (c Config) armingTime() time.Duration {
	return time.Duration(c.armingSeconds() * float64(time.Second))
}

// WithoutArming returns a copy whose ESCs need no time at neutral first.
func (c Config) WithoutArming() Config {
	if c.Kind.IsPair() {
		c.Left, c.Right = new(c.Left.WithoutArming()), new(c.Right.WithoutArming())
	} else if c.Kind.IsESC() {
		c.ArmingSeconds = new(0.0)
	}
	return c
}

// motors lists each single motor, left first.
func (c Config) motors() []Config {
	if c.Kind.IsPair() {
		return []Config{*c.Left, *c.Right}
	}
	return []Config{c}
}

// Confirmed reports whether every neutral is known and all wiring tried. Until then the car must not
// arm, and stop means no pulse. Like Steers, Reverses and Stop, it needs a
// config that is valid.
func (c Config) Confirmed() bool {
	return !c.Unconfirmed && !slices.ContainsFunc(c.motors(), func(m Config) bool { return m.Kind.IsESC() && m.NeutralUS == 0 })
}

// Steers reports whether the motors steer the car, which then has no servo.
func (c Config) Steers() bool { return c.Kind == Differential }

// Reverses reports whether the car can back up.
func (c Config) Reverses() bool {
	return !slices.ContainsFunc(c.motors(), func(m Config) bool { return m.Kind == ESCForward })
}

// Stop returns the writes that stop the motor. It names each of its outputs once.
func (c Config) Stop() gpio.Stop { return newDrivetrain(c).stop }
