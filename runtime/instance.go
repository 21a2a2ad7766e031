package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/loop"
)

// instance is one life of one verticle. The supervisor owns all but the verticle itself.
type instance struct {
	deployment *Deployment
	index      int
	context    *Context
	cancel     context.CancelFunc
	verticle   Verticle
	children   family

	starting  *phase // nil once the start has ended
	started   bool
	startedAt time.Duration
	ending    ending
}

func startInstance(d *Deployment, index int, done func(error)) *instance {
	r, spec := d.runtime, d.spec
	in := &instance{deployment: d, index: index}
	c := &Context{instance: in, runtime: r, log: r.log.With("verticle", spec.Name)}
	in.context = c
	c.lifetime, in.cancel = context.WithCancel(context.Background())
	options := bus.EndpointOptions{Name: spec.Name, Kind: bus.Verticle, ComputeDelay: spec.ComputeDelay}
	if spec.Worker {
		options.Placement = bus.Worker
		if !c.Lockstep() {
			c.backlog = &backlog{added: make(chan struct{}, 1)}
		}
	} else if spec.OwnLoop {
		options.Placement = bus.OwnLoop
	}
	if spec.Restart.Attempts != 0 {
		options.OnPanic = c.Fail
	}
	c.endpoint = r.bus.Endpoint(options)

	in.starting = in.runPhase(spec.StartTimeout, false, func() error {
		if c.backlog != nil {
			c.backlog.goroutine.Store(new(loop.Goroutine()))
		}
		in.verticle = d.factory()
		return in.verticle.Start(c)
	}, func(err error) {
		in.starting, in.started, in.startedAt = nil, err == nil, r.Now()
		if in.ending.begun {
			in.release()
			err = cmp.Or(err, ErrUndeployed)
		}
		done(err)
	})
	return in
}

func (in *instance) failed(err error) {
	switch d := in.deployment; {
	case in.starting != nil:
		in.starting.end(err)
	case !in.ending.begun:
		d.restart(in.index, d.runtime.Now()-in.startedAt, err)
	}
}

// stop lets a start that is under way end first, so that a verticle which
// started is always stopped.
func (in *instance) stop(done func(error)) {
	if in.ending.join(done) && in.starting == nil {
		in.release()
	}
}

func (in *instance) release() {
	in.children.undeploy(func(childErr error) {
		finish := func(err error) {
			in.context.endpoint.Close()
			in.cancel()
			in.context.deferred.run(in.context)
			in.ending.finish(errors.Join(childErr, err))
		}
		if !in.started {
			finish(nil)
			return
		}
		in.runPhase(in.deployment.spec.StopTimeout, true, func() error {
			if stopper, ok := in.verticle.(Stopper); ok {
				return stopper.Stop(in.context)
			}
			return nil
		}, finish)
	})
}

// phase is a start or a stop. It ends at its first error, its deadline, or its last hold.
type phase struct {
	supervisor *bus.Endpoint
	closes     *bus.Endpoint // for a stop
	holds      atomic.Int32
	deadline   *bus.Timer
	done       func(error) // nil once ended
}

// runPhase runs step on the verticle's loop, and done on the supervisor.
func (in *instance) runPhase(limit time.Duration, last bool, step func() error, done func(error)) *phase {
	c := in.context
	limit = cmp.Or(limit, defaultDeadline)
	p := &phase{supervisor: c.runtime.supervisor, done: done}
	if last {
		p.closes = c.endpoint
	}
	p.deadline = p.supervisor.After(limit, func() { p.end(fmt.Errorf("%w after %v", ErrDeadline, limit)) })
	finish := p.hold()
	c.Post(func() {
		c.phase = p
		finish(c.guarded(step))
	})
	return p
}

func (p *phase) hold() (finish func(error)) {
	p.holds.Add(1)
	var once sync.Once
	return func(err error) {
		once.Do(func() {
			// A failure keeps its hold, so that no success can overtake it.
			if err == nil && p.holds.Add(-1) > 0 {
				return
			}
			if p.closes != nil {
				p.closes.Close() // here and now, so that no handler runs after Stop
			}
			p.supervisor.Post(func() { p.end(err) })
		})
	}
}

func (p *phase) end(err error) {
	if done := p.done; done != nil {
		p.done = nil
		p.deadline.Stop()
		done(err)
	}
}

// guarded turns a panic into an error.
func (c *Context) guarded(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			c.log.Error("a verticle panicked", "panic", r, "stack", string(debug.Stack()))
			err = &loop.Panic{Value: r}
		}
	}()
	return f()
}
