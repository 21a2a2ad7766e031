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

const checkWiring = "Check its wiring, and its table in car.toml."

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
		switch err := reader.Check(a); {
		case errors.Is(err, gpio.ErrNoPWM) && v.onPi():
			return fail(p.title(), a.String()+" needs the PWM overlay", "Cure the PWM overlay first.")
		case errors.Is(err, gpio.ErrNoPWM):
			return fail(p.title(), a.String()+" is not on this machine", "Drive this car from its Raspberry Pi. Here, try `carctl sim --car "+v.Config+"`.")
		case err != nil:
			return explain(p.title(), err.Error(), checkWiring)
		}
	}
	return pass(p.title(), p.wires()+" can be reached")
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
			findings = append(findings, explain(name, s.Problem, checkWiring))
		default:
			findings = append(findings, warn(name, s.Model+" has given no reading yet", checkAgain))
		}
	}
	return findings
}
