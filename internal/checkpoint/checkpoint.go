// Package checkpoint saves and restores private state by one list of its
// fields, so that the two directions cannot disagree.
package checkpoint

import (
	"encoding/binary"
	"errors"
	"math"
)

// errDamaged means that the bytes were not saved by the same list of fields.
var errDamaged = errors.New("the checkpoint is damaged, or from another version")

// Codec passes fields into a checkpoint, or out of one.
type Codec struct {
	data              []byte
	restoring, failed bool
}

// Save returns the fields that list names.
func Save(list func(*Codec)) []byte {
	c := Codec{data: make([]byte, 0, 2048)}
	list(&c)
	return c.data
}

// Restore sets the fields that list names. After an error they must not be used.
func Restore(data []byte, list func(*Codec)) error {
	c := Codec{data: data, restoring: true}
	if list(&c); c.failed || len(c.data) > 0 {
		return errDamaged
	}
	return nil
}

// Restoring reports whether fields are being set.
func (c *Codec) Restoring() bool { return c.restoring }

// Require fails a restore unless a condition holds, and reports whether all is still well.
func (c *Codec) Require(holds bool) bool {
	if !holds && c.restoring {
		c.failed, c.data = true, nil
	}
	return !c.failed
}

func (c *Codec) word(value uint64) uint64 {
	if !c.restoring {
		c.data = binary.LittleEndian.AppendUint64(c.data, value)
		return value
	}
	if !c.Require(len(c.data) >= 8) {
		return 0
	}
	value, c.data = binary.LittleEndian.Uint64(c.data), c.data[8:]
	return value
}

// Floats passes numbers, which must be finite.
func Floats[T ~float32 | ~float64](c *Codec, fields ...*T) {
	for _, field := range fields {
		value := math.Float64frombits(c.word(math.Float64bits(float64(*field))))
		if c.restoring && c.Require(value-value == 0) {
			*field = T(value)
		}
	}
}

// Counts passes whole numbers that are not negative.
func Counts[T ~int | ~uint8](c *Codec, fields ...*T) {
	for _, field := range fields {
		if !c.restoring {
			c.data = binary.AppendUvarint(c.data, uint64(*field))
		} else if value, size := binary.Uvarint(c.data); c.Require(size > 0 && value <= math.MaxInt32) {
			*field, c.data = T(value), c.data[size:]
		}
	}
}

// Flags passes booleans.
func Flags(c *Codec, fields ...*bool) {
	for _, field := range fields {
		var set int
		if *field {
			set = 1
		}
		if Counts(c, &set); c.restoring {
			*field = set != 0
		}
	}
}

// Slice passes a whole slice, and restores it into new memory.
func Slice[T any](c *Codec, field *[]T, each func(*Codec, *T)) {
	if c.restoring {
		*field = nil
	}
	Tail(c, field, 0, each)
}

// Tail passes a slice from an index on, to a side that has what comes before it.
func Tail[T any](c *Codec, field *[]T, from int, each func(*Codec, *T)) {
	added := len(*field) - from
	if Counts(c, &from, &added); c.restoring {
		if !c.Require(from <= len(*field) && added <= len(c.data)) {
			return
		}
		*field = append((*field)[:from], make([]T, added)...)
	}
	for i := range (*field)[from:] {
		each(c, &(*field)[from+i])
	}
}
