package bus_test

import (
	"log/slog"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/carctl/carctl/bus"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newBus(t testing.TB) *bus.Bus {
	b := bus.New(bus.Options{Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(b.Close)
	return b
}

func endpoint(b *bus.Bus) *bus.Endpoint { return b.Endpoint(bus.EndpointOptions{Name: "test"}) }

func collect[T any](e *bus.Endpoint, t bus.Topic[T], options ...bus.ConsumerOption) chan bus.Message[T] {
	got := make(chan bus.Message[T], 1000)
	t.Subscribe(e, func(m bus.Message[T]) { got <- m }, options...)
	return got
}

func next[T any](t testing.TB, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(10 * time.Second):
		t.Fatal("nothing arrived")
	}
	return v
}

// settle waits until everything queued for e so far has been handled.
func settle(t testing.TB, e *bus.Endpoint) {
	t.Helper()
	done := make(chan struct{})
	e.Post(func() { close(done) })
	next(t, done)
}

// stalled returns a worker that handles nothing until release is called.
func stalled(t testing.TB, b *bus.Bus) (e *bus.Endpoint, release func()) {
	e = b.Endpoint(bus.EndpointOptions{Name: "stalled", Placement: bus.Worker})
	entered, gate := make(chan struct{}), make(chan struct{})
	e.Post(func() { close(entered); <-gate })
	next(t, entered)
	return e, func() { close(gate); settle(t, e) }
}

func bodies[T any](got chan bus.Message[T]) []T {
	var all []T
	for len(got) > 0 {
		all = append(all, (<-got).Body)
	}
	return all
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
