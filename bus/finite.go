package bus

import (
	"errors"
	"reflect"
	"sync"
	"unsafe"
)

var errNotFinite = errors.New("it holds NaN or an infinity")

// floatPlan says where a type keeps its floating-point numbers, so that a body
// can be checked without reflection or allocation.
type floatPlan struct {
	float64s, float32s []uintptr
	arrays             []floatRun
	// dynamic types hold pointers, maps or interfaces, and need reflection after all.
	dynamic bool
}

// floatRun is an array, or a slice if its length is -1.
type floatRun struct {
	offset, stride uintptr
	length         int
	element        *floatPlan
}

var floatPlans sync.Map // reflect.Type to *floatPlan

// floatsOf returns nil for a type that cannot hold a float.
func floatsOf(t reflect.Type) *floatPlan {
	plan, ok := floatPlans.Load(t)
	if !ok {
		plan, _ = floatPlans.LoadOrStore(t, planFloats(t, map[reflect.Type]bool{}))
	}
	return plan.(*floatPlan)
}

func planFloats(t reflect.Type, enclosing map[reflect.Type]bool) *floatPlan {
	if enclosing[t] {
		return &floatPlan{dynamic: true}
	}
	enclosing[t] = true
	defer delete(enclosing, t)
	p := new(floatPlan)
	p.add(t, 0, enclosing)
	if !p.dynamic && len(p.float64s)+len(p.float32s)+len(p.arrays) == 0 {
		return nil
	}
	return p
}

func (p *floatPlan) add(t reflect.Type, offset uintptr, enclosing map[reflect.Type]bool) {
	switch t.Kind() {
	case reflect.Float64:
		p.float64s = append(p.float64s, offset)
	case reflect.Float32:
		p.float32s = append(p.float32s, offset)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() || field.Anonymous {
				p.add(field.Type, offset+field.Offset, enclosing)
			}
		}
	case reflect.Array, reflect.Slice:
		if element := planFloats(t.Elem(), enclosing); element != nil {
			run := floatRun{offset: offset, stride: t.Elem().Size(), length: -1, element: element}
			if t.Kind() == reflect.Array {
				run.length = t.Len()
			}
			p.arrays = append(p.arrays, run)
			p.dynamic = p.dynamic || element.dynamic
		}
	case reflect.Pointer, reflect.Map:
		p.dynamic = p.dynamic || planFloats(t.Elem(), enclosing) != nil
	case reflect.Interface:
		p.dynamic = true
	}
}

func finite[T any](p *floatPlan, body *T) bool {
	if p.dynamic {
		return finiteValue(reflect.ValueOf(*body), map[visit]bool{})
	}
	return p.finiteAt(unsafe.Pointer(body))
}

// finiteAt relies on x*0 being 0 for every finite x, and NaN otherwise.
func (p *floatPlan) finiteAt(base unsafe.Pointer) bool {
	var sum float64
	for _, offset := range p.float64s {
		sum += *(*float64)(unsafe.Add(base, offset)) * 0
	}
	for _, offset := range p.float32s {
		sum += float64(*(*float32)(unsafe.Add(base, offset)) * 0)
	}
	for _, run := range p.arrays {
		first, length := unsafe.Add(base, run.offset), run.length
		if length < 0 {
			slice := *(*[]struct{})(first)
			first, length = unsafe.Pointer(unsafe.SliceData(slice)), len(slice)
		}
		for i := range uintptr(length) {
			if !run.element.finiteAt(unsafe.Add(first, i*run.stride)) {
				return false
			}
		}
	}
	return sum == 0
}

// visit marks what has been checked, so that a body with a cycle ends.
type visit struct {
	typ     reflect.Type
	pointer uintptr
	length  int
}

func finiteValue(v reflect.Value, seen map[visit]bool) bool {
	if !v.IsValid() || floatsOf(v.Type()) == nil {
		return true
	}
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		at := visit{typ: v.Type(), pointer: v.Pointer()}
		if kind == reflect.Slice {
			at.length = v.Len()
		}
		if seen[at] {
			return true
		}
		seen[at] = true
	}
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		return v.Float()*0 == 0
	case reflect.Pointer, reflect.Interface:
		return finiteValue(v.Elem(), seen)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if (field.IsExported() || field.Anonymous) && !finiteValue(value, seen) {
				return false
			}
		}
	default:
		for _, element := range v.Seq2() {
			if !finiteValue(element, seen) {
				return false
			}
		}
	}
	return true
}
