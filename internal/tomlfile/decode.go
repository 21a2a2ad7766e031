package tomlfile

import (
	"encoding"
	"errors"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Decode fills a struct with toml tags. A key that is unknown, repeated or of
// the wrong type is an [*Error].
func Decode(text []byte, into any) (*Document, error) {
	d, err := parse(text)
	if err != nil {
		return nil, err
	}
	for _, e := range d.entries {
		if err := d.check(e, reflect.TypeOf(into).Elem()); err != nil {
			return nil, err
		}
	}
	err = toml.Unmarshal(d.lowered, into)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return nil, &Error{line, strings.TrimPrefix(bad.Error(), "toml: ")}
	} else if err != nil {
		return nil, &Error{1, err.Error()}
	}
	return d, nil
}

func (d *Document) check(e entry, t reflect.Type) error {
	for name := range strings.SplitSeq(e.key, ".") {
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		fields, names := fieldsOf(t)
		if len(names) == 0 {
			return d.errorAt(e, "is not a known key; remove it")
		}
		var known bool
		if t, known = fields[name]; !known {
			return d.errorAt(e, "is not a known key; correct it to one of %s, or move it under its own [table]", strings.Join(names, ", "))
		}
	}
	if wanted, fits := describe(t, e.kind); !fits {
		return d.errorAt(e, "must be %s", wanted)
	}
	return nil
}

var textType = reflect.TypeFor[encoding.TextUnmarshaler]()

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || reflect.PointerTo(t).Implements(textType)
}

func fieldsOf(t reflect.Type) (fields map[string]reflect.Type, names []string) {
	if t.Kind() != reflect.Struct || isText(t) {
		return nil, nil
	}
	fields = map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
			if fields[name] = field.Type; field.Type.Kind() == reflect.Pointer {
				fields[name] = field.Type.Elem()
			}
			names = append(names, name)
		}
	}
	return fields, names
}

// describe says how a value of type t is written, and whether one of this kind will do.
func describe(t reflect.Type, kind unstable.Kind) (wanted string, fits bool) {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Interface:
		return "", true
	case isText(t):
		return `text in quotes ("…")`, kind == unstable.String
	case zero.CanFloat():
		return "a number, without quotes or a unit", kind == unstable.Float || kind == unstable.Integer
	case zero.CanInt(), zero.CanUint():
		return "a whole number, without quotes or a unit", kind == unstable.Integer
	case t.Kind() == reflect.Bool:
		return "true or false, without quotes", kind == unstable.Bool
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return "a list in square brackets", kind == unstable.Array
	default:
		return "a table, with its name in single square brackets on a line of its own", kind == unstable.Table || kind == unstable.InlineTable
	}
}
