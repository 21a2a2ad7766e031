package safety

import (
	"cmp"
	"math"

	"github.com/carctl/carctl/topic"
)

// Output returns what the car may do, as of the latest input.
func (m *Machine) Output() topic.Output {
	out, _ := m.decide()
	return out
}

// decide also returns why the output is less than was asked for, if it is.
func (m *Machine) decide() (out topic.Output, reason string) {
	out.Steer = m.steer
	r := m.run
	switch {
	case r == nil:
		return out, m.reason
	case r.holding:
		return out, m.holdReason()
	}
	out.Deadline = topic.TickAt(r.expiry())
	if r.calibration != nil {
		out.Probe = r.calibration.probe
		return out, ""
	}
	command := r.manual
	if r.engaged != nil {
		command = r.engaged.merge(r.manual)
		if reason = m.pilots[r.engaged.name].lost; reason != "" {
			command.Throttle, command.Brake = 0, 1
		}
	}
	if r.latched && m.moves(command) {
		command.Throttle, reason = 0, reasonLetGo
	}
	if m.config.ForwardOnly && command.Throttle < 0 {
		command.Throttle, reason = 0, reasonNoReverse
	}
	ramp := 1 - max(r.rampUntil-m.now, 0).Seconds()/Ramp.Seconds()
	var limited string
	out.Throttle, out.Brake, limited = m.restrict(command.Throttle*m.config.Limit*ramp, command.Brake)
	if m.config.MotorsSteer {
		out.Steer = m.turn(command.Steer*ramp, out.Brake)
	}
	return out, cmp.Or(reason, limited)
}

// turn lets a differential drive turn no faster than it may move in its freer direction.
func (m *Machine) turn(steer, brake float64) float64 {
	if m.run.latched || brake > 0 {
		return 0
	}
	forward, _, _ := m.restrict(m.config.Limit, 0)
	reverse, _, _ := m.restrict(-m.config.Limit, 0)
	most := max(forward, -reverse) / m.config.Limit
	switch e := m.run.engaged; {
	case e == nil:
	case e.steeringOnly: // the driver's throttle decides how fast anything moves
		most = min(most, math.Abs(m.run.manual.Throttle))
	default:
		most = min(most, e.speed)
	}
	return min(max(steer, -most), most)
}

// State returns the gate's account of itself, as of the latest input.
func (m *Machine) State() topic.State {
	out, reason := m.decide()
	s := topic.State{
		Tick:     topic.TickAt(m.now),
		Status:   topic.Armed,
		Reason:   reason,
		Mode:     topic.Manual,
		Throttle: out.Throttle,
		Steer:    out.Steer,
		Brake:    out.Brake,
		Limit:    m.config.Limit,
		Driver:   m.Driver(),
		Warning:  m.warning(),
	}
	r := m.run
	switch {
	case r == nil:
		s.Status, s.Blocked = topic.Disarmed, m.fault(m.now, m.config.Needs, false)
		return s
	case r.calibration != nil:
		s.Status = topic.Calibrating
	case r.holding:
		s.Status = topic.Holding
	}
	if r.engaged != nil {
		s.Mode, s.PilotSpeed, s.SteeringOnly = r.engaged.name, r.engaged.speed, r.engaged.steeringOnly
	}
	return s
}
