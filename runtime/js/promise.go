package js

import (
	"github.com/dop251/goja"

	"github.com/carctl/carctl/runtime"
)

func asPromise(v goja.Value) (*goja.Promise, bool) {
	if o, ok := v.(*goja.Object); ok && o.ExportType() == promiseType {
		return o.Export().(*goja.Promise), true
	}
	return nil, false
}

// promise returns a promise, and the function that settles it in a turn of its
// own, on the loop. A failure is placed at the call that made the promise.
func (v *verticle) promise() (promise goja.Value, settle func(result func() goja.Value, err error)) {
	p, resolve, reject := v.vm.NewPromise()
	made := v.vm.CaptureCallStack(3, nil)
	return v.vm.ToValue(p), func(result func() goja.Value, err error) {
		v.run(func() {
			value := goja.Undefined()
			if err != nil {
				must(0, reject(v.failure(err, made)))
			} else if thrown := v.vm.Try(func() {
				if result != nil {
					value = result()
				}
			}); thrown != nil {
				must(0, reject(thrown.Value()))
			} else {
				must(0, resolve(value))
			}
		})
	}
}

// await calls a script's function within a turn, and then done: at once, or
// when the promise that it returns has settled. If the script is interrupted
// first, or stopped, done is not called.
func (v *verticle) await(f func() goja.Value, done func(goja.Value, error)) {
	var result goja.Value
	if thrown := v.vm.Try(func() { result = f() }); thrown != nil {
		done(nil, v.describeInTurn(thrown.Value(), thrown.Stack()))
		return
	}
	if _, ok := asPromise(result); !ok {
		done(result, nil)
		return
	}
	call(v.builtins.then, result,
		v.framed(func(value goja.Value) { done(value, nil) }),
		v.framed(func(reason goja.Value) { done(nil, v.describeInTurn(reason, nil)) }))
}

func (v *verticle) describeInTurn(thrown goja.Value, frames []goja.StackFrame) *Error {
	err := v.describe(thrown, frames, "")
	described, ok := err.(*Error) //nolint:errorlint // anything else is an interrupt, and passes on
	if !ok {
		panic(err)
	}
	return described
}

// promiseOf makes a future a promise of its converted value.
func promiseOf[T any](v *verticle, f runtime.Future[T], convert func(T) goja.Value) goja.Value {
	promise, settle := v.promise()
	f.OnDone(func(value T, err error) { settle(func() goja.Value { return convert(value) }, err) })
	return promise
}

// promised makes a future a promise of a copy of its value.
func promised[T any](v *verticle, f runtime.Future[T]) goja.Value {
	return promiseOf(v, f, func(value T) goja.Value { return v.toJS(value) })
}

func nothing(struct{}) goja.Value { return goja.Undefined() }
