package js

import (
	"cmp"
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja"
)

// maxDepth bounds the nesting of a body, which also ends a cycle.
const maxDepth = 200

// toJS gives a script its own copy of a body, in the shape that JSON would give
// it, except that bytes are a Uint8Array.
func (e *engine) toJS(body any) goja.Value { return e.anyToJS(body, 0) }

func (e *engine) anyToJS(body any, depth int) goja.Value {
	switch b := body.(type) {
	case nil:
		return goja.Null()
	case bool, string, float64, int:
		return e.vm.ToValue(b)
	case json.RawMessage:
		if len(b) == 0 {
			return goja.Null()
		}
		value, ok := e.parseJSON(b)
		if !ok {
			e.throwf("the body is not JSON")
		}
		return value
	case []byte:
		return e.newBytes(slices.Clone(b))
	case []float32:
		return e.arrayOf(len(b), func(i int) goja.Value { return e.vm.ToValue(float64(b[i])) })
	case []any:
		e.checkDepth(depth)
		return e.arrayOf(len(b), func(i int) goja.Value { return e.anyToJS(b[i], depth+1) })
	case map[string]any:
		e.checkDepth(depth)
		o := e.vm.NewObject()
		for _, name := range sortedKeys(b) {
			define(o, name, e.anyToJS(b[name], depth+1))
		}
		return o
	}
	return e.valueToJS(reflect.ValueOf(body), depth)
}

func (e *engine) valueToJS(v reflect.Value, depth int) goja.Value {
	e.checkDepth(depth)
	shape := shapeOf(v.Type())
	switch kind := v.Kind(); {
	case shape.needsJSON:
		encoded, err := json.Marshal(v.Interface())
		if err != nil {
			e.throwf("the body cannot be given to a script: %v", err)
		}
		return e.toJS(json.RawMessage(encoded))
	case kind == reflect.Bool:
		return e.vm.ToValue(v.Bool())
	case kind == reflect.String:
		return e.vm.ToValue(v.String())
	case v.CanFloat():
		return e.vm.ToValue(v.Float())
	case v.CanInt():
		return e.vm.ToValue(v.Int())
	case v.CanUint():
		return e.vm.ToValue(v.Uint())
	case kind == reflect.Struct:
		o := e.vm.NewObject()
		for _, f := range shape.fields {
			if value := v.Field(f.index); !f.omits(value) {
				define(o, f.name, e.anyToJS(value.Interface(), depth+1))
			}
		}
		return o
	case kind == reflect.Slice || kind == reflect.Array:
		return e.arrayOf(v.Len(), func(i int) goja.Value { return e.anyToJS(v.Index(i).Interface(), depth+1) })
	case v.IsNil():
		return goja.Null()
	case kind == reflect.Map:
		plain := make(map[string]any, v.Len())
		for key, value := range v.Seq2() {
			plain[key.String()] = value.Interface()
		}
		return e.anyToJS(plain, depth)
	default:
		return e.anyToJS(v.Elem().Interface(), depth+1)
	}
}

func (e *engine) checkDepth(depth int) {
	if depth > maxDepth {
		e.throwf("the body contains itself, or is nested more than %d deep", maxDepth)
	}
}

// newBytes hands b over to the script.
func (e *engine) newBytes(b []byte) goja.Value {
	return must(e.vm.New(e.builtins.bytes, e.vm.ToValue(e.vm.NewArrayBuffer(b))))
}

func (e *engine) arrayOf(n int, item func(int) goja.Value) goja.Value {
	items := make([]any, n)
	for i := range items {
		items[i] = item(i)
	}
	return e.vm.NewArray(items...)
}

func sortedKeys[M ~map[string]V, V any](m M) []string {
	keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	return keys
}

// shape says how a Go type becomes a script's value.
type shape struct {
	// needsJSON marks a type with rules of its own, which only encoding/json knows.
	needsJSON bool
	fields    []field
}

type field struct {
	name                string
	index               int
	omitEmpty, omitZero bool
}

func (f field) omits(v reflect.Value) bool {
	switch kind := v.Kind(); {
	case f.omitZero && v.IsZero():
		return true
	case !f.omitEmpty || kind == reflect.Struct:
		return false
	case kind == reflect.Slice || kind == reflect.Map || kind == reflect.Array:
		return v.Len() == 0
	default:
		return v.IsZero()
	}
}

var shapes sync.Map // reflect.Type to *shape

func shapeOf(t reflect.Type) *shape {
	known, ok := shapes.Load(t)
	if !ok {
		known, _ = shapes.LoadOrStore(t, newShape(t))
	}
	return known.(*shape)
}

func newShape(t reflect.Type) *shape {
	s := &shape{needsJSON: t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())}
	switch t.Kind() {
	case reflect.Map:
		s.needsJSON = s.needsJSON || t.Key().Kind() != reflect.String
	case reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		s.needsJSON = true
	case reflect.String:
		s.needsJSON = s.needsJSON || t == reflect.TypeFor[json.Number]()
	case reflect.Struct:
		for f := range t.Fields() {
			tag := strings.Split(f.Tag.Get("json"), ",")
			s.needsJSON = s.needsJSON || f.Anonymous || slices.Contains(tag[1:], "string")
			if f.IsExported() && f.Tag.Get("json") != "-" {
				s.fields = append(s.fields, field{cmp.Or(tag[0], f.Name), f.Index[0], slices.Contains(tag[1:], "omitempty"), slices.Contains(tag[1:], "omitzero")})
			}
		}
	}
	return s
}
