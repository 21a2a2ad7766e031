package bridge

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/carctl/carctl/bus"
)

type message = bus.Message[json.RawMessage]

var (
	errDenied          = &refusal{code: "access_denied"}
	errTooManyHandlers = &refusal{"max_handlers_reached", fmt.Sprintf("a socket may have %d registrations and open requests", MaxHandlers)}
)

func errTooLarge(limit int) error {
	return &refusal{"message_too_large", fmt.Sprintf("a message may have %d bytes", limit)}
}

// session is one client's conversation with the bus, whatever carries it.
type session struct {
	bridge   *Bridge
	endpoint *bus.Endpoint
	outbox   *outbox
	dialect  dialect

	// Owned by the goroutine that reads the socket.
	registered map[string]bus.Consumer[json.RawMessage]
	targets    map[string]target
	requests   atomic.Int32

	mu sync.Mutex
	// owed holds the requests that the client has yet to answer. Being the
	// session's own, no other client can answer them.
	owed        map[string]debt
	replyPrefix string
	replies     int
}

// target is what is known of an address that the client sends to.
type target struct {
	topic bus.Topic[json.RawMessage]
	rules rules
}

type debt struct {
	request message
	expiry  *bus.Timer
}

func newSession(br *Bridge, name string, d dialect, out *outbox) *session {
	return &session{
		bridge:      br,
		endpoint:    br.bus.Endpoint(bus.EndpointOptions{Name: name, Kind: bus.Connection, Placement: bus.Relay}),
		outbox:      out,
		dialect:     d,
		registered:  map[string]bus.Consumer[json.RawMessage]{},
		targets:     map[string]target{},
		owed:        map[string]debt{},
		replyPrefix: "__vertx.reply." + rand.Text()[:10] + ".",
	}
}

// receive acts on one envelope, to the end, so that it is in effect before the next.
func (s *session) receive(text []byte) {
	in, err := decode(text)
	if err == nil {
		err = s.act(in)
	}
	if err != nil {
		s.refuse(err, in)
	}
}

// refuse tells the client why an envelope, which may be empty, came to nothing.
func (s *session) refuse(err error, in inbound) {
	if len(in.ReplyAddress) > maxReplyAddressLength {
		in.ReplyAddress = ""
	}
	s.outbox.add(&parcel{prefix: s.dialect.encodeError(err, in.Address, in.ReplyAddress)})
}

func (s *session) act(in inbound) error {
	switch {
	case in.Type == "ping":
		if s.dialect == tcp {
			s.outbox.add(&parcel{prefix: pong})
		}
		return nil
	case in.Type == "":
		return &refusal{code: "missing_type"}
	case in.Address == "":
		return &refusal{code: "missing_address"}
	case len(in.Address) > MaxAddressLength:
		return &refusal{"max_address_length_reached", fmt.Sprintf("an address may have %d bytes", MaxAddressLength)}
	case len(in.ReplyAddress) > maxReplyAddressLength:
		return &refusal{code: "invalid_reply_address"}
	}
	switch in.Type {
	case "register":
		return s.register(in.Address)
	case "unregister":
		return s.unregister(in.Address)
	case "send", "publish":
		return s.send(in)
	default:
		return &refusal{code: [...]string{web: "invalid_type", tcp: "unknown_type"}[s.dialect]}
	}
}

func (s *session) atHandlerLimit() bool {
	return len(s.registered)+int(s.requests.Load()) >= MaxHandlers
}

func (s *session) register(address string) error {
	permits := s.bridge.outbound.covering(address)
	if len(permits) == 0 {
		return errDenied
	}
	if _, twice := s.registered[address]; twice {
		return &refusal{code: "address_already_registered"}
	}
	if s.atHandlerLimit() {
		return errTooManyHandlers
	}
	topic := bus.At[json.RawMessage](address)
	prefix, lane := s.dialect.deliveryPrefix(address, topic.Policy()), &lane{policy: topic.Policy()}
	// A message can arrive, and be dropped, before Subscribe has returned.
	subscribed := make(chan struct{})
	var consumer bus.Consumer[json.RawMessage]
	lane.drop = func(m message) {
		<-subscribed
		consumer.Drop(m)
	}
	consumer = topic.Subscribe(s.endpoint, func(m message) {
		if permits.admit(m.Body) {
			s.deliver(prefix, m, lane)
		} else {
			m.Fail(-1, errDenied.code)
		}
	})
	close(subscribed)
	s.registered[address] = consumer
	return nil
}

func (s *session) unregister(address string) error {
	if len(s.bridge.outbound.covering(address)) == 0 {
		return errDenied
	}
	if consumer, ok := s.registered[address]; ok {
		consumer.Unsubscribe()
		delete(s.registered, address)
	} else if s.dialect == tcp {
		return &refusal{code: "unknown_address"}
	}
	return nil
}

func (s *session) send(in inbound) error {
	wantsReply := in.Type == "send" && in.ReplyAddress != ""
	if wantsReply && s.atHandlerLimit() {
		return errTooManyHandlers
	}
	options := s.dialect.sendOptions(in, s.bridge.options.ReplyTimeout)
	if request, owed := s.settleDebt(in.Address); owed {
		switch {
		case in.FailureCode != nil:
			request.Fail(*in.FailureCode, in.Message)
		case wantsReply:
			bus.ReplyAndRequest(s.endpoint, request, in.Body, s.awaitReply(in.Address, in.ReplyAddress), options...)
		default:
			request.Reply(in.Body, options...)
		}
		return nil
	}

	to := s.target(in.Address)
	if !to.rules.admit(in.Body) {
		return errDenied
	}
	if authorize := s.bridge.options.Authorize; authorize != nil {
		if err := authorize(s.endpoint.Origin(), in.Address); err != nil {
			return &refusal{"rejected", err.Error()}
		}
	}
	switch {
	case wantsReply:
		bus.Request(s.endpoint, to.topic, in.Body, s.awaitReply(in.Address, in.ReplyAddress), options...)
	case in.Type == "publish":
		return to.topic.Publish(s.endpoint, in.Body, options...)
	default:
		// As in Vert.x, a send that nobody hears is no error.
		if err := to.topic.Send(s.endpoint, in.Body, options...); !errors.Is(err, bus.ErrNoHandlers) {
			return err
		}
	}
	return nil
}

func (s *session) target(address string) target {
	t, known := s.targets[address]
	if !known {
		if len(s.targets) >= MaxHandlers {
			clear(s.targets)
		}
		t = target{bus.At[json.RawMessage](address), s.bridge.inbound.covering(address)}
		s.targets[address] = t
	}
	return t
}

func (s *session) awaitReply(address, replyAddress string) func(message, error) {
	s.requests.Add(1)
	return func(reply message, err error) {
		s.requests.Add(-1)
		if err != nil {
			s.refuse(err, inbound{Address: address, ReplyAddress: replyAddress})
		} else {
			s.deliver(s.dialect.deliveryPrefix(replyAddress, bus.Policy{}), reply, nil)
		}
	}
}

// deliver runs on the sender's goroutine. A reply has no lane, and is never dropped.
func (s *session) deliver(prefix []byte, m message, l *lane) {
	replyAddress := ""
	if m.WantsReply() {
		switch replyAddress = s.incurDebt(m); {
		case replyAddress != "":
		case l != nil:
			l.drop(m)
			return
		default: // the reply is still delivered, though the client cannot answer it
			m.Fail(-1, errTooManyHandlers.code)
		}
	}
	s.outbox.add(&parcel{prefix: prefix, message: m, suffix: s.dialect.deliverySuffix(m, replyAddress), lane: l})
}

// incurDebt returns the address on which the client may answer once, or "" if it can take no more.
func (s *session) incurDebt(request message) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owed == nil || len(s.owed) >= MaxHandlers {
		return ""
	}
	s.replies++
	address := s.replyPrefix + strconv.Itoa(s.replies)
	s.owed[address] = debt{request, s.endpoint.After(s.bridge.options.ReplyTimeout, func() { s.settleDebt(address) })}
	return address
}

func (s *session) settleDebt(address string) (message, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, owed := s.owed[address]
	if owed {
		d.expiry.Stop()
		delete(s.owed, address)
	}
	return d.request, owed
}

// close is the one way out, however the socket ended.
func (s *session) close() {
	s.endpoint.Close()
	s.mu.Lock()
	owed := s.owed
	s.owed = nil
	s.mu.Unlock()
	for _, d := range owed {
		d.request.Fail(-1, "the client disconnected before it answered")
	}
}
