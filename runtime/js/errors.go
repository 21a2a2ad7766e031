package js

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dop251/goja"
)

// ErrInterrupted matches the [Error] of a script that ran for too long, or recursed too deep.
var ErrInterrupted = errors.New("the script was interrupted")

var errStopped = errors.New("the script was stopped")

// maxFrames bounds the calls that an [Error] lists.
const maxFrames = 10

// Error is something that went wrong in a script, and where.
type Error struct {
	File string
	Line int // 0 if unknown
	Err  error
	// Stack lists the calls that led there, innermost first, one on each line.
	Stack string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

// Unwrap returns the error without its place.
func (e *Error) Unwrap() error { return e.Err }

// here returns the calls that are under way.
func (e *engine) here() []goja.StackFrame { return e.vm.CaptureCallStack(maxFrames, nil) }

// located places an error at the innermost call that is in a file.
func (e *engine) located(err error, frames []goja.StackFrame) *Error {
	placed := &Error{File: e.Path, Err: err}
	var stack []string
	for _, frame := range frames {
		at := frame.Position()
		if !filepath.IsAbs(at.Filename) {
			continue
		}
		file := e.shorten(at.Filename)
		if placed.Line == 0 {
			placed.File, placed.Line = file, at.Line
		}
		if stack = append(stack, fmt.Sprintf("at %s (%s:%d)", frame.FuncName(), file, at.Line)); len(stack) == maxFrames {
			break
		}
	}
	placed.Stack = strings.Join(stack, "\n")
	return placed
}

// shorten names a file in the way that the script was named.
func (e *engine) shorten(file string) string {
	if file == e.main {
		return e.Path
	}
	if relative, err := filepath.Rel(filepath.Dir(e.main), file); err == nil {
		return filepath.Join(filepath.Dir(e.Path), relative)
	}
	return file
}

// placeOf is the hidden property of an error that Go made, which holds its [Error].
var placeOf = goja.NewSymbol("place")

// describe turns what a script threw into an [Error]. That may run the
// script's own code, and so returns the interrupt if the code does not end.
func (e *engine) describe(thrown goja.Value, frames []goja.StackFrame, prefix string) error {
	var described *Error
	err := e.enter(func() {
		if o, ok := thrown.(*goja.Object); ok {
			if known, ok := hidden[*Error](o, placeOf); ok {
				described = known
				return
			}
		}
		text := e.show(thrown)
		if e.isError(thrown) {
			text = thrown.String()
			if made := e.vm.Try(func() { panic(thrown) }).Stack(); len(made) > 0 {
				frames = made // throwing an Error again tells where it was made
			}
		}
		if described = e.located(errors.New(prefix+text), frames); described.Line == 0 && !e.isError(thrown) {
			described.Err = fmt.Errorf("%w (throw an Error to see its line)", described.Err)
		}
	})
	if _, threw := err.(*goja.Exception); threw { //nolint:errorlint // only the interpreter's own, unwrapped
		return e.located(errors.New(prefix+"a value that cannot be shown"), frames)
	} else if err != nil {
		return err
	}
	return described
}

func (e *engine) isError(v goja.Value) bool {
	o, ok := v.(*goja.Object)
	return ok && o.ClassName() == "Error"
}

// newError makes a script's Error of a Go one, which keeps its place wherever it is thrown.
func (e *engine) newError(kind *goja.Object, placed *Error) *goja.Object {
	o := must(e.vm.New(kind, e.vm.ToValue(placed.Err.Error())))
	_ = o.Set("stack", o.String()+"\n"+placed.Stack) // cannot fail on a new object
	e.hide(o, placeOf, placed)
	return o
}

// throwf throws a TypeError, for a call with the wrong arguments.
func (e *engine) throwf(format string, args ...any) {
	panic(e.vm.NewTypeError("%s", fmt.Sprintf(format, args...)))
}

// secret carries a Go value on a script's object, and shows nothing of it.
type secret struct {
	value any
}

func (secret) Get(string) goja.Value       { return nil }
func (secret) Set(string, goja.Value) bool { return false }
func (secret) Has(string) bool             { return false }
func (secret) Delete(string) bool          { return false }
func (secret) Keys() []string              { return nil }

func (e *engine) hide(o *goja.Object, key *goja.Symbol, value any) {
	_ = o.DefineDataPropertySymbol(key, e.vm.NewDynamicObject(&secret{value: value}), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE) // cannot fail on a new object
}

func hidden[T any](o *goja.Object, key *goja.Symbol) (value T, ok bool) {
	if holder := o.GetSymbol(key); holder != nil {
		if s, isSecret := holder.Export().(*secret); isSecret {
			value, ok = s.value.(T)
		}
	}
	return value, ok
}
