// Package safety holds the gate: the one way from a command to the car's outputs.
//
// [Machine] is the gate's logic, with time as an input and no I/O. [Gate] puts
// it on the bus. Package guard watches the outputs from a second process.
package safety

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/carctl/carctl/topic"
)

// The gate's times.
const (
	// CommandLife is how long after its tick a command is valid.
	CommandLife = 250 * time.Millisecond
	// ShortHold is the longest hold from which a held throttle may resume.
	// Wi-Fi stalls for this long in any home.
	ShortHold = 300 * time.Millisecond
	// LongHold disarms.
	LongHold = 2 * time.Second
	// Ramp is how long the throttle takes to return after a hold.
	Ramp = 400 * time.Millisecond
)

// Why the gate refuses a request or a command.
var (
	ErrNotDriver    = errors.New("only the driver may do that; arm the car first")
	ErrSeatTaken    = errors.New("someone else is driving")
	ErrThrottleHeld = errors.New("let go of the throttle, then arm")
	ErrVoid         = errors.New("the command's tick is too old, or in the future; answer each car.state with its tick")
	ErrCalibrating  = errors.New("the car is being calibrated; stop it first")
)

// Reasons that the gate gives in its state.
const (
	reasonNew          = "not armed yet"
	reasonStopped      = "someone pressed stop"
	reasonDisconnected = "the driver's connection closed"
	reasonSilent       = "no fresh commands from the driver"
	reasonNoReverse    = "this car's ESC has no reverse"
	reasonLetGo        = "let go of the throttle to carry on"
)

// Config is what the gate knows of the car.
type Config struct {
	// Limit is the share of the motor's range that a throttle of 1 gives.
	Limit float64
	// Needs lists the parts that must keep reporting good health.
	Needs []topic.Part
	// MotorsSteer is for a differential drive, where steering moves the car and is limited like throttle.
	MotorsSteer bool
	// ForwardOnly is for a motor with no reverse, so that the driver can be told.
	ForwardOnly bool
}

// Machine is the gate's state. Senders are known by the IDs of their origins,
// and each method takes the time, which must never go back.
type Machine struct {
	config Config
	now    time.Duration
	reason string // why it is disarmed
	steer  float64
	run    *run // nil while disarmed

	restrictions
	pilots map[string]pilot
	// sticks holds each sender's latest command, which tells whether it arms at zero throttle.
	sticks map[uint64]topic.Command
}

// run is everything that lasts from an arming to the next disarming.
type run struct {
	driver  uint64
	armedAt topic.Tick
	manual  topic.Command
	// latched keeps the motor stopped until the driver has let go.
	latched bool

	holding   bool
	heldSince time.Duration
	rampUntil time.Duration

	engaged     *engagement  // nil in manual mode
	calibration *calibration // nil unless calibrating
}

// NewMachine returns a disarmed gate.
func NewMachine(c Config) *Machine {
	return &Machine{
		config:       c,
		reason:       reasonNew,
		restrictions: restrictions{health: map[topic.Part]report{}},
		pilots:       map[string]pilot{},
		sticks:       map[uint64]topic.Command{},
	}
}

// Arm gives the driver's seat to who.
func (m *Machine) Arm(now time.Duration, who uint64) error {
	m.Advance(now)
	if r := m.run; r != nil {
		switch {
		case r.driver != who:
			return ErrSeatTaken
		case r.calibration != nil:
			return ErrCalibrating
		}
		return nil
	}
	if fault := m.fault(now, m.config.Needs, false); fault != "" {
		return errors.New(fault)
	}
	stick, known := m.sticks[who]
	known = known && m.fresh(stick.Tick)
	if known && m.moves(stick) {
		return ErrThrottleHeld
	}
	m.begin(who).latched = !known
	return nil
}

// begin counts as a first command of zero, so the driver has a command's life to answer.
func (m *Machine) begin(who uint64) *run {
	tick := topic.TickAt(m.now)
	m.run = &run{driver: who, armedAt: tick, manual: topic.Command{Tick: tick}}
	return m.run
}

// Stop disarms. A car that is disarmed already keeps its reason.
func (m *Machine) Stop(now time.Duration, reason string) {
	m.Advance(now)
	m.disarm(cmp.Or(shorten(reason), reasonStopped))
}

func (m *Machine) disarm(reason string) {
	if m.run != nil {
		m.run, m.reason = nil, reason
	}
}

// Disconnected forgets a sender, and disarms if it was the driver.
func (m *Machine) Disconnected(now time.Duration, who uint64) {
	m.Advance(now)
	delete(m.sticks, who)
	m.withdrawPilots(who)
	if m.Driver() == who {
		m.disarm(reasonDisconnected)
	}
}

// Manual takes a person's command, which must have passed its Validate.
func (m *Machine) Manual(now time.Duration, who uint64, c topic.Command) error {
	m.Advance(now)
	if m.fresh(c.Tick) {
		m.sticks[who] = c
	}
	r := m.run
	switch {
	case r == nil || r.driver != who:
		return ErrNotDriver
	case r.calibration != nil:
		return ErrCalibrating
	case !m.valid(c.Tick):
		return ErrVoid
	}
	r.manual = c
	r.latched = r.latched && m.moves(c)
	if r.engaged != nil && r.engaged.takenOverBy(c) {
		r.engaged = nil
	}
	if r.engaged == nil {
		m.steer = c.Steer
	}
	m.resume()
	return nil
}

// moves reports whether a command would turn a motor.
func (m *Machine) moves(c topic.Command) bool {
	return c.Throttle != 0 || m.config.MotorsSteer && c.Steer != 0
}

func (m *Machine) fresh(t topic.Tick) bool {
	return t.Time() <= m.now && m.now < t.Time()+CommandLife
}

func (m *Machine) valid(t topic.Tick) bool { return m.fresh(t) && t >= m.run.armedAt }

// expiry is when the commands in force become void.
func (r *run) expiry() time.Duration {
	tick := r.manual.Tick
	if r.engaged != nil {
		tick = min(tick, r.engaged.command.Tick)
	}
	return tick.Time() + CommandLife
}

// resume ends a hold, if every command needed is valid again.
func (m *Machine) resume() {
	r := m.run
	if !r.holding || m.now >= r.expiry() || m.pilotRefusal() != "" {
		return
	}
	if m.now-r.heldSince < ShortHold || !m.moves(r.manual) {
		r.holding, r.rampUntil = false, m.now+Ramp
	}
}

// Advance lets time pass. Every input does so first, so the outcome does not
// depend on how punctual a timer was.
func (m *Machine) Advance(now time.Duration) {
	m.now = now
	m.expireLimits(now)
	r := m.run
	if r == nil {
		return
	}
	if fault := m.fault(now, m.config.Needs, r.calibration != nil); fault != "" {
		m.disarm(fault)
		return
	}
	if expiry := r.expiry(); now >= expiry {
		r.hold(expiry)
	}
	if r.holding && now-r.heldSince >= LongHold {
		reason := m.holdReason()
		if reason == reasonLetGo {
			reason = "the link dropped while the throttle was held"
		}
		m.disarm(reason)
		return
	}
	m.watchPilot()
	if r.calibration != nil {
		r.calibration.advance(now, r.holding)
	}
}

func (r *run) hold(since time.Duration) {
	if !r.holding {
		r.holding, r.heldSince = true, since
	}
}

func (m *Machine) holdReason() string {
	r := m.run
	switch {
	case !m.fresh(r.manual.Tick):
		return reasonSilent
	case r.engaged != nil && (m.pilotRefusal() != "" || !m.fresh(r.engaged.command.Tick)):
		return cmp.Or(m.pilotRefusal(), "no fresh commands from the "+r.engaged.name+" pilot")
	default:
		return reasonLetGo
	}
}

// Driver returns who has the seat, or 0.
func (m *Machine) Driver() uint64 {
	if m.run == nil {
		return 0
	}
	return m.run.driver
}

// shorten keeps a sender's text from swelling every state message.
func shorten(text string) string {
	const most = 300
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
