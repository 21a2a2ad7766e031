package shared

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Optional is a value that may be missing.
type Optional[V any] struct {
	Value V // the zero value unless Found
	Found bool
}

// encode gives equal values equal text, whether they were structs, maps or raw JSON:
// the second pass sorts each object's keys.
func encode(value any) (string, error) {
	text, err := json.Marshal(value)
	if err == nil && len(text) <= MaxValueBytes {
		var plain any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err = decoder.Decode(&plain); err == nil {
			text, err = json.Marshal(plain)
		}
	}
	if err != nil {
		return absent, fmt.Errorf("%w: a value must convert to JSON: %w", ErrInvalid, err)
	}
	return string(text), nil
}

func decode[V any](text string) (V, error) {
	var value V
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, fmt.Errorf("%w: the stored value is not a %T: %w", ErrInvalid, value, err)
	}
	return value, nil
}

func readOptional[V any](r reply) (Optional[V], error) {
	if r.Value == absent {
		return Optional[V]{}, nil
	}
	value, err := decode[V](r.Value)
	return Optional[V]{Value: value, Found: err == nil}, err
}

func readNothing(reply) (struct{}, error) { return struct{}{}, nil }
func readWritten(r reply) (bool, error)   { return r.Written, nil }
func readFound(r reply) (bool, error)     { return r.Value != absent, nil }

func decodeAll[V any](texts []string) ([]V, error) {
	values := make([]V, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = decode[V](text); err != nil {
			return nil, err
		}
	}
	return values, nil
}
