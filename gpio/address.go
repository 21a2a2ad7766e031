package gpio

import (
	"fmt"
	"strconv"
	"strings"
)

// Kind is the sort of hardware behind an [Address].
type Kind string

// The kinds of output.
const (
	PWM     Kind = "pwm"     // the Pi's own PWM, through the kernel
	PCA9685 Kind = "pca9685" // a channel of a PCA9685 on I2C
	GPIO    Kind = "gpio"    // a header pin that is only ever high or low
)

// Address names one output, as "pwm:12", "pca9685:1:0x40:1" or "gpio:17".
// The zero value is unset.
type Address struct {
	Kind    Kind
	Pin     int // BCM number, for PWM and GPIO
	Bus     int // I2C bus, for PCA9685
	Chip    int // I2C address, for PCA9685
	Channel int // 0 to 15, for PCA9685
}

const (
	lastHeaderPin = 27
	lastI2CBus    = 255
	firstChip     = 0x40
	lastChip      = 0x7f
	lastChannel   = 15
)

// ParseAddress reads an address in any letter case, ignoring blanks around its parts.
func ParseAddress(text string) (Address, error) {
	parts := strings.Split(strings.ToLower(text), ":")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	address, cure := parseParts(Kind(parts[0]), parts[1:])
	if cure != "" {
		return Address{}, fmt.Errorf("%.40q is not an output: %s", text, cure)
	}
	return address, nil
}

func parseParts(kind Kind, parts []string) (a Address, cure string) {
	a.Kind = kind
	switch {
	case kind == PWM && len(parts) == 1:
		a.Pin = number(parts[0])
		if a.Pin != 12 && a.Pin != 13 && a.Pin != 18 && a.Pin != 19 {
			cure = `only GPIO 12, 13, 18 and 19 have hardware PWM (header pins 32, 33, 12 and 35); write one such as "pwm:12"`
		}
	case kind == GPIO && len(parts) == 1:
		a.Pin = number(parts[0])
		if a.Pin < 0 || a.Pin > lastHeaderPin {
			cure = `give the GPIO number, from 0 to 27, as in "gpio:17"`
		}
	case kind == PCA9685 && len(parts) == 3:
		a.Bus, a.Chip, a.Channel = number(parts[0]), number(parts[1]), number(parts[2])
		switch {
		case a.Bus < 0 || a.Bus > lastI2CBus:
			cure = `the I2C bus is a number, 1 on the Pi's header, as in "pca9685:1:0x40:0"`
		case a.Chip < firstChip || a.Chip > lastChip:
			cure = `the I2C address is from 0x40 to 0x7f, written with its 0x, as in "pca9685:1:0x40:0"`
		case a.Channel < 0 || a.Channel > lastChannel:
			cure = `the channel is from 0 to 15, as in "pca9685:1:0x40:0"`
		}
	default:
		cure = `write "pwm:12" (GPIO number), "pca9685:1:0x40:0" (bus, address, channel) or "gpio:17"`
	}
	return a, cure
}

// number reads decimal or 0x hexadecimal, and gives -1 for anything else.
// A leading zero does not mean octal.
func number(text string) int {
	base := 10
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		text, base = digits, 16
	}
	n, err := strconv.ParseUint(text, base, 16)
	if err != nil {
		return -1
	}
	return int(n)
}

// IsZero reports whether the address is unset.
func (a Address) IsZero() bool { return a == Address{} }

// String gives the form that [ParseAddress] reads, or "" for an unset address.
func (a Address) String() string {
	switch a.Kind {
	case "":
		return ""
	case PCA9685:
		return fmt.Sprintf("%s:%d:%#x:%d", a.Kind, a.Bus, a.Chip, a.Channel)
	default:
		return fmt.Sprintf("%s:%d", a.Kind, a.Pin)
	}
}

// MarshalText implements [encoding.TextMarshaler].
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. Blank text is an unset address.
func (a *Address) UnmarshalText(text []byte) (err error) {
	if strings.TrimSpace(string(text)) == "" {
		*a = Address{}
		return nil
	}
	*a, err = ParseAddress(string(text))
	return err
}
