package table

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// column is one value inside a topic's bodies.
type column struct {
	name string
	of   func(body reflect.Value) reflect.Value
}

// columnsOf spreads a type's fields under their JSON names. A list is one
// column, if lists are wanted, and the bytes of a picture are none.
func columnsOf(t reflect.Type, whole column, lists bool) (columns []column) {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.RawMessage]():
	case kind == reflect.Struct:
		for field := range t.Fields() {
			part := column{whole.name, func(body reflect.Value) reflect.Value { return whole.of(body).FieldByIndex(field.Index) }}
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !field.Anonymous {
				part.name += "." + cmp.Or(name, field.Name)
			}
			if field.IsExported() && name != "-" {
				columns = append(columns, columnsOf(field.Type, part, lists)...)
			}
		}
		return columns
	case kind == reflect.Array:
		for i := range t.Len() {
			item := column{fmt.Sprintf("%s.%d", whole.name, i), func(body reflect.Value) reflect.Value { return whole.of(body).Index(i) }}
			columns = append(columns, columnsOf(t.Elem(), item, lists)...)
		}
		return columns
	case t == reflect.TypeFor[[]byte](), !lists && (kind == reflect.Slice || kind == reflect.Map || kind == reflect.Pointer):
		return nil
	}
	return []column{whole}
}

func cell(v reflect.Value) string {
	switch {
	case v.CanFloat():
		return strconv.FormatFloat(v.Float()+0, 'f', -1, v.Type().Bits()) // adding 0 turns -0 into 0
	case v.Kind() == reflect.String:
		return text(v.String())
	}
	encoded, _ := json.Marshal(v.Interface()) // it was decoded from JSON
	return string(encoded)
}

// text marks what a spreadsheet would take for a formula, in the way that spreadsheets do.
func text(s string) string {
	if start := strings.TrimLeft(s, " \t\r\n"); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + s
	}
	return s
}
