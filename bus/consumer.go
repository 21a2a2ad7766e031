package bus

import (
	"cmp"
	"container/list"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/carctl/carctl/internal/loop"
)

// Consumer is a handler's registration on an address.
type Consumer[T any] struct{ box *mailbox[T] }

// Unsubscribe stops delivery, and fails the requests still in the mailbox.
func (c Consumer[T]) Unsubscribe() {
	c.box.endpoint.disown(c.box)
	c.box.release()
}

// Drop counts a message that was received but will not be handled, and fails it
// with [ErrMailboxFull] if it is a request.
func (c Consumer[T]) Drop(m Message[T]) { c.box.lost(m, loop.Full) }

// Subscribe registers a handler, which runs in turn with the endpoint's others.
// If it panics, its request fails and the next message is still delivered.
func (t Topic[T]) Subscribe(by Party, handler func(Message[T]), options ...ConsumerOption) Consumer[T] {
	return t.register(by.Endpoint(), handler, false, options)
}

// Tap is like [Topic.Subscribe], but sees every message to the address, sent
// or published, and is not a consumer: it takes no turn and cannot reply.
func (t Topic[T]) Tap(by Party, handler func(Message[T]), options ...ConsumerOption) Consumer[T] {
	return t.register(by.Endpoint(), handler, true, options)
}

func (t Topic[T]) register(e *Endpoint, handler func(Message[T]), tap bool, options []ConsumerOption) Consumer[T] {
	settings := consumerSettings{policy: t.policy}
	for _, o := range options {
		o.applyToConsumer(&settings)
	}
	box := &mailbox[T]{registration: registration{endpoint: e, tap: tap, consumerSettings: settings}, handler: handler}
	if chains := &e.bus.interceptors; !e.relay {
		box.queue = loop.NewQueue(e.strand, loop.QueueOptions[Message[T]]{
			Limit:      max(settings.policy.Size, 1),
			KeepLatest: settings.policy.KeepLatest,
			Handle: func(m *Message[T]) {
				if c := m.env.call; c != nil && c.span != nil {
					box.handleTraced(*m)
				} else if chains.Load() == nil {
					handler(*m)
				} else {
					box.handle(*m)
				}
			},
			Lost:     box.lost,
			Panicked: func(m Message[T], p *loop.Panic) { m.Fail(-1, p.Error()) },
		})
	}
	e.bus.change(t.address, func(r *route) {
		box.route, box.place = r, r.members.PushBack(box)
		if box.queue != nil {
			box.queue.Meter = &r.meter
		}
		box.announce()
	})
	e.own(box)
	return Consumer[T]{box}
}

// member is a mailbox without its type.
type member interface {
	consumer() *registration
	offerForeign(body *foreign, env *envelope) error
	// queuesOf returns the members' queues if all are plain consumers of this one's type.
	queuesOf(members []member) any
	bodyType() reflect.Type
}

type registration struct {
	endpoint *Endpoint
	route    *route
	place    *list.Element // among the route's members
	tap      bool
	weight   int // how many consumers a proxy stands for
	consumerSettings
	released atomic.Bool
}

func (r *registration) consumer() *registration { return r }

func (r *registration) remote() bool { return r.endpoint.origin.Kind == Node }

// hears never passes one node's message on to another, so none can loop.
func (r *registration) hears(s reach) bool {
	if r.remote() {
		return s == anywhere
	}
	return s != fromNode || !r.localOnly
}

type mailbox[T any] struct {
	registration
	handler func(Message[T])
	queue   *loop.Queue[Message[T]] // nil on a relay
}

func (b *mailbox[T]) offer(m Message[T]) error {
	if b.queue == nil {
		b.handle(m)
		return nil
	}
	return errorOf(b.queue.Push(m))
}

func (b *mailbox[T]) offerForeign(body *foreign, env *envelope) error {
	typed, err := convert[T](body)
	if err != nil {
		b.route.countDrop()
		return invalid(b.route.address, err)
	}
	return b.offer(Message[T]{Body: typed, env: env})
}

func (b *mailbox[T]) bodyType() reflect.Type { return reflect.TypeFor[T]() }

func (b *mailbox[T]) handle(m Message[T]) {
	if chain := b.endpoint.bus.interceptors.Load(); chain != nil && len(chain.inbound) > 0 {
		env, err := intercept(chain.inbound, b.route.address, m.Body, m.env)
		if err != nil {
			m.env.fail(err)
			return
		}
		m.env = env
	}
	b.handler(m)
}

func (b *mailbox[T]) lost(m Message[T], why loop.Outcome) {
	b.route.countDrop()
	m.env.fail(errorOf(why))
}

func (b *mailbox[T]) queuesOf(members []member) any {
	queues := make([]*loop.Queue[Message[T]], len(members))
	for i, m := range members {
		box, same := m.(*mailbox[T])
		if !same || box.queue == nil || box.localOnly || box.remote() {
			return nil
		}
		queues[i] = box.queue
	}
	slices.SortStableFunc(queues, func(x, y *loop.Queue[Message[T]]) int { return cmp.Compare(x.LoopID(), y.LoopID()) })
	return queues
}

func (b *mailbox[T]) release() {
	if b.released.Swap(true) {
		return
	}
	b.endpoint.bus.change(b.route.address, func(r *route) {
		r.members.Remove(b.place)
		b.announce()
	})
	if b.queue != nil {
		b.queue.Close()
	}
}
