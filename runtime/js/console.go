package js

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja_nodejs/util"
)

func (e *engine) installConsole() {
	at := func(level slog.Level) function {
		return func(c goja.FunctionCall) goja.Value {
			if line := e.format(c.Arguments); level == slog.LevelInfo && e.Stdout != nil {
				fmt.Fprintln(e.Stdout, line)
			} else {
				e.log.Log(context.Background(), level, line)
			}
			return nil
		}
	}
	e.fill(e.vm.GlobalObject(), members{"console": e.object(members{
		"debug": at(slog.LevelDebug), "log": at(slog.LevelInfo), "info": at(slog.LevelInfo),
		"warn": at(slog.LevelWarn), "error": at(slog.LevelError),
	})})
}

// format joins a console call's arguments, of which the first may hold %s, %d and %j.
func (e *engine) format(args []goja.Value) string {
	words, values := make([]string, len(args)), make([]goja.Value, len(args))
	for i, arg := range args {
		words[i] = e.show(arg)
		values[i] = e.vm.ToValue(words[i])
	}
	if len(args) < 2 || !goja.IsString(args[0]) || !strings.Contains(strings.TrimSuffix(words[0], "%"), "%") {
		return strings.Join(words, " ")
	}
	var line bytes.Buffer
	util.New(e.vm).Format(&line, strings.ReplaceAll(words[0], "%j", "%s"), values[1:]...)
	return line.String()
}

// jsonForPeople also shows what JSON would make {} or null, or refuse.
var jsonForPeople = goja.MustCompile("carctl", `(value) => JSON.stringify(value, (_, v) =>
	v instanceof Map || v instanceof Set || ArrayBuffer.isView(v) ? Array.from(v)
	: v instanceof Error || v instanceof RegExp || v instanceof Promise || typeof v === "bigint" || typeof v === "number" && !isFinite(v) ? String(v)
	: v)`, true)

// show writes a value for a person: an Error with its place, and other objects as JSON.
func (e *engine) show(v goja.Value) string {
	o, isObject := v.(*goja.Object)
	switch {
	case !isObject:
	case e.isError(o):
		if placed, known := hidden[*Error](o, placeOf); known {
			return placed.Error()
		}
		return e.located(errors.New(o.String()), e.vm.Try(func() { panic(o) }).Stack()).Error()
	default:
		// A cycle throws, and a function gives undefined.
		var text goja.Value
		if e.vm.Try(func() { text = call(e.builtins.jsonForPeople, nil, o) }) == nil && goja.IsString(text) {
			return text.String()
		}
	}
	return v.String()
}
