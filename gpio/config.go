package gpio

import "fmt"

// The shortest and longest pulse that an output sends.
const (
	MinPulse Micros = 500
	MaxPulse Micros = 2500
)

// ConfigError blames one key of a configuration table, so that whoever read
// the file can add its name and line.
type ConfigError struct {
	Key     string // relative to the table, such as "neutral_us" or "left.output"
	Message string // what is wrong and the cure, worded to follow the key
}

func (e *ConfigError) Error() string { return e.Key + " " + e.Message }

// BadKey makes a [*ConfigError].
func BadKey(key, format string, args ...any) error {
	return &ConfigError{Key: key, Message: fmt.Sprintf(format, args...)}
}

func (m Micros) valid() bool { return m >= MinPulse && m <= MaxPulse }

// CheckWidth blames key if its pulse width is missing or out of range.
func CheckWidth(key string, width Micros) error {
	switch {
	case width == 0:
		return BadKey(key, "is missing: give a pulse width in microseconds, usually from 1000 to 2000")
	case !width.valid():
		return BadKey(key, "is %v, and must be from %v to %v: give microseconds, not counts or milliseconds", width, MinPulse, MaxPulse)
	}
	return nil
}

// CheckModulated blames key unless its address can serve as a [Pulse] or a [Duty].
func CheckModulated(key string, a Address) error {
	if a.Kind == PWM || a.Kind == PCA9685 {
		return nil
	}
	return wrongKind(key, a, `a PWM output, such as "pwm:12" or "pca9685:1:0x40:0"`)
}

// CheckLine blames key unless its address can serve as a [Line].
func CheckLine(key string, a Address) error {
	if a.Kind == GPIO || a.Kind == PCA9685 {
		return nil
	}
	return wrongKind(key, a, `a digital output, such as "gpio:17" or "pca9685:1:0x40:0"`)
}

func wrongKind(key string, a Address, want string) error {
	if a.IsZero() {
		return BadKey(key, "is missing: name %s", want)
	}
	return BadKey(key, "is %q, and must be %s", a, want)
}

// Overlaps reports whether two addresses name the same wire. Pins that share a
// PWM channel depend on the board, so [Hardware] refuses those.
func (a Address) Overlaps(b Address) bool {
	onHeader := func(a Address) bool { return a.Kind == PWM || a.Kind == GPIO }
	return !a.IsZero() && a == b || onHeader(a) && onHeader(b) && a.Pin == b.Pin
}
