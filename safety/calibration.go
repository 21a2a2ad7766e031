package safety

import (
	"errors"
	"time"

	"github.com/carctl/carctl/topic"
)

// A probe starts from the middle at each press, and moves by small steps only:
// any output may turn out to be the motor.
const (
	probeStartUS = 1500
	probeStepUS  = 10 // the most in one topic.Period
)

type calibration struct {
	wanted, probe topic.Probe
	steppedAt     time.Duration
	// released is false until the control has been seen at rest, at first and after a hold.
	released bool
}

// Calibrate gives the driver's seat to who, for [Machine.Probe] alone.
func (m *Machine) Calibrate(now time.Duration, who uint64) error {
	m.Advance(now)
	switch r := m.run; {
	case r == nil:
	case r.driver != who:
		return ErrSeatTaken
	case r.calibration == nil:
		return errors.New("stop the car before calibrating it")
	default:
		return nil
	}
	if fault := m.fault(now, m.config.Needs, true); fault != "" {
		return errors.New(fault)
	}
	m.begin(who).calibration = new(calibration)
	m.steer = 0
	return nil
}

// Probe takes a calibration command, which must have passed its Validate.
func (m *Machine) Probe(now time.Duration, who uint64, c topic.ProbeCommand) error {
	m.Advance(now)
	r := m.run
	if r == nil || r.driver != who || r.calibration == nil {
		return ErrNotDriver
	}
	if !m.valid(c.Tick) {
		return ErrVoid
	}
	r.manual.Tick, r.holding = c.Tick, false
	switch cal := r.calibration; {
	case c.Output == "":
		*cal = calibration{released: true}
	case !cal.released:
	case c.Output != cal.probe.Output:
		cal.wanted, cal.probe, cal.steppedAt = c.Probe, topic.Probe{Output: c.Output, PulseUS: probeStartUS}, now
	default:
		cal.wanted = c.Probe
	}
	return nil
}

func (c *calibration) advance(now time.Duration, holding bool) {
	if holding {
		*c = calibration{}
	} else if now-c.steppedAt >= topic.Period {
		c.steppedAt = now
		c.probe.PulseUS += min(max(c.wanted.PulseUS-c.probe.PulseUS, -probeStepUS), probeStepUS)
	}
}
