package stream_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/carctl/carctl/bus"
	_ "github.com/carctl/carctl/internal/seeded"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/runtimetest"
	"github.com/carctl/carctl/runtime/stream"
)

var (
	numbers   = bus.At[int]("numbers")
	errBroken = errors.New("broken")
)

func collect[T any](rt *runtimetest.Runtime, from stream.Source[T]) (items []T, err error) {
	_, err = stream.Each(rt.Context, from, func(item T) error { items = append(items, item); return nil }).Await()
	return items, err
}

func expect[T any](t *testing.T, rt *runtimetest.Runtime, from stream.Source[T], want string) {
	t.Helper()
	if got := fmt.Sprint(collect(rt, from)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// counter is a source without end.
type counter struct {
	c      *runtime.Context
	read   int
	closed bool
}

func (s *counter) Read() runtime.Future[int] { s.read++; return runtime.Completed(s.c, s.read, nil) }
func (s *counter) Close()                    { s.closed = true }

// sleeping gives n after n seconds.
func sleeping(c *runtime.Context) func(int) runtime.Future[int] {
	return func(n int) runtime.Future[int] {
		return runtime.Map(runtime.Sleep(c, time.Duration(n)*time.Second), func(struct{}) (int, error) { return n, nil })
	}
}

func TestAPipeToAnAddressGoesAtItsReadersPace(t *testing.T) {
	rt := runtimetest.New(t)
	c, from, taken := rt.Context, &counter{c: rt.Context}, 0
	reading := stream.Each(c, stream.Throttle(c, stream.FromAddress(c, numbers), time.Second), func(n int) error {
		if taken++; n != taken || from.read > n+1 {
			t.Errorf("item %d is %d, with %d read", taken, n, from.read)
		}
		if n == 100 {
			return errBroken
		}
		return nil
	})
	reading.OnDone(func(_ struct{}, err error) {
		if !errors.Is(err, errBroken) {
			t.Error(err)
		}
	})
	if _, err := stream.Pipe(c, from, stream.ToAddress(c, numbers)).Await(); err == nil || !from.closed || rt.Now() != 99*time.Second {
		t.Error(err, from.closed, rt.Now())
	}
}

func TestAnAddressTellsItsEndFromAFailure(t *testing.T) {
	for cause, want := range map[error]string{
		nil:       "[1 2 3] <nil>",
		errBroken: "[1 2] stream: test gave up writing to numbers: unexpected EOF",
		io.EOF:    "[1 2] stream: test gave up writing to numbers: unexpected EOF",
	} {
		rt := runtimetest.New(t)
		c := rt.Context
		from, items := stream.FromAddress(c, numbers), stream.Map(stream.Of(c, 1, 2, 3), func(n int) (int, error) {
			if n == 3 {
				return n, cause
			}
			return n, nil
		})
		stream.Pipe(c, items, stream.ToAddress(c, numbers)).OnDone(func(_ struct{}, err error) {
			if (err == nil) != (cause == nil) {
				t.Error(cause, err)
			}
		})
		expect(t, rt, from, want)
	}
}

func TestAnyConsumerThatRepliesIsASink(t *testing.T) {
	rt := runtimetest.New(t)
	c, seen := rt.Context, runtimetest.Record(rt, numbers)
	numbers.Subscribe(c, func(m bus.Message[int]) { m.Reply([]any{nil, "ok", 1}[m.Body]) })
	runtimetest.Await(rt, stream.Pipe(c, stream.Of(c, 0, 1, 2), stream.ToAddress(c, numbers)))
	if got := seen(); !slices.Equal(got, []int{0, 1, 2}) {
		t.Error(got)
	}
}

func TestPublishedMessagesWaitUnderThePolicy(t *testing.T) {
	for policy, want := range map[bus.Policy]string{bus.Mailbox(2): "[0 1] <nil>", bus.KeepLatest(2): "[3 4] <nil>"} {
		rt := runtimetest.New(t)
		from := stream.FromAddress(rt.Context, numbers, policy)
		for n := range 5 {
			if err := numbers.Publish(rt.Context, n); err != nil {
				t.Fatal(err)
			}
			rt.Advance(0)
		}
		stream.ToAddress(rt.Context, numbers).End()
		if expect(t, rt, from, want); rt.Bus().Dropped() != 3 {
			t.Error("dropped", rt.Bus().Dropped())
		}
	}
}

func TestAPanicFailsTheStream(t *testing.T) {
	rt := runtime.New(runtime.Options{Lockstep: true, Log: slog.New(slog.DiscardHandler)})
	defer rt.Close()
	from := new(counter)
	if _, err := rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(c *runtime.Context) error { from.c = c; return nil }))); err != nil {
		t.Fatal(err)
	}
	_, err := stream.Each(from.c, stream.Filter(from.c, from, func(int) bool { panic("oops") }), nil).Await()
	if fmt.Sprint(err) != "panic: oops" || !from.closed {
		t.Error(err, from.closed)
	}
}

func TestCombineLatest(t *testing.T) {
	rt := runtimetest.New(t)
	c := rt.Context
	after := func(seconds ...int) stream.Source[int] {
		return stream.Parallel(c, stream.Of(c, seconds...), 9, sleeping(c))
	}
	join := func(a, b int) (string, error) { return fmt.Sprint(a, "+", b), nil }
	expect(t, rt, stream.CombineLatest(c, after(1, 2, 5), after(3, 4, 6, 7), join), "[2+3 2+4 5+4 5+6 5+7] <nil>")

	endless := &counter{c: c}
	if expect(t, rt, stream.CombineLatest(c, endless, after(), join), "[] <nil>"); !endless.closed {
		t.Error("the other source is still open")
	}
	broken := stream.Map(after(2), func(int) (int, error) { return 0, errBroken })
	expect(t, rt, stream.CombineLatest(c, after(1, 3), broken, join), "[] broken")

	a, b := &counter{c: c}, &counter{c: c}
	runtimetest.Await(rt, stream.CombineLatest(c, a, b, join).Read())
	if rt.Advance(time.Minute); a.read+b.read > 4 {
		t.Error("it read ahead:", a.read, b.read)
	}
}

func TestParallelKeepsOrderAndItsLimit(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		items, limit := rapid.SliceOf(rapid.IntRange(1, 9)).Draw(r, "items"), rapid.IntRange(1, 8).Draw(r, "limit")
		rt := runtimetest.New(t)
		c, running, most := rt.Context, 0, 0
		got, err := collect(rt, stream.Parallel(c, stream.Of(c, items...), limit, func(n int) runtime.Future[int] {
			running++
			most = max(most, running)
			return runtime.Map(sleeping(c)(n), func(n int) (int, error) { running--; return n, nil })
		}))
		if err != nil || !slices.Equal(got, items) || most != min(limit, len(items)) {
			r.Fatal(got, err, most)
		}
	})
}

func TestParallelFailsInOrder(t *testing.T) {
	rt := runtimetest.New(t)
	c := rt.Context
	expect(t, rt, stream.Parallel(c, &counter{c: c}, 5, func(n int) runtime.Future[int] {
		if n >= 3 {
			return runtime.Completed(c, 0, errBroken)
		}
		return sleeping(c)(n)
	}), "[1 2] broken")
}

func BenchmarkMapAndFilter(b *testing.B) {
	for _, size := range []int{100, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			rt, items := runtimetest.New(b), make([]int, size)
			for c := rt.Context; b.Loop(); {
				mapped := stream.Map(stream.Of(c, items...), func(n int) (int, error) { return n + 1, nil })
				runtimetest.Await(rt, stream.Each(c, stream.Filter(c, mapped, func(n int) bool { return n > 0 }), func(int) error { return nil }))
			}
		})
	}
}
