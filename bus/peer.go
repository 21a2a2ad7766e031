package bus

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"time"
)

// Peer stands for another node on this bus. It is what a cluster's transport
// builds on, and other code has no use for it. Its methods must not overlap.
type Peer struct {
	endpoint *Endpoint
	proxies  map[string]*proxy
	topics   map[string]*spec[carried]
	kept     int // how many of those the last pruning left
}

// spareTopics is how far a peer's cache of topics may outgrow those in use.
const spareTopics = 1 << 10

// carried is a body of any type on its way between nodes. No mailbox has this
// type, and the transport has refused NaN and infinities.
type carried any

// Peer adds a node. Only the hub is heard on [Exclusive] topics.
func (b *Bus) Peer(name string, hub bool) *Peer {
	e := b.Endpoint(EndpointOptions{Name: name, Kind: Node, Placement: Relay})
	e.peer, e.hub = true, hub
	return &Peer{endpoint: e, proxies: map[string]*proxy{}, topics: map[string]*spec[carried]{}}
}

// Origin is what the node's messages carry.
func (p *Peer) Origin() Origin { return p.endpoint.origin }

// Close removes the node's consumers, and publishes [Disconnected].
func (p *Peer) Close() {
	for address := range p.proxies {
		p.Listen(address, 0, false, nil)
	}
	p.endpoint.Close()
}

// Listen replaces what the node has on an address. Forward gets each message
// for it once, on the sender's goroutine, and must not block. Its error is the sender's.
func (p *Peer) Listen(address string, consumers int, tapped bool, forward func(Outgoing) error) {
	if topic := declarationOf(address); topic != nil && topic.local() {
		return
	}
	p.endpoint.bus.change(address, func(r *route) {
		if old := p.proxies[address]; old != nil {
			r.members.Remove(old.place)
			delete(p.proxies, address)
		}
		if consumers > 0 || tapped {
			x := &proxy{registration{endpoint: p.endpoint, route: r, tap: tapped, weight: consumers}, forward}
			x.place, p.proxies[address] = r.members.PushBack(x), x
		}
	})
}

// proxy is all of a node's consumers and taps of one address.
type proxy struct {
	registration
	forward func(Outgoing) error
}

func (x *proxy) offerForeign(body *foreign, env *envelope) error {
	return x.forward(Outgoing{Message[any]{body.value, env}, x.route})
}

func (*proxy) queuesOf([]member) any  { return nil }
func (*proxy) bodyType() reflect.Type { return nil }

// Outgoing is a message or a reply for another node.
type Outgoing struct {
	Message[any]
	route *route // nil for a reply
}

// TapsOnly reports whether the message was sent to a consumer elsewhere.
func (o Outgoing) TapsOnly() bool { return o.env.tapsOnly }

// Awaited says how long a request waits, and for what type of reply.
func (o Outgoing) Awaited() (time.Duration, reflect.Type) {
	return cmp.Or(o.env.timeout, DefaultTimeout), o.env.call.waiter.replyType()
}

// Reject ends a request with an error of any kind.
func (o Outgoing) Reject(err error) { o.env.fail(err) }

// Drop counts a message that will not leave, and rejects it.
func (o Outgoing) Drop(err error) {
	if o.route != nil {
		o.route.countDrop()
	}
	o.Reject(err)
}

// Incoming is a message or a reply from another node.
type Incoming struct {
	Body any
	// Err says why the body could not be decoded.
	Err                 error
	Headers             Headers
	Published, TapsOnly bool
	// Done makes it a request. It runs once, on any goroutine, and must not block.
	Done    func(Outgoing, error)
	Timeout time.Duration
}

// Deliver hands a node's message to the consumers here. A message that is
// refused counts as dropped, since its sender cannot be told.
func (p *Peer) Deliver(address []byte, in Incoming) {
	topic := p.topics[string(address)]
	if topic == nil {
		p.pruneTopics()
		topic = &spec[carried]{address: string(address), other: declarationOf(string(address))}
		p.topics[topic.address] = topic
	}
	env, err := p.envelope(topic.address, in), ErrNoHandlers
	if in.Err != nil {
		err = invalid(topic.address, in.Err)
	} else if topic.other == nil || !topic.other.local() {
		err = topic.dispatch(in.Body, env)
	}
	if err == nil {
		return
	}
	env.fail(err)
	// Mailboxes count their own losses, and on an undeclared address their own conversions.
	if errors.Is(err, ErrExclusive) || errors.Is(err, ErrInvalid) && (topic.other != nil || in.Err != nil) {
		if v := p.endpoint.bus.view(topic.address); v != nil {
			v.route.countDrop()
		}
	}
}

func (p *Peer) pruneTopics() {
	if len(p.topics) >= 2*p.kept+spareTopics {
		maps.DeleteFunc(p.topics, func(_ string, topic *spec[carried]) bool {
			v := topic.cached.Load()
			return v == nil || v == nobody || v.stale.Load()
		})
		p.kept = len(p.topics)
	}
}

// Answer hands a node's reply to the request that was forwarded to it.
func (p *Peer) Answer(request Outgoing, in Incoming) {
	asked := request.env.call
	env := p.envelope(asked.address, in)
	if env.call != nil {
		env.call.recipient = asked.from
	}
	if in.Err == nil && asked.waiter.replyType().Kind() == reflect.Interface {
		in.Body, in.Err = convert[any](&foreign{value: in.Body})
	}
	if in.Err != nil {
		asked.fail(invalid("the reply from "+asked.address, in.Err))
	}
	if err := asked.answer(in.Body, env); err != nil {
		env.fail(err)
	}
}

func (p *Peer) envelope(address string, in Incoming) *envelope {
	e := p.endpoint
	switch {
	case in.Done != nil:
		done := in.Done
		request := &pending[carried]{done: func(m Message[carried], err error) {
			done(Outgoing{Message: Message[any]{m.Body, m.env}}, err)
		}}
		request.headers, request.timeout = in.Headers, in.Timeout
		request.start(e, e.bus.timeouts, address, nil)
		return &request.envelope
	case in.Headers != nil || in.TapsOnly:
		return &envelope{from: e, headers: in.Headers, published: in.Published, tapsOnly: in.TapsOnly}
	case in.Published:
		return &e.published
	default:
		return &e.sent
	}
}
