package bus

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/carctl/carctl/internal/quickjson"
)

// foreign is a body on its way to a consumer of another type. It is encoded at
// most once, however many of those there are.
type foreign struct {
	value   any
	encoded json.RawMessage
}

func (f *foreign) json() (encoded json.RawMessage, err error) {
	if raw, ok := f.value.(json.RawMessage); ok && len(raw) > 0 {
		return raw, nil
	}
	if f.encoded == nil {
		f.encoded, err = json.Marshal(f.value)
	}
	return f.encoded, err
}

func convert[T any](f *foreign) (T, error) {
	_, isJSON := f.value.(json.RawMessage)
	typed, same := f.value.(T)
	if same && !isJSON {
		return typed, nil
	}
	encoded, err := f.json()
	if err != nil {
		return typed, err
	}
	if raw, wantsJSON := any(encoded).(T); wantsJSON && reflect.TypeFor[T]().Kind() != reflect.Interface {
		return raw, nil
	}
	decoded, err := quickjson.Decode[T](encoded)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s must be %s, not %s", cmp.Or(mistyped.Field, "the body"), jsonName(mistyped.Type), mistyped.Value)
	}
	return decoded, err
}

// jsonName names a Go type for someone who writes JSON.
func jsonName(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanFloat():
		return "a finite number"
	case zero.CanInt(), zero.CanUint():
		return "a whole number"
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return "an object"
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return "an array"
	default:
		return "a " + t.Kind().String()
	}
}
