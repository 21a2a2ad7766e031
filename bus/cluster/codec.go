package cluster

import (
	"bytes"
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// typeID is a digest of a Go type's name and layout. A body travels as CBOR
// only if its receiver has asked for exactly its type. Otherwise it travels as
// JSON, which is also how one process converts between types.
type typeID uint64

const (
	asJSON typeID = iota
	asBytes
	asString
)

// A body of raw bytes this large keeps the buffer that it came in, and spares a copy.
const keepBuffer = 16 << 10

var (
	rawJSON = reflect.TypeFor[json.RawMessage]()
	typeIDs sync.Map // reflect.Type to typeID
	types   sync.Map // and back

	// These options are fixed and valid.
	encoder, _ = cbor.EncOptions{NaNConvert: cbor.NaNConvertReject, InfConvert: cbor.InfConvertReject}.UserBufferEncMode()
	decoder, _ = cbor.DecOptions{
		NaN: cbor.NaNDecodeForbidden, Inf: cbor.InfDecodeForbidden, UTF8: cbor.UTF8DecodeInvalid,
		MaxArrayElements: MaxMessage, MaxMapPairs: MaxMessage, MaxNestedLevels: 256,
	}.DecMode()
)

func idOf(t reflect.Type) typeID {
	switch t {
	case nil, rawJSON:
		return asJSON
	case reflect.TypeFor[[]byte]():
		return asBytes
	case reflect.TypeFor[string]():
		return asString
	}
	if id, known := typeIDs.Load(t); known {
		return id.(typeID)
	}
	id, digest := asJSON, sha256.New()
	if describe(digest, t, nil) {
		id = typeID(binary.LittleEndian.Uint64(digest.Sum(nil)))
		// Two types of one name and layout can be declared in different functions.
		if first, _ := types.LoadOrStore(id, t); first != t {
			id = asJSON
		}
	}
	typeIDs.Store(t, id)
	return id
}

// describe reports false for a type that only JSON carries faithfully: one that
// encodes itself, holds an interface, or can hold a cycle.
func describe(w io.Writer, t reflect.Type, enclosing []reflect.Type) bool {
	_, _ = fmt.Fprintf(w, "(%s %s %v", t.PkgPath(), t, t.Kind())
	defer func() { _, _ = io.WriteString(w, ")") }()
	if t == rawJSON {
		return true
	}
	if p := reflect.PointerTo(t); slices.Contains(enclosing, t) ||
		p.Implements(reflect.TypeFor[json.Marshaler]()) || p.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return false
	}
	enclosing = append(enclosing, t)
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				if _, _ = fmt.Fprintf(w, "%s %q", field.Name, field.Tag); !describe(w, field.Type, enclosing) {
					return false
				}
			}
		}
		return true
	case reflect.Map:
		return describe(w, t.Key(), enclosing) && describe(w, t.Elem(), enclosing)
	case reflect.Array, reflect.Slice, reflect.Pointer:
		return describe(w, t.Elem(), enclosing)
	case reflect.Interface, reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128, reflect.Uintptr, reflect.UnsafePointer:
		return false
	default:
		return true
	}
}

// appendBody adds the form that it chose, and the body in that form.
func appendBody(b []byte, body any, wanted typeID) (_ []byte, err error) {
	id := asJSON
	if wanted != asJSON && idOf(reflect.TypeOf(body)) == wanted {
		id = wanted
	}
	b = appendNumbers(b, uint64(id))
	switch id {
	case asBytes:
		return append(b, body.([]byte)...), nil
	case asString:
		return append(b, body.(string)...), nil
	case asJSON:
		text, _ := body.(json.RawMessage)
		if len(text) == 0 {
			text, err = json.Marshal(body)
		}
		return append(b, text...), err
	default:
		buffer := bytes.NewBuffer(b)
		err = encoder.MarshalToBuffer(body, buffer)
		return buffer.Bytes(), err
	}
}

// decodeBody may keep data, which nothing else must write.
func decodeBody(id typeID, data []byte) (any, error) {
	if id <= asBytes && len(data) < keepBuffer {
		own := make([]byte, len(data))
		copy(own, data)
		data = own
	}
	switch id {
	case asJSON:
		return json.RawMessage(slices.Clip(data)), nil
	case asBytes:
		return slices.Clip(data), nil
	case asString:
		return string(data), nil
	}
	t, asked := types.Load(id)
	if !asked {
		return nil, errors.New("its type is unknown here")
	}
	body := reflect.New(t.(reflect.Type))
	if err := decoder.Unmarshal(data, body.Interface()); err != nil {
		return nil, err
	}
	return body.Elem().Interface(), nil
}
