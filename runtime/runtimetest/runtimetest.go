// Package runtimetest tests verticles on the lockstep clock, where an hour of
// timers takes no time and every run is the same.
//
// Nothing runs except inside the calls that wait, and no handler can block, not
// even a worker's. Sockets need the real clock.
package runtimetest

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// Runtime is a lockstep runtime that ends with its test, and logs to it.
// Whatever is logged as an error, such as a panic or a failed future that
// nothing handles, fails the test.
type Runtime struct {
	*runtime.Runtime
	// Context is the test's own verticle, with which it sends, subscribes and makes futures.
	Context *runtime.Context

	t testing.TB
}

// New starts a runtime.
func New(t testing.TB) *Runtime {
	t.Helper()
	log := slog.New(strict{slog.NewTextHandler(t.Output(), nil), t})
	rt := &Runtime{Runtime: runtime.New(runtime.Options{Lockstep: true, Log: log}), t: t}
	t.Cleanup(func() {
		rt.Advance(0)
		if err := rt.Close(); err != nil {
			t.Error(err)
		}
	})
	rt.Start("test", runtime.Func(func(c *runtime.Context) error {
		rt.Context = c
		return nil
	}))
	return rt
}

// Start deploys one instance of a verticle, and ends the test if that fails.
func (rt *Runtime) Start(name string, v runtime.Verticle) *runtime.Deployment {
	rt.t.Helper()
	d, err := rt.Deploy(runtime.Spec{Name: name}, runtime.Use(v))
	if err != nil {
		rt.t.Fatal(err)
	}
	return d
}

// Await runs the clock until f has its value. It ends the test if f fails, or
// takes longer than an hour on that clock. To see an error, use [runtime.Future.Await].
func Await[T any](rt *Runtime, f runtime.Future[T]) T {
	rt.t.Helper()
	value, err := runtime.Timeout(f, time.Hour).Await()
	if err != nil {
		rt.t.Fatal(err)
	}
	return value
}

// Record notes a topic's bodies from now on, without being a consumer. The
// function that it returns runs what is queued, and gives them all.
func Record[T any](rt *Runtime, topic bus.Topic[T]) (bodies func() []T) {
	var seen []T
	topic.Tap(rt.Context, func(m bus.Message[T]) { seen = append(seen, m.Body) }, bus.Mailbox(1<<30))
	return func() []T {
		rt.Advance(0)
		return seen
	}
}

// strict fails a test when an error is logged.
type strict struct {
	slog.Handler
	t testing.TB
}

func (s strict) Handle(ctx context.Context, r slog.Record) error {
	if r.Level >= slog.LevelError {
		s.t.Fail()
	}
	return s.Handler.Handle(ctx, r)
}

func (s strict) WithAttrs(attrs []slog.Attr) slog.Handler {
	return strict{s.Handler.WithAttrs(attrs), s.t}
}
func (s strict) WithGroup(name string) slog.Handler { return strict{s.Handler.WithGroup(name), s.t} }
