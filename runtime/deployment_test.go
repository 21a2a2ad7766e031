package runtime_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

var errBroken = errors.New("broken")

func TestInstancesShareSendsAndEachGetACopyOfTheConfig(t *testing.T) {
	rt, tr := newRuntime(t, runtime.Options{Lockstep: true}), new(trace)
	deploy(t, rt, runtime.Spec{Instances: 2, Config: map[string]any{"gain": 3}}, func(c *runtime.Context) {
		config := struct{ Gain, Offset int }{Offset: 1}
		if err := c.Config(&config); err != nil {
			t.Error(err)
		}
		work.Subscribe(c, func(m bus.Message[int]) { tr.add(c.Instance(), m.Body*config.Gain+config.Offset) })
	})
	for i := range 3 {
		_ = work.Send(outsider(rt), i)
		rt.Advance(0)
	}
	tr.expect(t, "0 1; 1 4; 0 7")
}

func TestUndeployEndsChildrenFirstAndReleasesEverything(t *testing.T) {
	rt, tr := newRuntime(t, runtime.Options{Lockstep: true}), new(trace)
	var contexts []*runtime.Context
	busy := func(c *runtime.Context) error {
		contexts = append(contexts, c)
		work.Subscribe(c, func(bus.Message[int]) { tr.add("message") })
		c.Every(time.Second, func() { tr.add("tick") })
		return nil
	}
	d, err := rt.Deploy(runtime.Spec{Name: "parent"}, runtime.Use(scripted{tr, func(c *runtime.Context) error {
		c.Deploy(runtime.Spec{Name: "elder"}, runtime.Use(scripted{tr, busy, nil}), nil)
		c.Deploy(runtime.Spec{Name: "younger"}, runtime.Use(scripted{tr, busy, nil}), nil)
		return busy(c)
	}, func(*runtime.Context) error { return errBroken }}))
	if err != nil {
		t.Fatal(err)
	}
	tr.add("deployed")
	if err := d.Undeploy(); !errors.Is(err, errBroken) {
		t.Errorf("undeploy: %v", err)
	}
	if err := work.Send(outsider(rt), 1); !errors.Is(err, bus.ErrNoHandlers) {
		t.Errorf("send: %v", err)
	}
	rt.Advance(time.Minute)
	tr.expect(t, "start parent0; start elder0; start younger0; deployed; stop younger0; stop elder0; stop parent0")
	for _, c := range contexts {
		if c.Lifetime().Err() == nil {
			t.Errorf("%s lives on", c.Name())
		}
	}
}

func TestAFailedStartRollsBack(t *testing.T) {
	fail := runtime.Use(runtime.Func(func(*runtime.Context) error { return errBroken }))
	for name, breakIt := range map[string]func(*runtime.Context) error{
		"error": func(*runtime.Context) error { return errBroken },
		"panic": func(*runtime.Context) error { panic(errBroken) },
		"child": func(c *runtime.Context) error { c.Deploy(runtime.Spec{}, fail, nil); return nil },
		"later": func(c *runtime.Context) error {
			finish := c.Hold()
			c.After(time.Second, func() { finish(errBroken) })
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			rt, tr := newRuntime(t, runtime.Options{Lockstep: true}), new(trace)
			_, err := rt.Deploy(runtime.Spec{Name: "v", Instances: 2}, runtime.Use(scripted{tr, func(c *runtime.Context) error {
				work.Subscribe(c, func(bus.Message[int]) {})
				if c.Instance() == 0 {
					return nil
				}
				c.Deploy(runtime.Spec{Name: "child"}, runtime.Use(scripted{trace: tr}), nil)
				return breakIt(c)
			}, nil}))
			if err == nil || !strings.Contains(err.Error(), "broken") {
				t.Errorf("deploy: %v", err)
			}
			got := tr.String()
			if !strings.Contains(got, "stop v0") || !strings.Contains(got, "stop child0") || strings.Contains(got, "stop v1") || len(rt.Bus().Stats()) != 0 {
				t.Errorf("trace %s, addresses %v", got, rt.Bus().Stats())
			}
		})
	}
}

func TestStartAndStopHaveDeadlinesEvenOnABlockedLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rt := newRuntime(t, runtime.Options{})
		unblock := make(chan struct{})
		defer close(unblock)
		listen := func(c *runtime.Context) error { work.Subscribe(c, func(bus.Message[int]) {}); return nil }
		hang := func(c *runtime.Context) error { _ = listen(c); <-unblock; return nil }
		spec := runtime.Spec{OwnLoop: true, StartTimeout: time.Second, StopTimeout: 2 * time.Second}

		if _, err := rt.Deploy(spec, runtime.Use(runtime.Func(hang))); !errors.Is(err, runtime.ErrDeadline) || rt.Now() != time.Second {
			t.Errorf("start: %v at %v", err, rt.Now())
		}
		d, err := rt.Deploy(spec, runtime.Use(scripted{new(trace), listen, hang}))
		if err != nil {
			t.Fatal(err)
		}
		if err := d.Undeploy(); !errors.Is(err, runtime.ErrDeadline) || rt.Now() != 3*time.Second {
			t.Errorf("stop: %v at %v", err, rt.Now())
		}
		if left := rt.Bus().Stats(); len(left) != 0 {
			t.Errorf("left behind: %v", left)
		}
	})
}

func TestRestartsBackOffAndThenGiveUp(t *testing.T) {
	rt, tr := newRuntime(t, runtime.Options{Lockstep: true}), new(trace)
	policy := runtime.Restart{Attempts: 4, Backoff: time.Second, MaxBackoff: 5 * time.Second}
	d := deploy(t, rt, runtime.Spec{Restart: policy}, func(c *runtime.Context) {
		tr.add(c.Now())
		c.After(0, func() { panic("again") })
	})
	rt.Advance(time.Hour)
	tr.expect(t, "0s; 1s; 3s; 7s; 12s")
	if err := d.Err(); err == nil || !strings.Contains(err.Error(), "again") {
		t.Errorf("ended with %v", err)
	}
}

func TestALongRunEarnsRestartsBackAndUndeployCancelsOne(t *testing.T) {
	rt, tr := newRuntime(t, runtime.Options{Lockstep: true}), new(trace)
	d := deploy(t, rt, runtime.Spec{Restart: runtime.Restart{Attempts: 1, Backoff: time.Second, MaxBackoff: 5 * time.Second}}, func(c *runtime.Context) {
		tr.add(c.Now())
		c.After(9*time.Second, func() { c.Fail(errBroken) })
	})
	rt.Advance(29500 * time.Millisecond)
	if err := errors.Join(d.Undeploy(), d.Err()); err != nil {
		t.Error(err)
	}
	rt.Advance(time.Hour)
	tr.expect(t, "0s; 10s; 20s")
}

func TestWithoutAPolicyAPanicTakesNothingDown(t *testing.T) {
	rt, tr := newRuntime(t, runtime.Options{Lockstep: true}), new(trace)
	deploy(t, rt, runtime.Spec{}, func(c *runtime.Context) {
		work.Subscribe(c, func(m bus.Message[int]) { tr.add(10 / m.Body) })
		c.Every(time.Second, func() { tr.add("tick"); panic("tock") })
	})
	for _, n := range []int{1, 0, 2} {
		_ = work.Send(outsider(rt), n)
	}
	rt.Advance(2 * time.Second)
	tr.expect(t, "10; 5; tick; tick")
}

func TestCloseStopsTheNewestFirstAndRefusesMore(t *testing.T) {
	rt, tr := newRuntime(t, runtime.Options{}), new(trace)
	for _, name := range []string{"a", "b"} {
		if _, err := rt.Deploy(runtime.Spec{Name: name, Worker: true}, runtime.Use(scripted{trace: tr})); err != nil {
			t.Fatal(err)
		}
	}
	if err := rt.Close(); err != nil {
		t.Error(err)
	}
	if _, err := rt.Deploy(runtime.Spec{}, runtime.Use(scripted{trace: tr})); !errors.Is(err, runtime.ErrUndeployed) {
		t.Errorf("deploy after close: %v", err)
	}
	tr.expect(t, "start a0; start b0; stop b0; stop a0")
}
