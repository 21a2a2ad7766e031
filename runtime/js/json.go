package js

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// parseJSON is JSON.parse, several times as fast as the interpreter's own.
// It reports false for text that is not JSON, or is nested too deep for encoding/json.
func (e *engine) parseJSON(text []byte) (goja.Value, bool) {
	if !json.Valid(text) {
		return nil, false
	}
	r := jsonReader{vm: e.vm, rest: text}
	return r.value(), true
}

// jsonReader reads text that is known to be valid.
type jsonReader struct {
	vm    *goja.Runtime
	rest  []byte
	items []any // of the arrays that are open
}

// next skips to the next value or closing bracket, and returns its first byte.
func (r *jsonReader) next() byte {
	for c := r.rest[0]; c <= ' ' || c == ',' || c == ':'; c = r.rest[0] {
		r.rest = r.rest[1:]
	}
	return r.rest[0]
}

func (r *jsonReader) take(n int) (taken []byte) {
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *jsonReader) value() goja.Value {
	switch r.next() {
	case '{':
		o := r.vm.NewObject()
		for r.take(1); r.next() != '}'; {
			name := r.text()
			define(o, name, r.value())
		}
		r.take(1)
		return o
	case '[':
		first := len(r.items)
		for r.take(1); r.next() != ']'; {
			item := r.value()
			r.items = append(r.items, item)
		}
		r.take(1)
		array := r.vm.NewArray(r.items[first:]...)
		r.items = r.items[:first]
		return array
	case '"':
		return r.vm.ToValue(r.text())
	case 'n':
		r.take(len("null"))
		return goja.Null()
	case 't':
		r.take(len("true"))
		return r.vm.ToValue(true)
	case 'f':
		r.take(len("false"))
		return r.vm.ToValue(false)
	}
	end := 1
	for end < len(r.rest) && r.rest[end] > ' ' && r.rest[end] != ',' && r.rest[end] != ']' && r.rest[end] != '}' {
		end++
	}
	number, _ := strconv.ParseFloat(string(r.take(end)), 64) // out of range gives Infinity, as in JavaScript
	return r.vm.ToValue(number)
}

func (r *jsonReader) text() string {
	end := 1 + bytes.IndexByte(r.rest[1:], '"')
	if plain := r.rest[1:end]; bytes.IndexByte(plain, '\\') < 0 && utf8.Valid(plain) {
		r.take(end + 1)
		return string(plain)
	}
	for end = 1; r.rest[end] != '"'; end++ {
		if r.rest[end] == '\\' {
			end++
		}
	}
	var escaped string
	_ = json.Unmarshal(r.take(end+1), &escaped) // it is valid
	return escaped
}
