package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

// bootConfig is what config.txt asks for. Lines count whichever model's section they are in.
type bootConfig struct {
	path    string
	pwmPins []int
	audio   bool
}

func (m Machine) bootConfig() bootConfig {
	c := bootConfig{path: "/boot/firmware/config.txt"}
	if old := "/boot/config.txt"; !exists(m.path(c.path)) && exists(m.path(old)) {
		c.path = old
	}
	for line := range strings.Lines(readText(m.path(c.path))) {
		line, _, _ = strings.Cut(line, "#")
		directive, rest, _ := strings.Cut(line, "=")
		parameters := map[string]string{}
		for _, parameter := range strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune(",: \t\r\n", r) }) {
			key, value, _ := strings.Cut(parameter, "=")
			parameters[key] = cmp.Or(value, "on")
		}
		pin := func(key, usual string) {
			number, _ := strconv.Atoi(cmp.Or(parameters[key], usual))
			c.pwmPins = append(c.pwmPins, number)
		}
		switch directive = strings.TrimSpace(directive); {
		case directive == "dtoverlay" && parameters["pwm-2chan"] != "":
			pin("pin", "18")
			pin("pin2", "19")
		case directive == "dtoverlay" && parameters["pwm"] != "":
			pin("pin", "18")
		case directive == "dtparam" && parameters["audio"] != "":
			c.audio = slices.Contains([]string{"on", "true", "yes", "y", "1"}, parameters["audio"])
		}
	}
	return c
}

func (c bootConfig) add(line string) string {
	return fmt.Sprintf("Add the line `%s` at the end of %s, and restart the Pi.", line, c.path)
}

// overlays judges by what the kernel has, and turns to config.txt for what that cannot show.
func (v visit) overlays() (findings []topic.Finding) {
	if !v.onPi() {
		return nil
	}
	w, boot := v.wiring(), v.bootConfig()
	if len(w.pwmPins) > 0 {
		findings = append(findings, v.pwm(w.pwmPins, boot))
	}
	for _, bus := range w.buses {
		findings = append(findings, v.i2c(bus))
	}
	if w.lines {
		findings = append(findings, v.strictGPIO(boot))
	}
	for i, f := range findings {
		if v.problem != nil && f.Verdict == topic.Fail {
			findings[i].Verdict = topic.Warn // this car may not need it
		}
	}
	return findings
}

func (v visit) pwm(pins []int, boot bootConfig) topic.Finding {
	const name = "PWM overlay"
	overlay := "dtoverlay=pwm-2chan" // on GPIO18 and 19, unless it is told otherwise
	if slices.Contains(pins, 12) {
		overlay += ",pin=12,func=4"
	}
	if slices.Contains(pins, 13) {
		overlay += ",pin2=13,func2=4"
	}
	_, err := gpio.NewReader(v.Sysfs).Read(gpio.Address{Kind: gpio.PWM, Pin: pins[0]})
	absent := errors.Is(err, gpio.ErrNoPWM)
	unrouted := slices.IndexFunc(pins, func(pin int) bool { return !slices.Contains(boot.pwmPins, pin) })
	switch {
	case len(boot.pwmPins) > 0 && unrouted >= 0:
		return fail(name, fmt.Sprintf("%s does not send PWM to GPIO%d", boot.path, pins[unrouted]),
			fmt.Sprintf("Change its PWM overlay's line to `%s`, and restart the Pi.", overlay))
	case absent && unrouted < 0:
		return fail(name, "it is in "+boot.path+", but not in effect", "Restart the Pi. If that does not help, put the line `[all]` above the overlay's.")
	case absent:
		return fail(name, "the kernel has no PWM for the header's pins", boot.add(overlay))
	case boot.audio && !v.hasRP1():
		return warn(name, "the headphone output is on, and any sound would reach the motor and the servo", boot.add("dtparam=audio=off"))
	case unrouted >= 0:
		return pass(name, "in effect, though "+boot.path+" does not say on which pins")
	}
	return pass(name, "in effect")
}

func (v visit) i2c(bus int) topic.Finding {
	name, device := "I2C bus "+strconv.Itoa(bus), "/dev/i2c-"+strconv.Itoa(bus)
	switch {
	case exists(v.path(device)):
		return pass(name, "on")
	case bus == 1:
		return fail(name, device+" does not exist", "Run `sudo raspi-config nonint do_i2c 0`, and restart the Pi.")
	}
	return fail(name, device+" does not exist", "The header's bus is 1: correct car.toml, or add the overlay for this bus.")
}

func (v visit) strictGPIO(boot bootConfig) topic.Finding {
	const name = "GPIO release"
	driver := "pinctrl_bcm2835"
	if v.hasRP1() {
		driver = "pinctrl_rp1"
	}
	switch readText(v.sys("module/" + driver + "/parameters/persist_gpio_outputs")) {
	case "N":
		return pass(name, "the motor's pins let go when their program ends")
	case "Y":
		return fail(name, "the motor's pins stay driven after their program has died", boot.add("dtparam=strict_gpiod"))
	}
	return skip(name, "this kernel does not say whether pins stay driven after their program has died")
}
