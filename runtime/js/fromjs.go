package js

import (
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/dop251/goja"
)

// maxValues bounds the values in a body. Without it, a sparse array or a shared
// branch would take any time and memory to copy, beyond the reach of an interrupt.
const maxValues = 1 << 22

// fromJS copies a script's value into what encoding/json would decode it to,
// except that a Uint8Array or ArrayBuffer is a []byte.
func (e *engine) fromJS(v goja.Value) any { return e.copyOf(v, "the body") }

// copyOf is fromJS for a value that errors call by another name.
func (e *engine) copyOf(v goja.Value, name string) any {
	c := copier{engine: e, room: maxValues}
	return c.copy(v, name, 0)
}

type copier struct {
	*engine
	room int64
}

func (c *copier) take(values int64) {
	if c.room -= values; c.room < 0 {
		c.throwf("the body holds more than %d values", maxValues)
	}
}

func (c *copier) copy(v goja.Value, name string, depth int) any {
	o, isObject := v.(*goja.Object)
	switch {
	case isObject:
		return c.copyObject(o, name, depth)
	case absent(v):
		return nil
	case goja.IsString(v):
		return v.String()
	case goja.IsNumber(v):
		number := v.ToFloat()
		if math.IsNaN(number) || math.IsInf(number, 0) {
			c.throwf("%s is %v, which a message cannot carry", name, v)
		}
		return number
	case v.ExportType().Kind() == reflect.Bool:
		return v.ToBoolean()
	}
	c.throwf("%s is a BigInt or a symbol, which a message cannot carry", name)
	return nil
}

func (c *copier) copyObject(o *goja.Object, name string, depth int) any {
	c.checkDepth(depth)
	if b, ok := bytesOf(o); ok {
		return slices.Clone(b)
	}
	if toJSON, ok := goja.AssertFunction(o.Get("toJSON")); ok {
		return c.copy(call(toJSON, o), name, depth+1)
	}
	switch t := o.ExportType(); {
	case t == promiseType:
		c.throwf("%s is a promise: await it first", name)
	case t.Kind() == reflect.Func:
		c.throwf("%s is a function, which a message cannot carry", name)
	case o.ClassName() == "Array" || t.Kind() == reflect.Slice && o.Get("BYTES_PER_ELEMENT") != nil:
		length := o.Get("length").ToInteger()
		c.take(length)
		items := make([]any, length)
		for i := range items {
			items[i] = c.copy(o.Get(strconv.Itoa(i)), name, depth+1)
		}
		return items
	case t.Kind() == reflect.Slice:
		c.throwf("%s is a Map or a Set: make it an object or an array first", name)
	}
	keys := o.Keys()
	c.take(int64(len(keys)))
	fields := make(map[string]any, len(keys))
	for _, key := range keys {
		value := o.Get(key)
		if _, isMethod := goja.AssertFunction(value); !isMethod && !goja.IsUndefined(value) {
			fields[key] = c.copy(value, key, depth+1)
		}
	}
	return fields
}

var promiseType = reflect.TypeFor[*goja.Promise]()

// bytesOf returns the script's own memory behind a Uint8Array or an ArrayBuffer.
func bytesOf(v goja.Value) ([]byte, bool) {
	switch v.ExportType() {
	case reflect.TypeFor[[]byte]():
		return v.Export().([]byte), true
	case reflect.TypeFor[goja.ArrayBuffer]():
		return v.Export().(goja.ArrayBuffer).Bytes(), true
	}
	return nil, false
}
