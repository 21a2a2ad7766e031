package js

import (
	"cmp"

	"github.com/dop251/goja"
)

// call calls a script's function within a turn, and lets what it throws pass on.
func call(f goja.Callable, this goja.Value, args ...goja.Value) goja.Value {
	return must(f(this, args...))
}

// must throws an error that came from the interpreter back into it.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// function is a Go function that scripts can call. It may return nil for undefined.
type function = func(goja.FunctionCall) goja.Value

// members are the properties of an object that scripts are given.
type members map[string]any

func (e *engine) object(m members) *goja.Object {
	o := e.vm.NewObject()
	e.fill(o, m)
	return o
}

func (e *engine) fill(o *goja.Object, m members) {
	for _, name := range sortedKeys(m) {
		value := m[name]
		if f, ok := value.(function); ok {
			value = func(c goja.FunctionCall) goja.Value { return cmp.Or(f(c), goja.Undefined()) }
		}
		define(o, name, e.vm.ToValue(value))
	}
}

// define adds a property as a literal would, so that a name such as __proto__ is only a name.
func define(o *goja.Object, name string, value goja.Value) {
	_ = o.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE) // cannot fail on a new object
}

// builtins are taken before the script runs, since it may replace them.
type builtins struct {
	stringify, then, frame, jsonForPeople goja.Callable
	bytes, error, syntaxError             *goja.Object
}

var frameProgram = goja.MustCompile("carctl", "(f) => (value) => { f(value) }", true)

// compiled returns the function that a program consists of.
func compiled(vm *goja.Runtime, p *goja.Program) goja.Callable {
	f, _ := goja.AssertFunction(must(vm.RunProgram(p)))
	return f
}

func findBuiltins(vm *goja.Runtime) builtins {
	global := func(name string) *goja.Object { return vm.Get(name).ToObject(vm) }
	method := func(o *goja.Object, name string) goja.Callable {
		f, _ := goja.AssertFunction(o.Get(name))
		return f
	}
	return builtins{
		frame:         compiled(vm, frameProgram),
		jsonForPeople: compiled(vm, jsonForPeople),
		stringify:     method(global("JSON"), "stringify"),
		then:          method(global("Promise").Get("prototype").ToObject(vm), "then"),
		bytes:         global("Uint8Array"),
		error:         global("Error"),
		syntaxError:   global("SyntaxError"),
	}
}
