package shared

import (
	"cmp"
	"time"

	"github.com/carctl/carctl/runtime"
)

// named is what maps and sets have in common.
type named struct {
	scope Scope
	kind  kind
	name  string
	ttl   time.Duration
}

func (n named) request(op operation, key, value string) request {
	return request{Op: op, Kind: n.kind, Name: n.name, Key: key, Value: value, Duration: n.ttl}
}

// Size counts the entries.
func (n named) Size() runtime.Future[int] {
	return ask(n.scope, n.request(opSize, "", absent), nil, func(r reply) (int, error) { return int(r.Number), nil })
}

// Clear removes every entry.
func (n named) Clear() runtime.Future[struct{}] {
	return ask(n.scope, n.request(opClear, "", absent), nil, readNothing)
}

// Map is a view of a shared map as one from strings to V. Two values are equal if their JSON is.
type Map[V any] struct{ named }

// NewMap returns the map of that name.
func NewMap[V any](s Scope, name string) Map[V] {
	return Map[V]{named{scope: s, kind: kindMap, name: name}}
}

// WithTTL returns a view of the same map whose writes expire after ttl. Each
// write sets its key's life anew; with 0, the default, it never ends.
func (m Map[V]) WithTTL(ttl time.Duration) Map[V] {
	m.ttl = ttl
	return m
}

// Get gives the key's value.
func (m Map[V]) Get(key string) runtime.Future[Optional[V]] {
	return ask(m.scope, m.request(opGet, key, absent), nil, readOptional[V])
}

// Put sets the key's value.
func (m Map[V]) Put(key string, value V) runtime.Future[struct{}] {
	text, err := encode(value)
	return ask(m.scope, m.request(opWrite, key, text), err, readNothing)
}

// PutIfAbsent sets the value only if the key has none, and tells whether it did.
func (m Map[V]) PutIfAbsent(key string, value V) runtime.Future[bool] {
	text, err := encode(value)
	return ask(m.scope, m.request(opWriteIfEqual, key, text), err, readWritten)
}

// Replace sets the value only if the key has one, and gives that.
func (m Map[V]) Replace(key string, value V) runtime.Future[Optional[V]] {
	text, err := encode(value)
	return ask(m.scope, m.request(opWriteIfPresent, key, text), err, readOptional[V])
}

// Remove deletes the key, and gives the value that it had.
func (m Map[V]) Remove(key string) runtime.Future[Optional[V]] {
	return ask(m.scope, m.request(opWrite, key, absent), nil, readOptional[V])
}

// CompareAndSwap sets the value only if the key holds expected, and tells whether it did.
func (m Map[V]) CompareAndSwap(key string, expected, value V) runtime.Future[bool] {
	text, err := encode(value)
	return m.writeIfEqual(key, expected, text, err)
}

// CompareAndRemove deletes the key only if it holds expected, and tells whether it did.
func (m Map[V]) CompareAndRemove(key string, expected V) runtime.Future[bool] {
	return m.writeIfEqual(key, expected, absent, nil)
}

func (m Map[V]) writeIfEqual(key string, expected V, text string, textErr error) runtime.Future[bool] {
	r := m.request(opWriteIfEqual, key, text)
	var err error
	r.Expected, err = encode(expected)
	return ask(m.scope, r, cmp.Or(textErr, err), readWritten)
}

// Keys lists the keys, sorted.
func (m Map[V]) Keys() runtime.Future[[]string] {
	return ask(m.scope, m.request(opKeys, "", absent), nil, func(r reply) ([]string, error) {
		return append([]string{}, r.Keys...), nil
	})
}

// Entries gives a copy of the whole map, as it was at one moment.
func (m Map[V]) Entries() runtime.Future[map[string]V] {
	return ask(m.scope, m.request(opEntries, "", absent), nil, func(r reply) (map[string]V, error) {
		values, err := decodeAll[V](r.Values)
		entries := make(map[string]V, len(values))
		for i, value := range values {
			entries[r.Keys[i]] = value
		}
		return entries, err
	})
}
