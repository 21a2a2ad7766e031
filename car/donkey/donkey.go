// Package donkey converts a Donkeycar calibration, myconfig.py, to a car.toml.
// It reads the file's plain values, and never runs it.
package donkey

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/carctl/carctl/car/kit"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/tomlfile"
)

// Donkeycar counts 4096 steps in a period at 60 Hz. A PCA9685 gets as near to that as its prescaler allows.
const (
	pcaCountUS = (101 + 1) / 25.0
	pinCountUS = 1e6 / 60 / 4096
)

// Result is a converted calibration. Its neutral is unconfirmed, so the car does not yet arm.
type Result struct {
	TOML []byte
	// Skipped names each line that had no effect, and why.
	Skipped []string
	// Defaults names each setting for which Donkeycar's default was taken.
	Defaults []string
}

// Convert reads the text of a myconfig.py. An error starts with a line's number.
func Convert(source, carName string) (Result, error) {
	statements, err := split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source))
	if err != nil {
		return Result{}, err
	}
	if !mentionsCalibration.MatchString(source) {
		return Result{}, errors.New("1: this is no Donkeycar calibration, since it has no setting such as STEERING_LEFT_PWM; give the myconfig.py in the car's folder")
	}
	m := read(statements)
	c := &converter{top: m.names, keys: m.names}
	c.chooseKeys()
	values := c.convert()
	if c.err != nil {
		return Result{}, c.err
	}
	r := Result{Skipped: m.skipped(), Defaults: c.defaults}
	if r.TOML, err = kit.Config("donkeycar", carName); err == nil {
		r.TOML, err = tomlfile.SetAll(r.TOML, values)
	}
	return r, err
}

var mentionsCalibration = regexp.MustCompile(`(STEERING|THROTTLE)_(\w+_PWM|CHANNEL|PIN)|PWM_STEERING_THROTTLE|PCA9685_I2C|DRIVE_TRAIN_TYPE`)

func (m *module) skipped() (lines []string) {
	for _, v := range m.all {
		if _, unknown := v.literal.(computed); unknown && strings.ContainsAny(v.name, `"'`) {
			continue // a docstring
		} else if unknown {
			lines = append(lines, fmt.Sprintf("line %d (%.40q): it is indented or no plain value, and the file is never run", v.line, v.name))
		} else if !v.used {
			lines = append(lines, fmt.Sprintf("line %d (%.40q): not used, or set again later", v.line, v.name))
		}
	}
	return lines
}

// converter keeps its first error.
type converter struct {
	top, keys dict
	channels  bool // outputs are named by channel, as in older files
	defaults  []string
	err       error
}

func (c *converter) fail(v *value, format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("%d: %s %s", v.line, v.name, fmt.Sprintf(format, args...))
	}
}

// get returns a setting, or its default, with the place to blame.
func get[T any](c *converter, from dict, name string, fallback T) (T, *value) {
	v := from[name]
	if v == nil {
		return fallback, &value{line: 1, name: name + ", left at its default,"}
	}
	v.used = true
	got, ok := v.literal.(T)
	if _, unset := v.literal.(none); !ok && !unset {
		c.fail(v, "must be a value like %#v", fallback)
	}
	if !ok {
		return fallback, v
	}
	return got, v
}

// calibrated is get for a setting whose default the owner should know of.
func calibrated[T any](c *converter, name string, fallback T) (T, *value) {
	if c.keys[name] == nil {
		c.defaults = append(c.defaults, fmt.Sprintf("%s = %v", name, fallback))
	}
	return get(c, c.keys, name, fallback)
}

func (c *converter) chooseKeys() {
	const current = "PWM_STEERING_THROTTLE"
	switch train, at := get(c, c.top, "DRIVE_TRAIN_TYPE", current); train {
	case "I2C_SERVO", "SERVO_ESC":
		c.channels = true
	case current:
		if keys, _ := get(c, c.top, current, dict(nil)); keys != nil {
			c.keys = keys
		} else {
			c.channels = c.top["PWM_STEERING_PIN"] == nil && c.top["PWM_THROTTLE_PIN"] == nil
		}
	default:
		c.fail(at, "is %.40q, and only a servo with an ESC (%s or I2C_SERVO) can be converted; describe this car in car.toml by hand", train, current)
	}
}

func (c *converter) convert() map[string]any {
	steering, _ := c.output("STEERING", 1)
	throttle, at := c.output("THROTTLE", 0)
	if steering.Overlaps(throttle) {
		c.fail(at, "is the output that steers too; give each its own")
	}
	left, _ := c.width(steering, "STEERING", "LEFT", 460)
	right, at := c.width(steering, "STEERING", "RIGHT", 290)
	if math.Abs(left-right) < 2 {
		c.fail(at, "is the same as STEERING_LEFT_PWM; calibrate the steering first")
	}
	forward, _ := c.width(throttle, "THROTTLE", "FORWARD", 500)
	reverse, _ := c.width(throttle, "THROTTLE", "REVERSE", 220)
	stopped, at := c.width(throttle, "THROTTLE", "STOPPED", 370)
	values := map[string]any{
		"steering.output": steering.String(), "steering.left_us": left, "steering.center_us": math.Round((left + right) / 2), "steering.right_us": right,
		"throttle.output": throttle.String(), "throttle.forward_us": forward, "throttle.unconfirmed_neutral_us": stopped, "throttle.reverse_us": reverse,
	}
	if reverse == stopped && forward != stopped {
		values["throttle.kind"], values["throttle.reverse_us"] = "esc-forward", nil
	} else if (forward-stopped)*(reverse-stopped) >= 0 {
		c.fail(at, "must lie between THROTTLE_REVERSE_PWM and THROTTLE_FORWARD_PWM")
	}
	return values
}

func (c *converter) width(output gpio.Address, part, end string, fallback float64) (float64, *value) {
	counts, at := calibrated(c, part+"_"+end+"_PWM", fallback)
	if !c.channels {
		scale, _ := get(c, c.keys, "PWM_"+part+"_SCALE", 1.0)
		counts = math.Trunc(counts * scale)
		if inverted, at := get(c, c.keys, "PWM_"+part+"_INVERTED", false); inverted {
			c.fail(at, "is True, and carctl cannot invert a signal; wire the output without its inverter, and write False")
		}
	}
	us := math.Round(counts * pinCountUS)
	if output.Kind == gpio.PCA9685 {
		us = math.Round(counts * pcaCountUS)
	}
	if !(us >= float64(gpio.MinPulse) && us <= float64(gpio.MaxPulse)) {
		c.fail(at, "makes a pulse of %v µs at 60 Hz, and must make one from %v to %v; give Donkeycar's counts, such as %v", us, gpio.MinPulse, gpio.MaxPulse, fallback)
	}
	return us, at
}

var (
	pcaPin    = regexp.MustCompile(`^PCA9685\.(\d+):(?:0X)?([0-9A-F]+)\.(\d+)$`)
	headerPin = regexp.MustCompile(`^(?:RPI_GPIO|PIGPIO)\.(BOARD|BCM)\.(\d+)$`)
	// boardPins gives the GPIO number of each place on the header that has PWM.
	boardPins = map[string]string{"32": "12", "33": "13", "12": "18", "35": "19"}
)

func (c *converter) output(part string, channel float64) (gpio.Address, *value) {
	var text string
	var at *value
	if c.channels {
		bus, _ := get(c, c.top, "PCA9685_I2C_BUSNUM", 1.0)
		chip, _ := get(c, c.top, "PCA9685_I2C_ADDR", float64(0x40))
		channel, at = calibrated(c, part+"_CHANNEL", channel)
		text = fmt.Sprintf("pca9685:%v:%#x:%v", bus, int(chip), channel)
	} else {
		text, at = calibrated(c, "PWM_"+part+"_PIN", fmt.Sprint("PCA9685.1:40.", channel))
		text = outputOfPin(strings.ToUpper(strings.TrimSpace(text)))
	}
	address, err := gpio.ParseAddress(text)
	if text == "" {
		c.fail(at, `must name a pin such as "PCA9685.1:40.1", "PIGPIO.BCM.13" or "RPI_GPIO.BOARD.33"`)
	} else if err != nil {
		c.fail(at, "cannot be converted: %v", err)
	}
	return address, at
}

func outputOfPin(pin string) string {
	if parts := pcaPin.FindStringSubmatch(pin); parts != nil {
		return fmt.Sprintf("pca9685:%s:0x%s:%s", parts[1], parts[2], parts[3])
	}
	switch parts := headerPin.FindStringSubmatch(pin); {
	case parts == nil:
		return ""
	case parts[1] == "BCM":
		return "pwm:" + parts[2]
	case boardPins[parts[2]] != "":
		return "pwm:" + boardPins[parts[2]]
	default:
		return "pwm:header pin " + parts[2] // which is refused with the pins that will do
	}
}
