package car

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// assembly puts a build's verticles up, and takes them down for the next. The
// guard stays through all of them. Its methods block, and are for one goroutine at a time.
type assembly struct {
	rt      *runtime.Runtime
	options Options
	current atomic.Pointer[body] // for the server's goroutines

	build       build
	outputs     *gpio.Patient
	unreachable error // the first output that is not open
	guarded     bool
	deployed    []*runtime.Deployment
}

func (a *assembly) problem() error { return cmp.Or(a.build.problem, a.unreachable) }

// start raises the first build. A real car whose features refuse their settings still comes up, to say so.
func (a *assembly) start(b build) error {
	if err := a.claim(b); err != nil {
		return err
	}
	err := a.raise(b)
	if err == nil || b.problem != nil || !a.options.Board.Physical() {
		return err
	}
	return a.swap(b.failed(err))
}

func (b build) failed(err error) build {
	return build{config: Config{Name: b.config.Name, Hosts: b.config.Hosts}, problem: fmt.Errorf("the car cannot start with its settings: %w", err)}
}

// claim opens a build's outputs, and writes nothing. It fails only where waiting would not help.
func (a *assembly) claim(b build) error {
	a.outputs = gpio.NewPatient(a.options.Board, b.wires())
	failures := a.outputs.Open()
	a.unreachable = cmp.Or(failures...)
	for _, err := range failures {
		noPWM := errors.Is(err, gpio.ErrNoPWM)
		if errors.Is(err, gpio.ErrBusy) || noPWM && !a.options.Unattended || b.draft || !a.options.Board.Physical() {
			return err
		}
	}
	return nil
}

// retry tries again to open the outputs that are out of reach.
func (a *assembly) retry() { a.unreachable = cmp.Or(a.outputs.Open()...) }

func (a *assembly) raise(b build) error {
	a.build = b
	whole, err := b.body(a.options, a.outputs)
	if err != nil {
		return err
	}
	if err := a.brief(b.stop()); err != nil {
		return err
	}
	a.current.Store(whole)
	for _, p := range whole.parts {
		d, err := a.rt.Deploy(p.spec, runtime.Use(p.verticle))
		if err != nil {
			return err
		}
		a.deployed = append(a.deployed, d)
	}
	return nil
}

// brief tells the guard how to stop the motor. The first time it does not wait
// for the answer, so that the page is up at once; the gate waits for it instead.
func (a *assembly) brief(stop gpio.Stop) (err error) {
	switch watcher := a.options.Guard; {
	case watcher == nil:
	case a.guarded:
		err = watcher.Replan(stop)
	default:
		watcher.Motor = stop
		_, err = a.rt.Deploy(runtime.Spec{Name: "guard", Worker: true}, runtime.Use(watcher))
		a.guarded = err == nil
	}
	return err
}

// lower leaves the outputs stopped and released. It goes on past a failure,
// since a chip that does not answer may be the very reason for the change.
func (a *assembly) lower() (failures error) {
	for _, d := range slices.Backward(a.deployed) {
		failures = errors.Join(failures, d.Undeploy())
	}
	a.deployed = nil
	if board, ok := a.options.Board.(io.Closer); ok && a.options.Board.Physical() {
		failures = errors.Join(failures, board.Close())
	}
	return failures
}

// swap may leave half a build up when it fails.
func (a *assembly) swap(b build) error {
	if err := a.lower(); err != nil && a.unreachable == nil {
		slog.Warn("the car's old parts did not stop cleanly", "error", err)
	}
	b.rebuilt = true
	if err := a.claim(b); err != nil {
		return err
	}
	return a.raise(b)
}

// replace disarms the car and rebuilds it. If that fails, the car is as it was, or else says why not.
func (a *assembly) replace(by bus.Party, b build) error {
	// The hold ends with the gate that takes it.
	hold := topic.Limit{Name: "settings", Reason: "the car's settings are being changed", Seconds: topic.MaxLimitLife.Seconds(), Disarm: true}
	if _, err := bus.Call[topic.Seat](context.Background(), by, topic.DriveLimit, hold, bus.Timeout(time.Second)); err != nil {
		return fmt.Errorf("the car cannot be held still: %w", err)
	}
	old := a.build
	err := a.swap(b)
	if err != nil {
		if lost := a.swap(old); lost != nil {
			return errors.Join(err, a.swap(old.failed(lost)))
		}
	}
	return err
}
