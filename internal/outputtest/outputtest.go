// Package outputtest stands in for the gate, in tests of the servo and the motor.
package outputtest

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// CommandLife is how long an output from [Bench.Send] stays live.
const CommandLife = 250 * time.Millisecond

// Bench is a lockstep runtime with a board in memory.
type Bench struct {
	*runtime.Runtime
	Board  *gpiotest.Board
	Gate   *bus.Endpoint
	Health []topic.Health // all that has been published
	t      *testing.T
}

// New returns a bench that closes with the test.
func New(t *testing.T) *Bench {
	b := &Bench{Runtime: runtime.New(runtime.Options{Lockstep: true}), Board: &gpiotest.Board{}, t: t}
	t.Cleanup(func() { b.Must(b.Close()) })
	b.Gate = b.Bus().Endpoint(bus.EndpointOptions{Name: "gate"})
	b.Must(topic.DriveOut.Claim(b.Gate))
	topic.OutputHealth.Subscribe(b.Gate, func(m bus.Message[topic.Health]) { b.Health = append(b.Health, m.Body) })
	return b
}

// Must ends the test on an error.
func (b *Bench) Must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Start deploys a worker.
func (b *Bench) Start(v runtime.Verticle) error {
	_, err := b.Deploy(runtime.Spec{Name: "output", Worker: true}, runtime.Use(v))
	b.Advance(0)
	return err
}

// Send publishes a live output, and delivers it with no time passing.
func (b *Bench) Send(out topic.Output) {
	out.Deadline = topic.TickAt(b.Now() + CommandLife)
	b.Must(topic.DriveOut.Publish(b.Gate, out))
	b.Advance(0)
}

// Want checks that each write is the latest to its output.
func (b *Bench) Want(writes ...gpio.Write) {
	b.t.Helper()
	for _, want := range writes {
		if got := b.Board.Last(want.Address); got != want {
			b.t.Errorf("at %v the last write is %v, want %v", b.Now(), got, want)
		}
	}
}

// WantFault checks that the latest health mentions text, or with "" that all is well.
func (b *Bench) WantFault(part topic.Part, text string) {
	b.t.Helper()
	got := b.Health[len(b.Health)-1]
	if got.Part != part || !strings.Contains(got.Fault, text) || (text == "") != (got.Fault == "") {
		b.t.Errorf("at %v the health is %+v, want %s: %q", b.Now(), got, part, text)
	}
}

// BlamedKey returns the key of a [gpio.ConfigError], or "" for any other error.
func BlamedKey(err error) string {
	if bad, ok := errors.AsType[*gpio.ConfigError](err); ok {
		return bad.Key
	}
	return ""
}
