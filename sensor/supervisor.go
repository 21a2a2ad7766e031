package sensor

import (
	"context"
	"io"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	retryAfter  = time.Second
	demandCheck = 100 * time.Millisecond
)

// supervisor is the verticle of one sensor. It keeps the device open, reports
// its condition, and opens it again when it fails or falls silent.
type supervisor struct {
	state topic.SensorState
	// open runs off the loop. What it registers with the session runs on it.
	open func(*session) (io.Closer, error)
	// startup and silence are how long the first reading, and each later one, may take.
	startup, silence time.Duration
	silent           error
	// start, if set, subscribes to what the driver needs to hear.
	start func(*runtime.Context)
	// demand, if set, is an address. The device is closed while it has no consumer.
	demand string

	c        *runtime.Context
	session  *session // the latest, which may have ended
	watchdog *bus.Timer
}

func (v *supervisor) Start(c *runtime.Context) error {
	v.c = c
	v.watchdog = c.After(v.startup, func() { v.session.fail(v.silent) })
	if v.start != nil {
		v.start(c)
	}
	v.connect()
	if v.demand != "" {
		c.Every(demandCheck, v.followDemand)
	}
	return nil
}

// Stop waits until the device is free, so that a successor can open it.
func (v *supervisor) Stop(c *runtime.Context) error {
	finish := c.Hold()
	v.session.end(func() { finish(nil) })
	return nil
}

func (v *supervisor) connect() {
	s := &session{supervisor: v}
	v.session = s
	if !v.wanted() {
		s.end(func() {})
		v.report(topic.Idle, "")
		return
	}
	v.watchdog.Reset(v.startup)
	offLoop(v.c, func() (err error) {
		device, err := v.open(s)
		if err == nil {
			s.device = device
		}
		return err
	}, s.fail)
}

func (v *supervisor) wanted() bool {
	if v.demand == "" {
		return true
	}
	for _, address := range v.c.Bus().Stats() {
		if address.Address == v.demand {
			return address.Consumers > 0
		}
	}
	return false
}

func (v *supervisor) followDemand() {
	switch idle, wanted := v.state.Condition == topic.Idle, v.wanted(); {
	case idle && wanted:
		v.report(topic.Starting, "")
		v.connect()
	case !v.session.ended && !wanted:
		v.session.end(func() {})
		v.report(topic.Idle, "")
	}
}

func (v *supervisor) report(condition topic.Condition, problem string) {
	if v.state.Condition != condition || v.state.Problem != problem {
		v.state.Condition, v.state.Problem = condition, problem
		_ = topic.SensorReport.Publish(v.c, v.state) // its mailbox refuses nothing
	}
}

// offLoop runs work after the verticle's earlier blocking work, and then done on the loop.
func offLoop(c *runtime.Context, work func() error, done func(error)) {
	runtime.RunBlocking(c, func(context.Context) (struct{}, error) { return struct{}{}, work() }, func(_ struct{}, err error) { done(err) })
}
