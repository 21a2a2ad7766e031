package runtime_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// The race detector is the judge of the unguarded counter.
func TestHandlersNeverOverlap(t *testing.T) {
	const senders, each = 4, 200
	for _, spec := range []runtime.Spec{{}, {OwnLoop: true}, {Worker: true}} {
		rt := newRuntime(t, runtime.Options{})
		count, done := 0, make(chan struct{})
		deploy(t, rt, spec, func(c *runtime.Context) {
			bump := func() {
				if count++; count == 3*senders*each {
					close(done)
				}
			}
			work.Subscribe(c, func(bus.Message[int]) {
				bump()
				c.After(0, bump)
				runtime.Blocking(c, func(context.Context) (int, error) { return 0, nil }).OnDone(func(int, error) { bump() })
			})
		})
		var wg sync.WaitGroup
		for range senders {
			wg.Go(func() {
				for e, i := outsider(rt), 0; i < each; i++ {
					_ = work.Send(e, i)
				}
			})
		}
		wg.Wait()
		<-done
	}
}

func TestABlockedWorkerDelaysNoLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rt, tr := newRuntime(t, runtime.Options{Loops: 1}), new(trace)
		deploy(t, rt, runtime.Spec{Worker: true}, func(c *runtime.Context) {
			c.Post(func() { time.Sleep(5 * time.Second); tr.add("worker", c.Now()) })
		})
		deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) { c.After(time.Second, func() { tr.add("loop", c.Now()) }) })
		time.Sleep(10 * time.Second)
		tr.expect(t, "loop 1s; worker 5s")
	})
}

func TestBlockingWorkIsOrderedOnlyOnRequest(t *testing.T) {
	type runner func(*runtime.Context, func(context.Context) (int, error), func(int, error))
	for want, run := range map[string]runner{
		"3 3s; 1 4s; 2 6s": runtime.RunBlocking[int],
		"1 1s; 2 2s; 3 3s": func(c *runtime.Context, work func(context.Context) (int, error), done func(int, error)) {
			runtime.Blocking(c, work).OnDone(done)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			rt, tr := newRuntime(t, runtime.Options{}), new(trace)
			deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
				for _, n := range []int{3, 1, 2} {
					run(c, func(context.Context) (int, error) { time.Sleep(time.Duration(n) * time.Second); return n, nil },
						func(n int, _ error) { tr.add(n, c.Now()) })
				}
			})
			time.Sleep(time.Minute)
			tr.expect(t, want)
		})
	}
}

func TestBlockingWorkReportsAPanicAndIsCancelledByUndeploy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rt, tr := newRuntime(t, runtime.Options{}), new(trace)
		d := deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
			report := func(_ int, err error) { tr.add(err) }
			runtime.RunBlocking(c, func(context.Context) (int, error) { panic("boom") }, report)
			untilCancelled := func(ctx context.Context) (int, error) { <-ctx.Done(); tr.add("cancelled"); return 0, nil }
			runtime.RunBlocking(c, untilCancelled, report)
			runtime.RunBlocking(c, untilCancelled, report)
		})
		synctest.Wait()
		_ = d.Undeploy()
		synctest.Wait()
		tr.expect(t, "panic: boom; cancelled")
	})
}

func TestAPeriodicTimerDoesNotBurstAfterAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rt, tr := newRuntime(t, runtime.Options{}), new(trace)
		deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
			c.Every(100*time.Millisecond, func() { tr.add(c.Now()) })
			c.After(250*time.Millisecond, func() { time.Sleep(time.Second) })
		})
		time.Sleep(1500 * time.Millisecond)
		tr.expect(t, "100ms; 200ms; 1.25s; 1.35s; 1.45s")
	})
}

func TestTimersStopAndReset(t *testing.T) {
	rt, tr := newRuntime(t, runtime.Options{Lockstep: true}), new(trace)
	deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
		var stopped, moved, periodic *bus.Timer
		c.After(time.Second, func() { stopped.Stop(); moved.Reset(time.Second) })
		stopped = c.After(time.Second, func() { tr.add("stopped, though already due") })
		moved = c.After(time.Second, func() { tr.add("moved", c.Now()) })
		periodic = c.Every(3*time.Second, func() { tr.add("periodic", c.Now()); periodic.Stop() })
	})
	rt.Advance(time.Minute)
	tr.expect(t, "moved 2s; periodic 3s")
}

func hogTheLoop() { time.Sleep(10 * time.Second) }

func TestABlockedLoopIsNamedOnceWithItsStack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := new(trace)
		rt := newRuntime(t, runtime.Options{Log: slog.New(slog.NewTextHandler(log, nil))})
		deploy(t, rt, runtime.Spec{Name: "patient", Worker: true}, func(c *runtime.Context) { c.Post(hogTheLoop) })
		deploy(t, rt, runtime.Spec{Name: "hog"}, func(c *runtime.Context) { c.Post(hogTheLoop) })
		time.Sleep(time.Minute)
		got := log.String()
		if strings.Count(got, "blocking its loop") != 1 || !strings.Contains(got, "verticle=hog") || !strings.Contains(got, "hogTheLoop") {
			t.Errorf("log: %s", got)
		}
	})
}

func lockstepTrace(t *testing.T, seed uint64, loops int) string {
	rt, tr := newRuntime(t, runtime.Options{Lockstep: true, Seed: seed, Loops: loops}), new(trace)
	chatter := func(c *runtime.Context) {
		work.Subscribe(c, func(m bus.Message[int]) {
			tr.add(c.Now(), c.Name(), c.Instance(), m.Origin().ID, m.Body)
			runtime.Blocking(c, func(context.Context) (int, error) { return m.Body % 7, nil }).OnDone(func(n int, _ error) {
				if n > 0 {
					m.Reply(n)
				}
			})
		})
		c.Every(time.Duration(1+c.Rand().IntN(9))*time.Millisecond, func() {
			bus.Request(c, work, c.Rand().IntN(1000), func(m bus.Message[int], err error) { tr.add(c.Now(), m.Body, err) }, bus.Timeout(9*time.Millisecond))
		})
	}
	deploy(t, rt, runtime.Spec{Name: "loop", Instances: 3}, chatter)
	deploy(t, rt, runtime.Spec{Name: "worker", Instances: 2, Worker: true, ComputeDelay: time.Millisecond}, chatter)
	rt.Advance(time.Second)
	return tr.String()
}

func TestOneSeedGivesOneTrace(t *testing.T) {
	first := lockstepTrace(t, 1, 1)
	if len(first) < 10_000 {
		t.Fatalf("the trace is too short to prove anything: %s", first)
	}
	for loops := 1; loops <= 4; loops++ {
		if lockstepTrace(t, 1, loops) != first {
			t.Errorf("the trace differs with %d loops", loops)
		}
	}
	if lockstepTrace(t, 2, 1) == first {
		t.Error("another seed gave the same trace")
	}
}

func TestLockstepChargesAComputeDelay(t *testing.T) {
	rt := newRuntime(t, runtime.Options{Lockstep: true})
	deploy(t, rt, runtime.Spec{ComputeDelay: 30 * time.Millisecond}, func(c *runtime.Context) {
		work.Subscribe(c, func(m bus.Message[int]) { m.Reply(0) })
	})
	start := rt.Now()
	if _, err := bus.Call[int](t.Context(), outsider(rt), work, 0); err != nil || rt.Now()-start != 30*time.Millisecond {
		t.Errorf("%v after %v", err, rt.Now()-start)
	}
}

func TestAnInterceptorCanDelayMessagesInOrder(t *testing.T) {
	rt, tr := newRuntime(t, runtime.Options{Lockstep: true}), new(trace)
	rt.Bus().InterceptOutbound(func(d *bus.Delivery) error { d.Delay = time.Second; return nil })
	deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
		work.Subscribe(c, func(m bus.Message[int]) { tr.add(c.Now(), m.Origin().Name, m.Body) })
	})
	sender := outsider(rt)
	_, _ = work.Send(sender, 1), work.Publish(sender, 2)
	rt.Advance(time.Minute)
	tr.expect(t, "1s test 1; 1s test 2")
}
