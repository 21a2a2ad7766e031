package js

import (
	"testing"

	"github.com/dop251/goja"
)

func FuzzJSONReadsAsTheInterpreterDoes(f *testing.F) {
	for _, seed := range []string{
		` {"b": [1, -0, 2.5e3, [], {}, [[null], true]], "__proto__": {"a": false}, "b": 1, "2": "é\"\\", "": "\ud83d\ude00\n"} `,
		"\"\xff\"", "12", "[1,]", "", `[1 , "a" ]`,
	} {
		f.Add(seed)
	}
	e := &engine{vm: goja.New()}
	e.builtins = findBuiltins(e.vm)
	parse, _ := goja.AssertFunction(e.vm.Get("JSON").ToObject(e.vm).Get("parse"))
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := e.parseJSON([]byte(text))
		want, err := parse(nil, e.vm.ToValue(text))
		if err != nil {
			return // it also refuses numbers that are out of range
		}
		if !ok || !call(e.builtins.stringify, nil, got).StrictEquals(call(e.builtins.stringify, nil, want)) {
			t.Errorf("got %v and %v, want %v", got, ok, want)
		}
	})
}
