package js

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"
)

// These read a call's arguments, and throw a TypeError that names the wrong one.

func absent(v goja.Value) bool { return v == nil || goja.IsUndefined(v) || goja.IsNull(v) }

func (e *engine) text(v goja.Value, what string) string {
	if absent(v) || !goja.IsString(v) || v.String() == "" {
		e.throwf("%s must be a string that is not empty", what)
	}
	return v.String()
}

func (e *engine) callback(v goja.Value, what string) goja.Callable {
	f, ok := goja.AssertFunction(v)
	if !ok {
		e.throwf("%s must be a function", what)
	}
	return f
}

// number returns 0 for a value that is absent.
func (e *engine) number(v goja.Value, what string) float64 {
	if absent(v) {
		return 0
	}
	if !goja.IsNumber(v) || goja.IsNaN(v) || v.ToFloat() < 0 {
		e.throwf("%s must be a number, and not negative", what)
	}
	return v.ToFloat()
}

func (e *engine) count(v goja.Value, what string) int {
	return int(min(e.number(v, what), math.MaxInt32))
}

func (e *engine) duration(v goja.Value, what string) time.Duration {
	return milliseconds(e.number(v, what))
}

// milliseconds stops at about thirty years, so that Infinity means never.
func milliseconds(ms float64) time.Duration {
	return time.Duration(min(ms, 1e12) * float64(time.Millisecond))
}

// settings are the options that a call was given, without those that are null or undefined.
type settings map[string]goja.Value

func (s settings) flag(name string) bool { return s[name] != nil && s[name].ToBoolean() }

// settings refuses names that it does not know, since a misspelt option would do nothing.
func (e *engine) settings(v goja.Value, known ...string) settings {
	if absent(v) {
		return nil
	}
	o, ok := v.(*goja.Object)
	if !ok || o.ClassName() != "Object" {
		e.throwf("the options must be an object, with any of %s", strings.Join(known, ", "))
	}
	s := settings{}
	for _, name := range o.Keys() {
		if !slices.Contains(known, name) {
			e.throwf("there is no option %q: choose from %s", name, strings.Join(known, ", "))
		}
		if value := o.Get(name); !absent(value) {
			s[name] = value
		}
	}
	return s
}

// headers reads an object whose values are strings, or arrays of them.
func (e *engine) headers(v goja.Value) map[string][]string {
	if absent(v) {
		return nil
	}
	o, ok := v.(*goja.Object)
	if !ok {
		e.throwf("the headers must be an object")
	}
	headers := map[string][]string{}
	for _, name := range o.Keys() {
		if several, ok := o.Get(name).(*goja.Object); ok && several.ClassName() == "Array" {
			for _, i := range several.Keys() {
				headers[name] = append(headers[name], several.Get(i).String())
			}
		} else if value := o.Get(name); !absent(value) {
			headers[name] = []string{value.String()}
		}
	}
	return headers
}

// headerObject gives each name's values as one string, as HTTP joins them.
func (e *engine) headerObject(headers map[string][]string, rename func(string) string) *goja.Object {
	o := e.vm.NewObject()
	for _, name := range sortedKeys(headers) {
		define(o, rename(name), e.vm.ToValue(strings.Join(headers[name], ", ")))
	}
	return o
}

func asIs(name string) string { return name }
