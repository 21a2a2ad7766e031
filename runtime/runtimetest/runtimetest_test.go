package runtimetest_test

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/runtimetest"
)

var set, rang = bus.At[time.Duration]("alarm.set"), bus.At[time.Duration]("alarm.rang")

func alarm(c *runtime.Context) error {
	set.Subscribe(c, func(m bus.Message[time.Duration]) {
		c.After(m.Body, func() { _ = rang.Publish(c, c.Now()) })
		m.Reply("set")
	})
	return nil
}

func TestAlarm(t *testing.T) {
	rt := runtimetest.New(t)
	rt.Start("alarm", runtime.Func(alarm))
	rings := runtimetest.Record(rt, rang)

	if got := runtimetest.Await(rt, runtime.Ask[string](rt.Context, set, 8*time.Hour)); got != "set" {
		t.Error(got)
	}
	rt.Advance(24 * time.Hour)
	if got := rings(); !slices.Equal(got, []time.Duration{8 * time.Hour}) {
		t.Error(got)
	}
}

// witness notes a failure in place of its test.
type witness struct {
	testing.TB
	failed bool
}

func (w *witness) Fail()             { w.failed = true }
func (w *witness) Fatal(...any)      { w.failed = true }
func (w *witness) Output() io.Writer { return io.Discard }

func TestWhatFailsATest(t *testing.T) {
	for name, mishap := range map[string]func(*runtimetest.Runtime){
		"a panic":            func(rt *runtimetest.Runtime) { rt.Context.Post(func() { panic("oops") }) },
		"an unhandled error": func(rt *runtimetest.Runtime) { runtime.Ask[string](rt.Context, set, 0) },
		"a failed start": func(rt *runtimetest.Runtime) {
			rt.Start("broken", runtime.Func(func(*runtime.Context) error { return errors.New("no") }))
		},
		"a future that never completes": func(rt *runtimetest.Runtime) {
			rt.Context.Every(time.Second, func() {})
			never, _ := runtime.NewPromise[int](rt.Context)
			runtimetest.Await(rt, never)
		},
	} {
		w := new(witness)
		t.Run(name, func(t *testing.T) {
			w.TB = t
			mishap(runtimetest.New(w))
		})
		if !w.failed {
			t.Error(name, "went unnoticed")
		}
	}
}
