package js

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"

	"github.com/dop251/goja"
)

// Module is a script whose exports Go calls directly. It has require and
// console, but no bus and no timers. One goroutine at a time may use it.
type Module struct {
	engine  *engine
	exports *goja.Object
}

// Load runs a script's top level. Its console writes to log, or to the default
// logger if that is nil, and the seed decides Math.random.
func Load(o Options, log *slog.Logger, seed uint64) (*Module, error) {
	e, err := newEngine(o, cmp.Or(log, slog.Default()), true)
	if err != nil {
		return nil, err
	}
	e.vm.SetRandSource(rand.New(rand.NewPCG(seed, 0)).Float64)
	e.registry.RegisterNativeModule(moduleName, func(*goja.Runtime, *goja.Object) {
		e.throwf("require(%q) is for verticles: this script is only called, and has no bus", moduleName)
	})
	m := &Module{engine: e}
	if err := e.turn(func() { m.exports = e.loadMain() }); err != nil {
		e.close()
		return nil, err
	}
	return m, nil
}

func (e *engine) loadMain() *goja.Object {
	if exports, ok := e.require(e.main).(*goja.Object); ok {
		return exports
	}
	return e.vm.NewObject()
}

// Has reports whether the script exports a function of that name.
func (m *Module) Has(name string) (found bool) {
	err := m.engine.turn(func() { _, found = goja.AssertFunction(m.exports.Get(name)) })
	return found && err == nil
}

// Get decodes an exported value into result, as encoding/json would. If there is none, result is left as it is.
func (m *Module) Get(name string, result any) error {
	return m.decode("exports."+name, result, func() goja.Value { return m.exports.Get(name) })
}

// Call calls an exported function with copies of args, and decodes what it
// returns into result, unless either is nil. After an error that matches
// [ErrInterrupted], every call fails.
func (m *Module) Call(name string, result any, args ...any) error {
	e := m.engine
	return m.decode("what "+name+" returns", result, func() goja.Value {
		values := make([]goja.Value, len(args))
		for i, arg := range args {
			values[i] = e.toJS(arg)
		}
		return call(e.callback(m.exports.Get(name), "exports."+name), m.exports, values...)
	})
}

func (m *Module) decode(what string, result any, produce func() goja.Value) error {
	e := m.engine
	var value goja.Value
	if err := e.turn(func() { value = produce() }); err != nil || result == nil || absent(value) {
		return err
	}
	var plain any
	err := e.turn(func() {
		// An async function that waits for nothing outside has ended with its turn.
		if p, ok := asPromise(value); ok && p.State() == goja.PromiseStateFulfilled {
			value = p.Result()
		}
		plain = e.copyOf(value, what)
	})
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(plain) // a copy holds nothing that JSON lacks
	if err := json.Unmarshal(encoded, result); err != nil {
		return e.located(fmt.Errorf("%s: %w", what, err), nil)
	}
	return nil
}

// Close releases the script, and interrupts a call that is under way. It is safe from any goroutine.
func (m *Module) Close() { m.engine.close() }
