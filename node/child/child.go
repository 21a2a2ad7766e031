// Package child runs any program as a verticle, in a process of its own.
//
// The program speaks the Vert.x TCP bridge protocol on its standard input and
// output, with every address permitted, and its standard error is logged. Four
// more types of envelope tell of its life:
//
//	to it    {"type": "start", "name": "...", "instance": 0, "config": {...}, "readyBy": UNIX_SECONDS}
//	from it  {"type": "ready"}
//	from it  {"type": "error", "message": "...", "fatal": false}
//	to it    {"type": "stop"}
//
// For Python, [Python] supplies a module that does all this.
package child

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/runtime"
)

// MaxMessageBytes bounds one frame from a child.
const MaxMessageBytes = 16 << 20

const (
	// stopGrace is how long a child has to exit by itself.
	stopGrace = 3 * time.Second
	slowStart = 5 * time.Second
)

// Options describe a child process.
type Options struct {
	// Command is the program and its arguments.
	Command []string
	// Dir is its working folder, if that is not this process's.
	Dir string
	// Env adds NAME=VALUE pairs to this process's environment.
	Env []string
	// StartTimeout is how long it may take to say that it is ready. The default is 30 s.
	StartTimeout time.Duration
	// StopGrace is how long it has to exit when told to, before it is killed. The default is 3 s.
	StopGrace time.Duration
	// OnError is told, from any goroutine, of each failed start, crash and error
	// that the child reports. It may be nil.
	OnError func(error)

	preamble []byte // goes to its standard input first
	notFound string // the cure, if the program is missing
}

func (o Options) startTimeout() time.Duration { return cmp.Or(o.StartTimeout, 30*time.Second) }

// ReadyBy is the end of a start that begins now, as a child is told it. A length
// of time would not do, since an interpreter may take seconds to read it.
func ReadyBy(limit time.Duration) float64 { return float64(time.Now().Add(limit).UnixMilli()) / 1000 }

// Spec returns a deployment that waits for the child's start, and restarts it after every crash.
func (o Options) Spec(name string) runtime.Spec {
	return runtime.Spec{
		Name: name, StartTimeout: o.startTimeout() + 2*stopGrace, StopTimeout: o.StopGrace + 3*stopGrace,
		Restart: runtime.Restart{Attempts: runtime.Forever},
	}
}

// New returns a verticle that runs one process for each instance. Deploy it with [Options.Spec].
func New(o Options) runtime.Factory {
	return func() runtime.Verticle { return &verticle{options: o, ended: make(chan struct{})} }
}

type verticle struct {
	options Options
	ended   chan struct{}

	// Set before the start ends.
	process *Process
	stream  *bridge.Stream

	stopping atomic.Bool
}

func (v *verticle) Start(c *runtime.Context) error {
	if c.Lockstep() {
		return errors.New("a child process keeps its own time, so it cannot run in lockstep")
	}
	var config json.RawMessage
	if err := c.Config(&config); err != nil {
		return err
	}
	greeting, err := json.Marshal(map[string]any{
		"type": "start", "name": c.Name(), "instance": c.Instance(), "config": config, "readyBy": ReadyBy(v.options.startTimeout()),
	})
	if err != nil {
		return err
	}
	started := c.Hold()
	go func() {
		defer close(v.ended)
		ready := false
		err := v.run(c, greeting, func() { ready = true; started(nil) })
		if err == nil || c.Lifetime().Err() != nil {
			return
		}
		v.report(err)
		switch {
		case !ready:
			started(err)
		case v.stopping.Load():
			c.Log().Warn("a child process did not stop cleanly", "error", err)
		default:
			c.Fail(err)
		}
	}()
	return nil
}

// run lasts as long as the process, and returns nil only if that stopped when asked.
func (v *verticle) run(c *runtime.Context, greeting []byte, ready func()) error {
	all := []bridge.Permit{{}}
	br, err := bridge.New(c.Bus(), bridge.Options{Inbound: all, Outbound: all, MaxMessageBytes: MaxMessageBytes, MaxQueuedBytes: MaxMessageBytes})
	if err != nil {
		return err
	}
	defer br.Close()
	if v.process, err = Start(v.options, c.Log()); err != nil {
		return err
	}
	defer context.AfterFunc(c.Lifetime(), func() { v.process.Kill(nil) })()

	slow := time.AfterFunc(slowStart, func() { c.Log().Info("still waiting for it to say that it is ready") })
	defer slow.Stop()
	// A second more lets a child that watches the time itself say where it is stuck.
	late := time.AfterFunc(v.options.startTimeout()+time.Second, func() {
		v.process.Kill(fmt.Errorf("it was not ready after %v", v.options.startTimeout()))
	})
	defer late.Stop()

	var lastWords error
	v.stream = br.Stream(c.Name(), v.process)
	v.stream.Extra = func(kind string, envelope []byte) bool {
		var said struct {
			Message string
			Fatal   bool
		}
		switch {
		case kind == "ready":
			slow.Stop()
			late.Stop()
			ready()
		case kind != "error" || json.Unmarshal(envelope, &said) != nil:
			return false
		case said.Fatal:
			lastWords = errors.New(said.Message)
		default:
			c.Log().Error("a child process reports an error", "error", said.Message)
			v.report(errors.New(said.Message))
		}
		return true
	}
	v.stream.Tell(greeting)
	exit := v.process.End(v.stream.Serve())
	if lastWords == nil && v.stopping.Load() && exit.Clean() {
		return nil
	}
	return cmp.Or[error](lastWords, exit)
}

func (v *verticle) report(err error) {
	if v.options.OnError != nil {
		v.options.OnError(err)
	}
}

func (v *verticle) Stop(c *runtime.Context) error {
	v.stopping.Store(true)
	v.stream.Tell([]byte(`{"type":"stop"}`))
	stopped := c.Hold()
	grace := cmp.Or(v.options.StopGrace, stopGrace)
	overdue := time.AfterFunc(grace, func() { v.process.Kill(fmt.Errorf("it was still running %v after being told to stop", grace)) })
	go func() {
		<-v.ended
		overdue.Stop()
		stopped(nil)
	}()
	return nil
}
