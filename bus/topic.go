package bus

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
)

// Topic is an address whose bodies are of type T.
type Topic[T any] struct{ *spec[T] }

type spec[T any] struct {
	address   string
	policy    Policy
	exclusive bool
	localOnly bool
	sole      bool
	check     func(T) error
	floats    *floatPlan
	// other is the address's declaration, if that is of another type than T.
	other  declaration
	cached atomic.Pointer[view]
}

// declaration is a declared topic without its type.
type declaration interface {
	// convey converts a body to the declared type, and sends it on.
	convey(body any, env *envelope) error
	mailbox() Policy
	bodyType() reflect.Type
	local() bool
	soleAtHub() bool
}

var declared sync.Map // address to declaration

// declarationOf returns nil for an address that is not declared.
func declarationOf(address string) declaration {
	known, _ := declared.Load(address)
	d, _ := known.(declaration)
	return d
}

// NewTopic declares an address for the whole process, usually in a package
// variable. Whatever is sent to it, by anyone, is converted to T and checked
// before it reaches a mailbox. It panics if the address is already declared.
func NewTopic[T any](address string, options ...TopicOption) Topic[T] {
	settings := topicSettings{policy: Mailbox(DefaultMailbox)}
	for _, o := range options {
		o.applyToTopic(&settings)
	}
	s := &spec[T]{address: address, policy: settings.policy, exclusive: settings.exclusive, localOnly: settings.localOnly, sole: settings.sole, floats: floatsOf(reflect.TypeFor[T]())}
	if settings.check != nil {
		s.check = settings.check.(func(T) error)
	}
	if _, taken := declared.LoadOrStore(address, s); taken {
		panic(fmt.Sprintf("bus: topic %q is declared twice", address))
	}
	return Topic[T]{s}
}

// At views any address as a topic of T. Use [encoding/json.RawMessage] for a
// body as JSON, whatever type it was sent as.
func At[T any](address string) Topic[T] {
	known := declarationOf(address)
	if same, ok := known.(*spec[T]); ok {
		return Topic[T]{same}
	}
	s := &spec[T]{address: address, policy: Mailbox(DefaultMailbox), floats: floatsOf(reflect.TypeFor[T]())}
	if s.other = known; s.other != nil {
		s.policy = s.other.mailbox()
	}
	return Topic[T]{s}
}

// Address returns the topic's name.
func (t Topic[T]) Address() string { return t.address }

// Policy returns the mailbox policy that the topic's consumers have by default.
func (t Topic[T]) Policy() Policy { return t.policy }

// Publish queues body for every consumer, and never blocks. Having none is no
// error. [ErrMailboxFull] means that at least one of them missed it.
func (t Topic[T]) Publish(from Party, body T, options ...SendOption) error {
	return t.dispatch(body, from.Endpoint().published.with(options))
}

// Send queues body for one consumer, each in turn, and never blocks.
func (t Topic[T]) Send(from Party, body T, options ...SendOption) error {
	return t.dispatch(body, from.Endpoint().sent.with(options))
}

// Claim makes an endpoint the only one that may send or publish on the topic,
// until it closes. It fails with [ErrExclusive] if another has the claim.
func (t Topic[T]) Claim(by Party) error {
	e := by.Endpoint()
	var err error
	r := e.bus.change(t.address, func(r *route) {
		if r.owner != nil && r.owner != e {
			err = fmt.Errorf("%w: %s belongs to %v", ErrExclusive, t.address, r.owner.origin)
			return
		}
		r.owner = e
	})
	if err == nil {
		e.own(claim{r})
	}
	return err
}

type claim struct{ route *route }

func (c claim) release() {
	c.route.bus.change(c.route.address, func(r *route) { r.owner = nil })
}

func (s *spec[T]) mailbox() Policy { return s.policy }

func (s *spec[T]) bodyType() reflect.Type { return reflect.TypeFor[T]() }

func (s *spec[T]) local() bool { return s.localOnly }

func (s *spec[T]) soleAtHub() bool { return s.sole }

func (s *spec[T]) convey(body any, env *envelope) error {
	typed, err := convert[T](&foreign{value: body})
	if err != nil {
		return invalid(s.address, err)
	}
	return s.dispatch(typed, env)
}
