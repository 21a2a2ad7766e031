package servo

import (
	"cmp"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Verticle steers by [topic.DriveOut] and [topic.SteeringTrim]. Deploy it as a worker.
type Verticle struct {
	Config Config
	Board  gpio.Board
	// Unconfirmed says that the motor's neutral is not known, so this output may
	// really be the motor. It then sends nothing but probes, and of its Config
	// needs only the Output.
	Unconfirmed bool

	context  *runtime.Context
	pulse    gpio.Pulse
	out      topic.Output
	deadline *bus.Timer
	outage   gpio.Outage
}

// Start centres the steering, then follows the gate.
func (v *Verticle) Start(c *runtime.Context) (err error) {
	if !v.Unconfirmed {
		err = v.Config.Validate()
	}
	if err = cmp.Or(gpio.CheckClock(v.Board, c.Lockstep()), err); err != nil {
		return err
	}
	if v.pulse, err = v.Board.Pulse(v.Config.Output); err != nil {
		return err
	}
	v.context, v.out, v.outage = c, topic.Output{}, gpio.Outage{}
	v.deadline = c.After(0, func() { v.write(c.Now()) })
	topic.DriveOut.Subscribe(c, v.follow)
	topic.SteeringTrim.Subscribe(c, func(m bus.Message[topic.Trim]) {
		v.Config.TrimUS = m.Body.TrimUS
		v.write(c.Now())
	})
	c.Every(topic.Period, v.refresh)
	v.refresh()
	return nil
}

// Stop ends any probe, and keeps the last steering.
func (v *Verticle) Stop(c *runtime.Context) error {
	v.out.Probe = topic.Probe{}
	return v.set(c.Now())
}

func (v *Verticle) follow(m bus.Message[topic.Output]) {
	v.out = m.Body
	now := v.context.Now()
	v.write(now)
	if v.probing(now) {
		v.deadline.Reset(v.out.Deadline.Time() - v.context.Now())
	}
}

func (v *Verticle) probing(now time.Duration) bool {
	return v.out.Probe.Output == topic.Steering && v.out.Live(now)
}

func (v *Verticle) write(now time.Duration) { v.outage.Note(now, v.set(now)) }

func (v *Verticle) set(now time.Duration) error {
	switch {
	case v.probing(now):
		return v.pulse.Set(gpio.Micros(v.out.Probe.PulseUS))
	case v.Unconfirmed:
		return v.pulse.Off()
	default:
		return v.pulse.Set(v.Config.Pulse(v.out.Steer))
	}
}

// refresh rewrites the output, and reports on it.
func (v *Verticle) refresh() {
	v.write(v.context.Now())
	health := topic.Health{Part: topic.Steering}
	if err := v.outage.Err(v.context.Now()); err != nil {
		health.Fault = "the steering output is failing: " + err.Error()
	}
	_ = topic.OutputHealth.Publish(v.context, health) // the gate takes silence for a fault
}
