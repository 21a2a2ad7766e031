package record

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
)

// jsonSchema is as much of JSON Schema as Foxglove needs to list a message's fields.
type jsonSchema struct {
	Title           string                 `json:"title,omitempty"`
	Type            string                 `json:"type"`
	ContentEncoding string                 `json:"contentEncoding,omitempty"`
	Items           *jsonSchema            `json:"items,omitempty"`
	Properties      map[string]*jsonSchema `json:"properties,omitzero"`
}

// schemaDepth ends the description of a type that holds itself.
const schemaDepth = 6

// schemaOf describes how a type encodes, or returns nil if the type does not tell.
func schemaOf(t reflect.Type, depth int) *jsonSchema {
	if t == nil || depth == 0 || t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return nil
	}
	switch zero, kind := reflect.Zero(t), t.Kind(); {
	case zero.CanFloat():
		return &jsonSchema{Type: "number"}
	case zero.CanInt(), zero.CanUint():
		return &jsonSchema{Type: "integer"}
	case kind == reflect.Bool:
		return &jsonSchema{Type: "boolean"}
	case kind == reflect.String:
		return &jsonSchema{Type: "string"}
	case kind == reflect.Pointer:
		return schemaOf(t.Elem(), depth-1)
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return &jsonSchema{Type: "string", ContentEncoding: "base64"}
	case kind == reflect.Slice, kind == reflect.Array:
		// Foxglove takes no arrays of arrays, and passes on a field that the schema leaves out.
		if items := schemaOf(t.Elem(), depth-1); items != nil && items.Type != "array" && items.ContentEncoding == "" {
			return &jsonSchema{Type: "array", Items: items}
		}
	case kind == reflect.Struct:
		return objectSchema(t, depth)
	}
	return nil
}

func objectSchema(t reflect.Type, depth int) *jsonSchema {
	object := &jsonSchema{Type: "object", Properties: map[string]*jsonSchema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || name == "-" || field.Anonymous && name == "" {
			continue
		}
		if described := schemaOf(field.Type, depth-1); described != nil {
			object.Properties[cmp.Or(name, field.Name)] = described
		}
	}
	return object
}
