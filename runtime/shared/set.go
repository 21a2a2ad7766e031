package shared

import (
	"time"

	"github.com/carctl/carctl/runtime"
)

// present is the value under which a set keeps each member, as a key.
const present = "1"

// Set is a view of a shared set as one of T. Two members are the same if their JSON is.
type Set[T any] struct{ named }

// NewSet returns the set of that name.
func NewSet[T any](s Scope, name string) Set[T] {
	return Set[T]{named{scope: s, kind: kindSet, name: name}}
}

// WithTTL returns a view of the same set in which a member expires ttl after it was last added.
func (s Set[T]) WithTTL(ttl time.Duration) Set[T] {
	s.ttl = ttl
	return s
}

// Add tells whether the member is new.
func (s Set[T]) Add(member T) runtime.Future[bool] {
	key, err := encode(member)
	return ask(s.scope, s.request(opWrite, key, present), err, func(r reply) (bool, error) { return r.Value == absent, nil })
}

// Remove tells whether the member was there.
func (s Set[T]) Remove(member T) runtime.Future[bool] {
	key, err := encode(member)
	return ask(s.scope, s.request(opWrite, key, absent), err, readFound)
}

// Contains tells whether the member is there.
func (s Set[T]) Contains(member T) runtime.Future[bool] {
	key, err := encode(member)
	return ask(s.scope, s.request(opGet, key, absent), err, readFound)
}

// Members lists the members, sorted by their JSON text.
func (s Set[T]) Members() runtime.Future[[]T] {
	return ask(s.scope, s.request(opKeys, "", absent), nil, func(r reply) ([]T, error) { return decodeAll[T](r.Keys) })
}
