package safety

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Gate is the verticle around a [Machine]. Deploy it with a loop of its own.
type Gate struct {
	Config Config

	c       *runtime.Context
	machine *Machine
	expiry  *bus.Timer
	out     topic.Output // as last published
	state   topic.State
	driver  atomic.Uint64
}

// Start claims the gate's topics, and listens to its inputs.
func (g *Gate) Start(c *runtime.Context) error {
	g.c, g.machine = c, NewMachine(g.Config)
	if err := errors.Join(topic.DriveOut.Claim(c), topic.CarState.Claim(c)); err != nil {
		return err
	}
	m := g.machine
	input(g, topic.DriveManual, m.Manual)
	// A pilot on a laptop speaks through its verticle on the car, so no other node is heard as one.
	input(g, topic.DrivePilot, m.Pilot, bus.LocalOnly())
	input(g, topic.DriveProbe, m.Probe)
	input(g, topic.CarArm, func(now time.Duration, who uint64, _ topic.Empty) error { return m.Arm(now, who) })
	input(g, topic.CarCalibrate, func(now time.Duration, who uint64, _ topic.Empty) error { return m.Calibrate(now, who) })
	input(g, topic.CarMode, m.Mode)
	notice(g, topic.CarStop, func(now time.Duration, _ uint64, stop topic.Stop) { m.Stop(now, stop.Reason) })
	notice(g, topic.DriveLimit, m.Limit)
	notice(g, topic.PilotOffer, m.Offer, bus.LocalOnly())
	notice(g, topic.OutputHealth, func(now time.Duration, _ uint64, h topic.Health) { m.Health(now, h) }, bus.LocalOnly())
	notice(g, bus.Disconnected, func(now time.Duration, who uint64, _ struct{}) { m.Disconnected(now, who) })

	g.expiry = c.After(0, func() { g.tick(false) })
	c.Every(topic.Period, func() { g.tick(true) })
	return nil
}

// input feeds a topic to the machine, and answers a request with the seat or the refusal.
func input[T any](g *Gate, t bus.Topic[T], apply func(now time.Duration, who uint64, body T) error, options ...bus.ConsumerOption) {
	t.Subscribe(g.c, func(m bus.Message[T]) {
		err := apply(g.c.Now(), m.Origin().ID, m.Body)
		g.publish(false)
		if err != nil {
			m.Fail(0, err.Error())
		} else if m.WantsReply() {
			m.Reply(topic.Seat{Driver: g.machine.Driver()})
		}
	}, append(options, bus.Sole())...) // a script that listens in must not take every other stop
}

// notice is an input that cannot be refused.
func notice[T any](g *Gate, t bus.Topic[T], apply func(now time.Duration, who uint64, body T), options ...bus.ConsumerOption) {
	input(g, t, func(now time.Duration, who uint64, body T) error {
		apply(now, who, body)
		return nil
	}, options...)
}

func (g *Gate) tick(repeat bool) {
	g.machine.Advance(g.c.Now())
	g.publish(repeat)
}

// publish sends what has changed, or everything. Both topics keep the latest,
// so neither can be refused.
func (g *Gate) publish(repeat bool) {
	if out := g.machine.Output(); repeat || out != g.out {
		_ = topic.DriveOut.Publish(g.c, out)
		if out.Deadline != g.out.Deadline && out.Deadline != 0 {
			g.expiry.Reset(out.Deadline.Time() - g.c.Now())
		}
		g.out = out
	}
	state := g.machine.State()
	g.driver.Store(state.Driver)
	if repeat || state.Status != g.state.Status || state.Mode != g.state.Mode {
		g.state = state
		_ = topic.CarState.Publish(g.c, state)
	}
}

// Stop leaves the car stopped.
func (g *Gate) Stop(c *runtime.Context) error {
	g.machine.Stop(c.Now(), "the car's program is shutting down")
	g.publish(true)
	return nil
}

// Authorize is for the bridge, and safe on any goroutine. It refuses a
// spectator's commands before they can crowd the driver's out of the mailbox.
// While the seat is free they pass, and only show the gate a throttle at zero.
func (g *Gate) Authorize(from bus.Origin, address string) error {
	if address != topic.DriveManual.Address() && address != topic.DriveProbe.Address() {
		return nil
	}
	if driver := g.driver.Load(); driver != 0 && driver != from.ID {
		return ErrSeatTaken
	}
	return nil
}
