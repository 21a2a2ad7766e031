package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

// part is the steering or the throttle, with its outputs.
type part struct {
	name    topic.Part
	outputs []gpio.Address
}

func (p part) title() string { return capital(string(p.name)) }

func (p part) wires() string {
	var names []string
	for _, a := range p.outputs {
		names = append(names, a.String())
	}
	return strings.Join(names, ", ")
}

func (v visit) parts() (parts []part) {
	if v.problem != nil {
		return nil
	}
	if steering := v.config.Steering.Output; !steering.IsZero() {
		parts = append(parts, part{topic.Steering, []gpio.Address{steering}})
	}
	throttle := part{name: topic.Throttle}
	for _, write := range v.config.Throttle.Stop() {
		throttle.outputs = append(throttle.outputs, write.Address)
	}
	return append(parts, throttle)
}

// running reports whether a car's process has the devices.
func (v visit) running() bool {
	if v.serviceRuns() {
		return true
	}
	reader := gpio.NewReader(v.Sysfs)
	defer reader.Close()
	return v.problem == nil && slices.ContainsFunc(v.config.Outputs(), func(a gpio.Address) bool { return errors.Is(reader.Check(a), gpio.ErrBusy) })
}

func (v visit) idleService() []topic.Finding {
	if !v.Service {
		return nil
	}
	return []topic.Finding{warn("Service", "it is not running, so the car has no page",
		"Run `sudo systemctl start carctl`. If it stops again, `journalctl -u carctl` says why.")}
}

// idleDevices is for a car that is not running. It reads the outputs, and runs the sensors for a moment.
func (v visit) idleDevices(ctx context.Context) (findings []topic.Finding) {
	if v.problem != nil {
		return nil
	}
	reader := gpio.NewReader(v.Sysfs)
	defer reader.Close()
	for _, p := range v.parts() {
		findings = append(findings, v.idlePart(reader, p))
	}
	if v.config.Sensors == (sensor.Config{}) {
		return findings
	}
	states, err := sensor.Check(ctx, sensor.Hardware{SysfsRoot: v.Sysfs}, v.config.Sensors)
	if err != nil {
		return append(findings, fail("Sensors", "not checked: "+err.Error(), "Run `carctl doctor` again."))
	}
	return append(findings, sensorFindings(states)...)
}

func (v visit) idlePart(reader *gpio.Reader, p part) topic.Finding {
	for _, a := range p.outputs {
		if err := reader.Check(a); err != nil {
			return v.failing(p, err.Error())
		}
	}
	return pass(p.title(), p.wires()+" can be reached")
}

// failing takes a part's fault as text, which is how a running car reports it.
func (v visit) failing(p part, fault string) topic.Finding {
	switch {
	case !strings.Contains(fault, gpio.ErrNoPWM.Error()):
		return explain(p.title(), fault, "Cure any other failure first. If this one stays, check the wiring and car.toml, and restart carctl.")
	case v.onPi():
		return fail(p.title(), "there is no PWM for "+p.wires(), "Cure the PWM overlay first.")
	}
	return fail(p.title(), "this machine has no PWM for "+p.wires(), "Drive this car from its Raspberry Pi. Here, try `carctl sim`.")
}

func sensorFindings(states []topic.SensorState) (findings []topic.Finding) {
	for _, s := range states {
		name := capital(string(s.Sensor))
		if s.Sensor == topic.Gyro {
			name = "IMU"
		}
		switch s.Condition {
		case topic.Working:
			findings = append(findings, pass(name, strings.TrimSuffix(s.Model+": "+s.Reading, ": ")))
		case topic.Failed:
			findings = append(findings, explain(name, s.Problem, "Check its wiring, and its table in car.toml."))
		default:
			findings = append(findings, warn(name, s.Model+" has given no reading yet", checkAgain))
		}
	}
	return findings
}
