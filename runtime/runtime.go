// Package runtime runs verticles: parts of a program that talk over a
// [bus.Bus], and whose handlers never overlap, so that they need no locks.
//
// A verticle stays on one of the event loops, of which there is one for each
// core, and must not block it. A worker verticle has a goroutine of its own and
// may. On the lockstep clock one goroutine runs them all in a fixed order, as
// fast as it can, and one seed gives one trace.
package runtime

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	goruntime "runtime"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/loop"
)

// Errors of deployments.
var (
	ErrDeadline   = errors.New("runtime: deadline passed")
	ErrUndeployed = errors.New("runtime: undeployed")
)

// ErrBlocking is the outcome of a call that waits, such as [Future.Await],
// [bus.Call] or [Runtime.Deploy], when it is made on an event loop.
var ErrBlocking = loop.ErrBlocking

// Options configure a [Runtime]. The zero value is ready to use.
type Options struct {
	// Loops is the number of shared event loops. The default is one for each core.
	Loops int
	// Lockstep replaces the real clock. Nothing then runs except inside
	// [Runtime.Advance] and the calls that wait, such as [Runtime.Deploy].
	Lockstep bool
	// Seed decides every [Context.Rand]. On the real clock, 0 picks one at random.
	Seed uint64
	// BlockingPool bounds the functions that [RunBlocking] runs at once. The default is 20.
	BlockingPool int
	// BlockedAfter is how long a verticle may hold its loop before a warning
	// names it and shows its stack. The default is 2 s.
	BlockedAfter time.Duration
	// WorkerBlockedAfter is the same for workers. The default is a minute.
	WorkerBlockedAfter time.Duration
	// Log defaults to [slog.Default].
	Log *slog.Logger
	// OnDrop is [bus.Options.OnDrop].
	OnDrop func(address string)
}

// Runtime is a bus, its loops, and the verticles deployed on them.
type Runtime struct {
	bus       *bus.Bus
	scheduler *loop.Scheduler
	log       *slog.Logger
	seed      uint64
	pool      chan struct{}

	// supervisor runs every step of every deployment's life, so their state needs
	// no locks and their deadlines hold even when a verticle blocks its loop.
	supervisor *bus.Endpoint
	roots      family
	closing    sync.Once
	closeErr   error
}

// New starts a runtime.
func New(o Options) *Runtime {
	r := &Runtime{
		log:  cmp.Or(o.Log, slog.Default()),
		seed: o.Seed,
		pool: make(chan struct{}, cmp.Or(o.BlockingPool, 20)),
	}
	if o.Lockstep {
		r.scheduler = loop.NewLockstep()
	} else {
		r.scheduler = loop.NewReal(cmp.Or(o.Loops, goruntime.GOMAXPROCS(0)))
		r.seed = cmp.Or(o.Seed, rand.Uint64())
	}
	r.bus = bus.New(bus.Options{Log: r.log, OnDrop: o.OnDrop, Scheduler: r.scheduler})
	r.supervisor = r.bus.Endpoint(bus.EndpointOptions{Name: "supervisor", Placement: bus.OwnLoop})
	go r.scheduler.Watch(cmp.Or(o.BlockedAfter, 2*time.Second), cmp.Or(o.WorkerBlockedAfter, time.Minute), func(s loop.Stall) {
		r.log.Warn("a verticle is blocking its loop", "verticle", s.Strand, "for", s.For.Round(time.Millisecond), "stack", s.Stack)
	})
	return r
}

// Bus returns the runtime's event bus.
func (r *Runtime) Bus() *bus.Bus { return r.bus }

// Now returns the time on the runtime's monotonic clock, which starts at zero.
func (r *Runtime) Now() time.Duration { return r.scheduler.Now() }

// Advance runs d of lockstep time. With 0 it runs what is queued. It panics on
// the real clock, and when called from a handler.
func (r *Runtime) Advance(d time.Duration) {
	if !r.scheduler.Lockstep() {
		panic("runtime: Advance needs the lockstep clock")
	}
	if err := r.scheduler.Advance(d); err != nil {
		panic(err)
	}
}

// Deploy starts a verticle and waits for it. If any instance fails to start,
// all that the deployment made is released. A verticle uses [Context.Deploy].
func (r *Runtime) Deploy(spec Spec, factory Factory) (*Deployment, error) {
	var d *Deployment
	err := r.wait(func(done func(error)) {
		r.roots.deploy(r, spec, factory, func(started *Deployment, err error) {
			d = started
			done(err)
		})
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

// wait runs a step on the supervisor, and blocks until the step calls done.
func (r *Runtime) wait(step func(done func(error))) error {
	if err := r.scheduler.MayBlock(); err != nil {
		return err
	}
	finished := make(chan struct{})
	var result error
	posted := r.supervisor.Post(func() {
		step(func(err error) {
			result = err
			close(finished)
		})
	})
	if !posted {
		return ErrUndeployed
	}
	if err := r.scheduler.Wait(context.Background(), finished); err != nil {
		return err
	}
	return result
}

// Close undeploys everything, newest first, ends the loops, and returns the
// errors of the verticles' stops.
func (r *Runtime) Close() error {
	if err := r.scheduler.MayBlock(); err != nil {
		return err
	}
	r.closing.Do(func() {
		r.closeErr = r.wait(r.roots.undeploy)
		r.supervisor.Close()
		r.bus.Close()
	})
	return r.closeErr
}
