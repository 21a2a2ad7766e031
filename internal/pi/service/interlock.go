package service

import (
	"errors"
	"fmt"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	stateLife = time.Second
	// A hold is renewed long before it lapses, and lapses if this verticle is gone.
	holdRenewal = time.Second
	holdLife    = topic.MaxLimitLife
)

var (
	errArmed   = errors.New("the car is armed; stop it first")
	errNoState = errors.New("the car does not say whether it is armed")
)

// interlock keeps a disarmed car from being armed, for one job at a time.
type interlock struct {
	c       *runtime.Context
	status  topic.Status
	heardAt time.Duration
	job     string // in plain words; empty while there is none
}

func (l *interlock) start(c *runtime.Context) {
	l.c = c
	topic.CarState.Tap(c, func(m bus.Message[topic.State]) { l.status, l.heardAt = m.Body.Status, c.Now() })
	c.Every(holdRenewal, func() {
		if l.job != "" {
			_ = topic.DriveLimit.Send(c, l.limit(holdLife)) // the next renewal makes up for a lost one
		}
	})
}

func (l *interlock) limit(life time.Duration) topic.Limit {
	return topic.Limit{Name: "pi", Reason: l.job, Seconds: life.Seconds(), Disarm: life > 0}
}

// refusal says why no job may start now.
func (l *interlock) refusal() error {
	switch {
	case l.status == "" || l.c.Now()-l.heardAt > stateLife:
		return errNoState
	case l.status != topic.Disarmed:
		return errArmed
	case l.job != "":
		return fmt.Errorf("%s; try again when that is done", l.job)
	}
	return nil
}

// acquire calls done once the gate itself has taken the hold. An arming that
// the gate accepted in the instant before is undone by it.
func (l *interlock) acquire(job string, done func(error)) {
	if err := l.refusal(); err != nil {
		done(err)
		return
	}
	l.job = job
	bus.Request(l.c, topic.DriveLimit, l.limit(holdLife), func(_ bus.Message[topic.Seat], err error) {
		if err != nil {
			l.release()
			err = fmt.Errorf("the car cannot be held still: %w", err)
		}
		done(err)
	}, bus.Timeout(stateLife))
}

func (l *interlock) release() {
	l.job = ""
	_ = topic.DriveLimit.Send(l.c, l.limit(0)) // if this is lost, the hold lapses
}
