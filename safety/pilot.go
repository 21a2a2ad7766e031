package safety

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/carctl/carctl/topic"
)

// ErrNotEngaged refuses a command from a pilot that the driver has not chosen.
var ErrNotEngaged = errors.New("this pilot is not engaged")

// pilot is a standing [topic.Offer].
type pilot struct {
	sender        uint64
	refusal, lost string
	epoch         int
}

// engagement is a pilot's time in charge.
type engagement struct {
	name         string
	command      topic.Command
	speed        float64 // the share of the car's limit that it may use
	steeringOnly bool
	// freeAt is the last time that the pilot was neither lost nor kept from moving by a limit.
	freeAt time.Duration
}

func (e *engagement) takenOverBy(manual topic.Command) bool {
	return manual.Steer != 0 || !e.steeringOnly && (manual.Throttle != 0 || manual.Brake != 0)
}

// merge returns the command in force.
func (e *engagement) merge(manual topic.Command) topic.Command {
	if e.steeringOnly {
		manual.Steer = e.command.Steer
		return manual
	}
	command := e.command
	command.Throttle = min(max(command.Throttle, -e.speed), e.speed)
	return command
}

// Offer records that who is a pilot, and whether it can drive.
func (m *Machine) Offer(now time.Duration, who uint64, o topic.Offer) {
	m.Advance(now)
	if m.engaged(o.Name) {
		if m.pilots[o.Name].sender != who {
			m.disarm("the " + o.Name + " pilot was reloaded")
		} else if o.Refusal != "" {
			m.run.hold(now)
		}
	}
	m.pilots[o.Name] = pilot{who, shorten(o.Refusal), shorten(o.Lost), o.Epoch}
}

func (m *Machine) withdrawPilots(who uint64) {
	for name, p := range m.pilots {
		if p.sender == who {
			delete(m.pilots, name)
			if m.engaged(name) {
				m.disarm("the " + name + " pilot's connection closed")
			}
		}
	}
}

func (m *Machine) engaged(name string) bool {
	return m.run != nil && m.run.engaged != nil && m.run.engaged.name == name
}

func (m *Machine) pilotRefusal() string {
	if e := m.run.engaged; e != nil {
		return m.pilots[e.name].refusal
	}
	return ""
}

// Mode hands the car to a pilot, or back to the driver. The request must have passed its Validate.
func (m *Machine) Mode(now time.Duration, who uint64, request topic.Mode) error {
	m.Advance(now)
	r, mode := m.run, request.Mode
	if request.Adjust {
		mode = m.State().Mode
	}
	p, offered := m.pilots[mode]
	switch {
	case r == nil || r.driver != who:
		return ErrNotDriver
	case r.calibration != nil:
		return ErrCalibrating
	case mode == topic.Manual:
		r.engaged = nil
	case !offered:
		modes := append([]string{topic.Manual}, slices.Sorted(maps.Keys(m.pilots))...)
		return fmt.Errorf("there is no mode %q; this car has %s", shorten(mode), strings.Join(modes, ", "))
	case p.refusal != "":
		return errors.New(p.refusal)
	case r.latched || r.manual.Throttle != 0:
		return errors.New("let go of the throttle, then choose the pilot")
	default:
		if !m.engaged(mode) {
			r.engaged = &engagement{name: mode, command: topic.Command{Tick: topic.TickAt(now)}, freeAt: now}
		}
		r.engaged.speed, r.engaged.steeringOnly = *cmp.Or(request.Speed, new(1.0)), request.SteeringOnly
	}
	return nil
}

// Pilot takes a pilot's command, which must have passed its Validate.
func (m *Machine) Pilot(now time.Duration, who uint64, c topic.Command) error {
	m.Advance(now)
	if m.run == nil || m.run.engaged == nil || m.pilots[m.run.engaged.name].sender != who {
		return ErrNotEngaged
	}
	if !m.valid(c.Tick) || c.Epoch != m.pilots[m.run.engaged.name].epoch {
		return ErrVoid
	}
	m.run.engaged.command = c
	if m.resume(); !m.run.holding {
		m.steer = c.Steer
	}
	return nil
}

// watchPilot disarms when a pilot has been lost, or kept from moving by limits, for
// [LongHold], so that it does not set off by itself when someone lifts the obstacle away.
func (m *Machine) watchPilot() {
	e := m.run.engaged
	if e == nil {
		return
	}
	reason := m.pilots[e.name].lost
	// One that has stopped by itself counts too, if it could not go forward.
	if throttle, _, limited := m.restrict(cmp.Or(e.command.Throttle, 1), 0); reason == "" && !e.steeringOnly && throttle == 0 && limited != "" {
		reason = "the " + e.name + " pilot was blocked: " + limited
	}
	if reason == "" {
		e.freeAt = m.now
	} else if m.now-e.freeAt >= LongHold {
		m.disarm(reason)
	}
}
