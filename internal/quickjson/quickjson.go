// Package quickjson decodes as [encoding/json] does, in one pass.
//
// It reads only the usual case. For an error, a null, a name in another case or
// anything else that takes judgement, it gives up, and the standard library
// starts again. A fuzz test holds the two to the same results.
package quickjson

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// Decode returns what [json.Unmarshal] makes of text, which is not kept.
func Decode[T any](text []byte) (T, error) {
	d := decoderOf[T]()
	w := d.workspaces.Get().(*workspace[T])
	var err error
	if w.text = text; d.read == nil || !d.read(&w.scanner, reflect.ValueOf(&w.value).Elem()) || !w.atEnd() {
		*w = workspace[T]{}
		err = json.Unmarshal(text, &w.value)
	}
	value := w.value
	*w = workspace[T]{}
	d.workspaces.Put(w)
	return value, err
}

// workspace holds what reflection would otherwise move to the heap for each text.
type workspace[T any] struct {
	scanner
	value T
}

// A reader stores the next value, or reports that it gives up.
type reader func(*scanner, reflect.Value) bool

type decoder struct {
	read       reader
	workspaces sync.Pool
}

var decoders sync.Map // reflect.Type to *decoder

func decoderOf[T any]() *decoder {
	t := reflect.TypeFor[T]()
	known, ok := decoders.Load(t)
	if !ok {
		known, _ = decoders.LoadOrStore(t, &decoder{plan(t, 0), sync.Pool{New: func() any { return new(workspace[T]) }}})
	}
	return known.(*decoder)
}

// maxTypeDepth ends the plan of a type that holds itself.
const maxTypeDepth = 5

// plan returns nil for a type that is left to the standard library.
func plan(t reflect.Type, depth int) reader {
	switch pointer, zero := reflect.PointerTo(t), reflect.Zero(t); {
	case t == reflect.TypeFor[json.RawMessage]():
		return readRaw
	case depth > maxTypeDepth, t == reflect.TypeFor[json.Number](),
		pointer.Implements(reflect.TypeFor[json.Unmarshaler]()), pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return nil
	case t.Kind() == reflect.String:
		return readString
	case t.Kind() == reflect.Bool:
		return readBool
	case zero.CanFloat():
		return readFloat
	case zero.CanInt():
		return readInt
	case t.Kind() == reflect.Slice:
		return planSlice(plan(t.Elem(), depth+1))
	case t.Kind() == reflect.Struct:
		return planStruct(t, depth)
	default:
		return nil
	}
}

func readRaw(s *scanner, into reflect.Value) bool {
	text, ok := s.value()
	own := make([]byte, len(text))
	copy(own, text)
	into.SetBytes(own)
	return ok
}

func readString(s *scanner, into reflect.Value) bool {
	text, ok := s.unquoted()
	into.SetString(string(text))
	return ok && utf8.Valid(text)
}

func readBool(s *scanner, into reflect.Value) bool {
	into.SetBool(s.word("true"))
	return into.Bool() || s.word("false")
}

func readFloat(s *scanner, into reflect.Value) bool {
	x, err := strconv.ParseFloat(string(s.number()), into.Type().Bits())
	into.SetFloat(x)
	return err == nil
}

func readInt(s *scanner, into reflect.Value) bool {
	n, err := strconv.ParseInt(string(s.number()), 10, into.Type().Bits())
	into.SetInt(n)
	return err == nil
}

func readByStandard(s *scanner, into reflect.Value) bool {
	text, ok := s.value()
	return ok && json.Unmarshal(text, into.Addr().Interface()) == nil
}

// readMap spares the standard library the empty headers that most envelopes have.
func readMap(s *scanner, into reflect.Value) bool {
	if into.IsNil() && s.word("{}") {
		into.Set(reflect.MakeMap(into.Type()))
		return true
	}
	return readByStandard(s, into)
}

func planSlice(element reader) reader {
	if element == nil {
		return nil
	}
	return func(s *scanner, into reflect.Value) bool {
		if !into.IsNil() { // its name came twice
			return false
		}
		into.Set(reflect.MakeSlice(into.Type(), 0, 0))
		return s.list('[', ']', func() bool {
			n := into.Len()
			into.Grow(1)
			into.SetLen(n + 1)
			return element(s, into.Index(n))
		})
	}
}

type field struct {
	name  string
	index int
	read  reader
}

var plainName = regexp.MustCompile(`^\w+$`)

func planStruct(t reflect.Type, depth int) reader {
	var fields []field
	isKnown := func(name string) bool {
		return slices.ContainsFunc(fields, func(f field) bool { return strings.EqualFold(f.name, name) })
	}
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name = cmp.Or(name, f.Name); f.Anonymous || isKnown(name) || !plainName.MatchString(name) || strings.Contains(options, "string") {
			return nil
		}
		if f.IsExported() {
			fields = append(fields, field{name, f.Index[0], planField(f.Type, depth+1)})
		}
	}
	return func(s *scanner, into reflect.Value) bool {
		return s.list('{', '}', func() bool {
			name, ok := s.unquoted()
			if !ok || !s.take(':') {
				return false
			}
			for _, f := range fields {
				if f.name == string(name) {
					return f.read(s, into.Field(f.index))
				}
			}
			return !isKnown(string(name)) && s.skip(0)
		})
	}
}

func planField(t reflect.Type, depth int) reader {
	if read := plan(t, depth); read != nil {
		return read
	}
	if t.Kind() == reflect.Map && t.Name() == "" && t.Key() == reflect.TypeFor[string]() {
		return readMap
	}
	return readByStandard
}
