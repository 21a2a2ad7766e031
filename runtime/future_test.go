package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

type intFuture = runtime.Future[int]

var errFirst, errSecond = errors.New("first"), errors.New("second")

func later(c *runtime.Context, ms, value int, err error) intFuture {
	return runtime.Map(runtime.Sleep(c, time.Duration(ms)*time.Millisecond), func(struct{}) (int, error) { return value, err })
}

func shown[T any](f runtime.Future[T]) runtime.Future[string] {
	return runtime.Map(f, func(value T) (string, error) { return fmt.Sprint(value), nil })
}

// failing fails a number of times, and then gives the number of tries.
func failing(c *runtime.Context, times int) func() intFuture {
	tries := 0
	return func() intFuture {
		if tries++; tries <= times {
			return runtime.Completed(c, 0, fmt.Errorf("try %d", tries))
		}
		return runtime.Completed(c, tries, nil)
	}
}

func TestFuturesCompose(t *testing.T) {
	type ctx = *runtime.Context
	type text = runtime.Future[string]
	sum := func(a int, b string) (string, error) { return fmt.Sprint(a, "+", b), nil }
	for want, build := range map[string]func(ctx) text{
		"30ms 2": func(c ctx) text {
			return shown(runtime.Then(later(c, 10, 1, nil), func(n int) intFuture { return later(c, 20, n+1, nil) }))
		},
		"10ms first": func(c ctx) text {
			return runtime.Then(later(c, 10, 0, errFirst), func(int) text { panic("not skipped") })
		},
		"1ms panic: in then": func(c ctx) text { return runtime.Then(later(c, 1, 0, nil), func(int) text { panic("in then") }) },
		"1ms panic: in map": func(c ctx) text {
			return runtime.Map(later(c, 1, 0, nil), func(int) (string, error) { panic("in map") })
		},
		"20ms [1 2]":  func(c ctx) text { return shown(runtime.All(c, later(c, 20, 1, nil), later(c, 10, 2, nil))) },
		"10ms second": func(c ctx) text { return shown(runtime.All(c, later(c, 20, 0, errFirst), later(c, 10, 0, errSecond))) },
		"0s []":       func(c ctx) text { return shown(runtime.All[int](c)) },
		"20ms 2": func(c ctx) text {
			return shown(runtime.Any(c, later(c, 10, 0, errFirst), later(c, 30, 1, nil), later(c, 20, 2, nil)))
		},
		"20ms first\nsecond": func(c ctx) text { return shown(runtime.Any(c, later(c, 20, 0, errFirst), later(c, 10, 0, errSecond))) },

		"0s runtime: Any was given no futures": func(c ctx) text { return shown(runtime.Any[int](c)) },

		"20ms 1+2":   func(c ctx) text { return runtime.Zip(later(c, 20, 1, nil), shown(later(c, 10, 2, nil)), sum) },
		"5ms second": func(c ctx) text { return runtime.Zip(later(c, 20, 1, nil), shown(later(c, 5, 0, errSecond)), sum) },
		"10ms 1":     func(c ctx) text { return shown(runtime.Timeout(later(c, 10, 1, nil), time.Second)) },
		"1s runtime: deadline passed after 1s": func(c ctx) text {
			return shown(runtime.Timeout(later(c, 2000, 1, nil), time.Second))
		},
		"15ms 7": func(c ctx) text {
			return shown(runtime.Recover(later(c, 10, 0, errFirst), func(error) intFuture { return later(c, 5, 7, nil) }))
		},
		"300ms 3":     func(c ctx) text { return shown(runtime.Retry(c, runtime.Retries{}, failing(c, 2))) },
		"300ms try 3": func(c ctx) text { return shown(runtime.Retry(c, runtime.Retries{}, failing(c, 9))) },
		"9s 5": func(c ctx) text {
			policy := runtime.Retries{Attempts: runtime.Forever, Backoff: time.Second, MaxBackoff: 3 * time.Second}
			return shown(runtime.Retry(c, policy, failing(c, 4)))
		},
		"0s try 1": func(c ctx) text {
			return shown(runtime.Retry(c, runtime.Retries{If: func(error) bool { return false }}, failing(c, 9)))
		},
		"0s 4": func(c ctx) text {
			return shown(runtime.Blocking(c, func(context.Context) (int, error) { return 4, nil }))
		},
		"0s 42": func(c ctx) text {
			work.Subscribe(c, func(m bus.Message[int]) { m.Reply(2 * m.Body) })
			return shown(runtime.Ask[int](c, work, 21))
		},
	} {
		t.Run(want, func(t *testing.T) {
			var log trace
			rt := newRuntime(t, runtime.Options{Lockstep: true, Log: slog.New(slog.NewTextHandler(&log, nil))})
			var f text
			deploy(t, rt, runtime.Spec{}, func(c ctx) {
				f = build(c)
				f.OnDone(func(string, error) {})
			})
			got, err := f.Await()
			if err != nil {
				got = err.Error()
			}
			if got = fmt.Sprint(rt.Now(), " ", got); got != want {
				t.Errorf("got %q", got)
			}
			if rt.Advance(time.Minute); strings.Contains(log.String(), "nothing handles") {
				t.Errorf("a handled error was logged: %s", &log)
			}
		})
	}
}

func TestAnUnhandledErrorIsLoggedOnce(t *testing.T) {
	var log trace
	rt := newRuntime(t, runtime.Options{Lockstep: true, Log: slog.New(slog.NewTextHandler(&log, nil))})
	deploy(t, rt, runtime.Spec{Name: "careless"}, func(c *runtime.Context) { shown(runtime.Ask[int](c, work, 1)) })
	rt.Advance(time.Second)
	if got := log.String(); strings.Count(got, "nothing handles") != 1 || !strings.Contains(got, `verticle=careless error="bus: no handlers`) {
		t.Error(got)
	}
}

// The race detector is the witness that callbacks run on the loop: the count has no lock.
func TestPromisesResumeOnTheLoop(t *testing.T) {
	rt := newRuntime(t, runtime.Options{})
	var all runtime.Future[[]int]
	deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
		count, futures := 0, make([]intFuture, 200)
		for i := range futures {
			f, complete := runtime.NewPromise[int](c)
			go func() { complete(1, nil); complete(0, errSecond) }()
			futures[i] = runtime.Map(f, func(n int) (int, error) { count += n; return count, nil })
		}
		all = runtime.All(c, futures...)
	})
	counts, err := all.Await()
	sum := 0
	for _, n := range counts {
		sum += n
	}
	if err != nil || sum != 200*201/2 {
		t.Error(sum, err)
	}
}

func TestAWorkerAwaitsAChainWithoutRunningItsOtherHandlers(t *testing.T) {
	rt := newRuntime(t, runtime.Options{})
	deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
		work.Subscribe(c, func(m bus.Message[int]) { m.Reply(2 * m.Body) })
	})
	var events trace
	deploy(t, rt, runtime.Spec{Worker: true}, func(c *runtime.Context) {
		c.Post(func() { events.add("posted") })
		tries := runtime.Retry(c, runtime.Retries{Backoff: time.Millisecond}, failing(c, 2))
		doubled := runtime.Then(tries, func(n int) intFuture { return runtime.Ask[int](c, work, n) })
		events.add(runtime.Then(doubled, func(n int) intFuture {
			return runtime.Blocking(c, func(context.Context) (int, error) { return n + 1, nil })
		}).Await())
		never, _ := runtime.NewPromise[int](c)
		events.add(runtime.Timeout(never, time.Millisecond).Await())
		events.add(strings.Contains(events.String(), "posted"))
	})
	if got := events.String(); !strings.HasPrefix(got, "7 <nil>; 0 runtime: deadline passed after 1ms; false") {
		t.Error(got)
	}
}

func TestAWorkersRequestsKeepTheirOrder(t *testing.T) {
	rt := newRuntime(t, runtime.Options{})
	deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
		count := 0
		work.Subscribe(c, func(m bus.Message[int]) { m.Reply(m.Body - count); count++ })
	})
	deploy(t, rt, runtime.Spec{Worker: true}, func(c *runtime.Context) {
		futures := make([]intFuture, 100)
		for i := range futures {
			futures[i] = runtime.Ask[int](c, work, i)
		}
		if got, err := runtime.All(c, futures...).Await(); err != nil || fmt.Sprint(got) != fmt.Sprint(make([]int, 100)) {
			t.Error(got, err)
		}
	})
}

func TestUndeployingEndsFuturesAndRunsWhatIsDeferred(t *testing.T) {
	rt := newRuntime(t, runtime.Options{})
	var events trace
	var pending intFuture
	var gone *runtime.Context
	d := deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
		gone = c
		pending, _ = runtime.NewPromise[int](c)
		c.Defer(func() { events.add("older") })
		c.Defer(func() { events.add("withdrawn") })()
		c.Defer(func() { events.add("newer"); panic("survived") })
	})
	if err := d.Undeploy(); err != nil {
		t.Fatal(err)
	}
	gone.Defer(func() { events.add("late") })
	events.add(pending.Await())
	events.expect(t, "newer; older; late; 0 runtime: undeployed")
}

func TestBlockingOnALoopIsRefusedAndNamed(t *testing.T) {
	for _, c := range []struct {
		options runtime.Options
		spec    runtime.Spec
	}{
		{runtime.Options{}, runtime.Spec{Name: "hasty"}},
		{runtime.Options{}, runtime.Spec{Name: "hasty", OwnLoop: true}},
		{runtime.Options{Lockstep: true}, runtime.Spec{Name: "hasty", Worker: true}},
	} {
		rt := newRuntime(t, c.options)
		other := deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) { work.Subscribe(c, func(bus.Message[int]) {}) })
		errs := map[string]error{}
		deploy(t, rt, c.spec, func(c *runtime.Context) {
			_, errs["Call"] = bus.Call[int](t.Context(), c, work, 1)
			_, errs["Await"] = runtime.Completed(c, 1, nil).Await()
			_, errs["Deploy"] = rt.Deploy(runtime.Spec{}, nil)
			errs["Undeploy"] = other.Undeploy()
			errs["Close, deep in the stack"] = nested(200, rt.Close)
		})
		for call, err := range errs {
			if !errors.Is(err, runtime.ErrBlocking) || !strings.Contains(err.Error(), "hasty") || !strings.Contains(err.Error(), "use a future") {
				t.Errorf("%s in %+v: %v", call, c.spec, err)
			}
		}
		if err := other.Undeploy(); err != nil {
			t.Errorf("a refused call had an effect: %v", err)
		}
	}
}

func nested(depth int, f func() error) error {
	if depth == 0 {
		return f()
	}
	return nested(depth-1, f)
}

func BenchmarkAsk(b *testing.B) {
	rt := runtime.New(runtime.Options{})
	defer rt.Close()
	done := make(chan error)
	_, err := rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		work.Subscribe(c, func(m bus.Message[int]) { m.Reply(m.Body + 1) })
		var next func(int, error)
		next = func(n int, err error) {
			if err != nil || n == b.N {
				done <- err
				return
			}
			runtime.Ask[int](c, work, n).OnDone(next)
		}
		next(0, nil)
		return nil
	})))
	if err != nil {
		b.Fatal(err)
	}
	if err := <-done; err != nil {
		b.Fatal(err)
	}
}
