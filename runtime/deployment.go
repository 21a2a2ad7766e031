package runtime

import (
	"cmp"
	"container/list"
	"errors"
	"fmt"
	"time"

	"github.com/carctl/carctl/bus"
)

// Deployment is a verticle's running instances.
type Deployment struct {
	runtime *Runtime
	spec    Spec
	factory Factory
	done    chan struct{}

	// Owned by the supervisor.
	slots   []*slot
	leave   func() // removes it from its family
	ending  ending
	failure error
}

// slot is the place of one instance, through its restarts.
type slot struct {
	instance *instance
	attempts int
	pause    *bus.Timer
}

// Name returns [Spec.Name].
func (d *Deployment) Name() string { return d.spec.Name }

// Done is closed when the deployment has ended.
func (d *Deployment) Done() <-chan struct{} { return d.done }

// Err returns the failure that ended the deployment, and nil while it runs or if it was undeployed.
func (d *Deployment) Err() error {
	select {
	case <-d.done:
		return d.failure
	default:
		return nil
	}
}

// Undeploy ends the children, newest first, then stops each instance and
// releases its consumers and timers, even if its stop fails or overruns. It
// blocks; a verticle uses [Context.Undeploy].
func (d *Deployment) Undeploy() error { return d.runtime.wait(d.undeploy) }

func (d *Deployment) start(done func(error)) {
	remaining, reported := max(d.spec.Instances, 1), false
	for index := range remaining {
		s := new(slot)
		d.slots = append(d.slots, s)
		s.instance = startInstance(d, index, func(err error) {
			switch remaining--; {
			case reported:
			case err != nil:
				reported = true
				err = fmt.Errorf("start %s: %w", d.spec.Name, err)
				d.failure = err
				d.undeploy(func(error) { done(err) })
			case remaining == 0:
				reported = true
				done(nil)
			}
		})
	}
}

func (d *Deployment) undeploy(done func(error)) {
	if !d.ending.join(done) {
		return
	}
	remaining, errs := len(d.slots), error(nil)
	for _, s := range d.slots {
		if s.pause != nil {
			s.pause.Stop()
		}
		s.instance.stop(func(err error) {
			if err != nil {
				errs = errors.Join(errs, fmt.Errorf("stop %s: %w", d.spec.Name, err))
			}
			if remaining--; remaining == 0 {
				d.leave()
				close(d.done)
				d.ending.finish(errs)
			}
		})
	}
}

// restart replaces an instance that failed after running for uptime, or gives up.
func (d *Deployment) restart(index int, uptime time.Duration, cause error) {
	s, policy, log := d.slots[index], d.spec.Restart, d.runtime.log.With("verticle", d.spec.Name, "error", cause)
	longest := cmp.Or(policy.MaxBackoff, defaultMaxBackoff)
	if uptime >= longest {
		s.attempts = 0
	}
	switch {
	case d.ending.begun:
		return
	case policy.Attempts != Forever && s.attempts >= policy.Attempts:
		log.Error("a verticle failed, and is undeployed")
		d.failure = fmt.Errorf("%s failed: %w", d.spec.Name, cause)
		d.undeploy(func(error) {})
		return
	}
	pause := backoff(policy.Backoff, policy.MaxBackoff, s.attempts)
	s.attempts++
	log.Warn("a verticle failed, and will be restarted", "in", pause)
	s.instance.stop(func(error) {
		if d.ending.begun {
			return
		}
		s.pause = d.runtime.supervisor.After(pause, func() {
			s.instance = startInstance(d, index, func(err error) {
				if err != nil {
					d.restart(index, 0, err)
				}
			})
		})
	})
}

// ending lets any number of callers ask for something to end, and wait for it.
type ending struct {
	begun, over bool
	err         error
	waiters     []func(error)
}

// join calls done when the ending is over, and reports whether the caller must begin it.
func (e *ending) join(done func(error)) (first bool) {
	if e.over {
		done(e.err)
		return false
	}
	e.waiters = append(e.waiters, done)
	first, e.begun = !e.begun, true
	return first
}

func (e *ending) finish(err error) {
	e.over, e.err = true, err
	for _, done := range e.waiters {
		done(err)
	}
	e.waiters = nil
}

// family is the deployments of one parent, oldest first.
type family struct {
	members list.List
	closed  bool
}

func (f *family) deploy(r *Runtime, spec Spec, factory Factory, done func(*Deployment, error)) {
	if f.closed {
		done(nil, ErrUndeployed)
		return
	}
	spec.Name = cmp.Or(spec.Name, "verticle")
	d := &Deployment{runtime: r, spec: spec, factory: factory, done: make(chan struct{})}
	member := f.members.PushBack(d)
	d.leave = func() { f.members.Remove(member) }
	d.start(func(err error) {
		if err != nil {
			done(nil, err)
		} else {
			done(d, nil)
		}
	})
}

// undeploy ends the members one by one, newest first, since those may depend on the older.
func (f *family) undeploy(done func(error)) {
	f.closed = true
	var errs error
	var next func(error)
	next = func(err error) {
		errs = errors.Join(errs, err)
		if last := f.members.Back(); last != nil {
			last.Value.(*Deployment).undeploy(next)
		} else {
			done(errs)
		}
	}
	next(nil)
}
