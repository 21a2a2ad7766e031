package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	starting     = "the guard is starting"
	startLimit   = 5 * time.Second
	restartPause = 250 * time.Millisecond
	// A guard is blamed only for beats that it was really sent, not for a stall of this process.
	minUnanswered = 3
)

// Verticle keeps a guard process running, and reports its health to the gate.
// Deploy it as a worker, before the motor, whose guard it is.
type Verticle struct {
	// Command starts a process that calls [Watch] with its last argument, which is added here.
	Command []string
	Sysfs   string
	Motor   gpio.Stop
	// CopyTo, if set, is a file in memory in which to keep the stop for [StopFromFile].
	CopyTo string

	c       *runtime.Context
	plan    []byte
	current atomic.Pointer[process]
	fault   string // what happened to the last process
	answers int64
	since   time.Duration // of the current process's last progress, or the last one's end
}

// Start launches the guard.
func (v *Verticle) Start(c *runtime.Context) error {
	v.c, v.fault = c, starting
	if err := v.keep(v.Motor); err != nil {
		return err
	}
	c.Every(topic.Period, v.check)
	return v.launch()
}

// keep makes a stop the one for new processes, and for the stop hook.
func (v *Verticle) keep(stop gpio.Stop) (err error) {
	if v.plan, err = json.Marshal(plan{v.Sysfs, stop}); err != nil {
		return err
	}
	if v.CopyTo != "" {
		if err := maybe.WriteFile(v.CopyTo, v.plan, 0o600); err != nil {
			return fmt.Errorf("guard: keep a copy of the motor's stop: %w", err)
		}
	}
	return nil
}

// Replan gives the guard another stop, and blocks until its process has
// acknowledged it. Call it from another goroutine, while no motor runs.
func (v *Verticle) Replan(stop gpio.Stop) error {
	sent := make(chan error, 1)
	posted := v.c.Post(func() {
		err := v.keep(stop)
		if p := v.current.Load(); p != nil {
			v.fault, v.since = starting, v.c.Now()
			p.sendPlan(v.plan)
		}
		sent <- err
	})
	if !posted {
		return runtime.ErrUndeployed
	}
	for limit := time.After(startLimit); ; {
		select {
		case err := <-sent:
			if sent = nil; err != nil {
				return err
			}
		case <-time.After(time.Millisecond):
			if p := v.current.Load(); sent == nil && p != nil && p.planned() {
				return nil
			}
		case <-limit:
			return errors.New("the guard process has not acknowledged the motor's new stop")
		}
	}
}

func (v *Verticle) launch() error {
	p, err := launch(v.Command, v.plan, func() { v.c.Post(v.check) })
	v.answers, v.since = 0, v.c.Now()
	if err != nil {
		return fmt.Errorf("the guard process cannot start: %w", err)
	}
	v.current.Store(p)
	return nil
}

func (v *Verticle) check() {
	p, now := v.current.Load(), v.c.Now()
	if p == nil {
		if now-v.since >= restartPause {
			if err := v.launch(); err != nil {
				v.fault = err.Error()
			}
		}
		v.report(v.fault)
		return
	}
	if answers := p.answered.Load(); answers != v.answers {
		v.answers, v.since = answers, now
	}
	switch quiet := now - v.since; {
	case p.hasEnded():
		v.replace(p, "the guard process ended, and is being restarted")
	case !p.planned() && quiet >= startLimit,
		p.unanswered.Load() >= minUnanswered && quiet >= Silence-topic.Period:
		v.replace(p, "the guard process froze, and is being restarted")
	case p.watching.Load():
		v.report("")
	default:
		v.report(v.fault)
	}
}

func (v *Verticle) replace(p *process, fault string) {
	v.fault, v.since = fault, v.c.Now()
	v.report(fault)
	v.current.Store(nil)
	p.kill()
}

func (v *Verticle) report(fault string) {
	// The gate takes silence for a fault too, so a report that is lost is safe.
	_ = topic.OutputHealth.Publish(v.c, topic.Health{Part: topic.Guard, Fault: fault})
}

// Beat tells the guard that the motor's output has just been written.
func (v *Verticle) Beat() { v.current.Load().say(sayBeat) }

// Failing tells the guard that this process is alive, but cannot write the output.
func (v *Verticle) Failing() { v.current.Load().say(sayFailing) }

// Rest tells the guard that the motor has stopped in good order, so that no beat is due.
func (v *Verticle) Rest() { v.current.Load().say(sayRest) }

// Stop sends the guard home. It writes the stop once more as it goes.
func (v *Verticle) Stop(*runtime.Context) error {
	if p := v.current.Swap(nil); p != nil {
		p.quit()
	}
	return nil
}
