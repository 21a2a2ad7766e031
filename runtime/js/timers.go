package js

import (
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/carctl/carctl/bus"
)

// maxTimers bounds the timers that an instance has set.
const maxTimers = 100_000

type timers struct {
	set    map[int64]*bus.Timer
	lastID int64
}

func (v *verticle) installTimers() {
	v.timers.set = map[int64]*bus.Timer{}
	v.fill(v.vm.GlobalObject(), members{
		"setTimeout":    func(c goja.FunctionCall) goja.Value { return v.setTimer(c, false) },
		"setInterval":   func(c goja.FunctionCall) goja.Value { return v.setTimer(c, true) },
		"clearTimeout":  v.clearTimer,
		"clearInterval": v.clearTimer,
	})
}

func (v *verticle) setTimer(c goja.FunctionCall, repeats bool) goja.Value {
	f := v.callback(c.Argument(0), "a timer's first argument")
	if len(v.timers.set) >= maxTimers {
		v.throwf("%d timers are set already", maxTimers)
	}
	// As in Node, no timer is shorter, so a chain of them lets the lockstep clock move.
	delay := time.Millisecond
	if ms := c.Argument(1).ToFloat(); ms > 1 {
		delay = milliseconds(ms)
	}
	args := slices.Clone(c.Arguments[min(2, len(c.Arguments)):])
	v.timers.lastID++
	id, start := v.timers.lastID, v.context.After
	if repeats {
		start = v.context.Every
	}
	v.timers.set[id] = start(delay, func() {
		if !repeats {
			delete(v.timers.set, id)
		}
		v.run(func() { call(f, nil, args...) })
	})
	return v.vm.ToValue(id)
}

func (v *verticle) clearTimer(c goja.FunctionCall) goja.Value {
	id := c.Argument(0).ToInteger()
	if t := v.timers.set[id]; t != nil {
		t.Stop()
		delete(v.timers.set, id)
	}
	return nil
}
