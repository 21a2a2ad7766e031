package js

import (
	"time"

	"github.com/dop251/goja"

	"github.com/carctl/carctl/runtime/shared"
)

// defaultLockWait is Vert.x's.
const defaultLockWait = 10 * time.Second

func (v *verticle) sharedAPI(scope shared.Scope) *goja.Object {
	name := func(c goja.FunctionCall) string { return v.text(c.Argument(0), "the name") }
	ttl := func(c goja.FunctionCall) time.Duration {
		return v.duration(v.settings(c.Argument(1), "ttl")["ttl"], "ttl")
	}
	return v.object(members{
		"map": func(c goja.FunctionCall) goja.Value {
			return v.sharedMap(shared.NewMap[any](scope, name(c)).WithTTL(ttl(c)))
		},
		"set": func(c goja.FunctionCall) goja.Value {
			return v.sharedSet(shared.NewSet[any](scope, name(c)).WithTTL(ttl(c)))
		},
		"counter": func(c goja.FunctionCall) goja.Value { return v.counter(shared.NewCounter(scope, name(c))) },
		"lock": func(c goja.FunctionCall) goja.Value {
			wait := defaultLockWait
			if given := v.settings(c.Argument(1), "wait")["wait"]; given != nil {
				wait = v.duration(given, "wait")
			}
			return promiseOf(v, shared.Acquire(scope, name(c), wait), v.lock)
		},
	})
}

func (v *verticle) sharedMap(m shared.Map[any]) goja.Value {
	key := func(c goja.FunctionCall) string { return v.text(c.Argument(0), "the key") }
	value := func(c goja.FunctionCall, i int) any { return v.copyOf(c.Argument(i), "the value") }
	optional := func(o shared.Optional[any]) goja.Value {
		if !o.Found {
			return goja.Undefined()
		}
		return v.toJS(o.Value)
	}
	return v.object(members{
		"get":              func(c goja.FunctionCall) goja.Value { return promiseOf(v, m.Get(key(c)), optional) },
		"put":              func(c goja.FunctionCall) goja.Value { return promiseOf(v, m.Put(key(c), value(c, 1)), nothing) },
		"putIfAbsent":      func(c goja.FunctionCall) goja.Value { return promised(v, m.PutIfAbsent(key(c), value(c, 1))) },
		"replace":          func(c goja.FunctionCall) goja.Value { return promiseOf(v, m.Replace(key(c), value(c, 1)), optional) },
		"remove":           func(c goja.FunctionCall) goja.Value { return promiseOf(v, m.Remove(key(c)), optional) },
		"compareAndRemove": func(c goja.FunctionCall) goja.Value { return promised(v, m.CompareAndRemove(key(c), value(c, 1))) },
		"compareAndSwap": func(c goja.FunctionCall) goja.Value {
			return promised(v, m.CompareAndSwap(key(c), value(c, 1), value(c, 2)))
		},
		"keys":    func(goja.FunctionCall) goja.Value { return promised(v, m.Keys()) },
		"entries": func(goja.FunctionCall) goja.Value { return promised(v, m.Entries()) },
		"size":    func(goja.FunctionCall) goja.Value { return promised(v, m.Size()) },
		"clear":   func(goja.FunctionCall) goja.Value { return promiseOf(v, m.Clear(), nothing) },
	})
}

func (v *verticle) sharedSet(s shared.Set[any]) goja.Value {
	member := func(c goja.FunctionCall) any { return v.copyOf(c.Argument(0), "the member") }
	return v.object(members{
		"add":      func(c goja.FunctionCall) goja.Value { return promised(v, s.Add(member(c))) },
		"remove":   func(c goja.FunctionCall) goja.Value { return promised(v, s.Remove(member(c))) },
		"contains": func(c goja.FunctionCall) goja.Value { return promised(v, s.Contains(member(c))) },
		"members":  func(goja.FunctionCall) goja.Value { return promised(v, s.Members()) },
		"size":     func(goja.FunctionCall) goja.Value { return promised(v, s.Size()) },
		"clear":    func(goja.FunctionCall) goja.Value { return promiseOf(v, s.Clear(), nothing) },
	})
}

func (v *verticle) counter(counter shared.Counter) goja.Value {
	whole := func(c goja.FunctionCall, i int) int64 {
		n := c.Argument(i)
		if !goja.IsNumber(n) || float64(n.ToInteger()) != n.ToFloat() {
			v.throwf("a counter takes whole numbers, and not %v", n)
		}
		return n.ToInteger()
	}
	return v.object(members{
		"get": func(goja.FunctionCall) goja.Value { return promised(v, counter.Get()) },
		"add": func(c goja.FunctionCall) goja.Value { return promised(v, counter.Add(whole(c, 0))) },
		"compareAndSwap": func(c goja.FunctionCall) goja.Value {
			return promised(v, counter.CompareAndSwap(whole(c, 0), whole(c, 1)))
		},
	})
}

func (v *verticle) lock(l *shared.Lock) goja.Value {
	return v.object(members{
		"token": l.Token(),
		"held":  func(goja.FunctionCall) goja.Value { return v.vm.ToValue(l.Held()) },
		"unlock": func(goja.FunctionCall) goja.Value {
			l.Unlock()
			return nil
		},
		"onLost": func(c goja.FunctionCall) goja.Value {
			lost, at := v.callback(c.Argument(0), "the handler"), v.here()
			l.OnLost(func(why error) { v.run(func() { call(lost, nil, v.failure(why, at)) }) })
			return nil
		},
	})
}
