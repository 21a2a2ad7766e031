package bus

import (
	"strings"
	"time"
)

// Headers are a message's named strings. Given as a [SendOption], they must not
// be written again.
type Headers map[string][]string

// Get returns the first value of a header, whatever the case of its name.
func (h Headers) Get(name string) string {
	if values := h[name]; len(values) > 0 {
		return values[0]
	}
	for key, values := range h {
		if len(values) > 0 && strings.EqualFold(key, name) {
			return values[0]
		}
	}
	return ""
}

func (h Headers) applyToEnvelope(e *envelope) { e.headers = h }

// envelope is all of a message but its body. It is not written once sent.
type envelope struct {
	from      *Endpoint
	headers   Headers
	published bool
	localOnly bool
	tapsOnly  bool // the consumer is on another node than the tap
	timeout   time.Duration
	delay     time.Duration // set by an interceptor
	call      *call         // nil unless a reply is wanted
}

// reach is which consumers a message is for.
type reach uint8

const (
	anywhere reach = iota
	thisNode
	fromNode // those here that listen to other nodes
	reaches
)

func (e *envelope) reach() reach {
	switch {
	case e.from.origin.Kind == Node:
		return fromNode
	case e.localOnly:
		return thisNode
	default:
		return anywhere
	}
}

// with returns e, or a copy of it with options.
func (e *envelope) with(options []SendOption) *envelope {
	if len(options) == 0 {
		return e
	}
	changed := *e
	changed.apply(options)
	return &changed
}

func (e *envelope) apply(options []SendOption) {
	for _, o := range options {
		o.applyToEnvelope(e)
	}
}

// fail ends the request, if this is one.
func (e *envelope) fail(err error) {
	if e.call != nil {
		e.call.fail(err)
	}
}

// Message is a body as a consumer receives it. It may be kept, and answered
// later from any goroutine.
type Message[T any] struct {
	Body T
	env  *envelope
}

// Origin says who sent the message.
func (m Message[T]) Origin() Origin { return m.env.from.origin }

// Headers returns the message's headers, which all its consumers share.
func (m Message[T]) Headers() Headers { return m.env.headers }

// Published tells a message for all consumers from one sent to this one alone.
func (m Message[T]) Published() bool { return m.env.published }

// WantsReply reports whether the message is a request.
func (m Message[T]) WantsReply() bool { return m.env.call != nil }

// Reply answers a request. The first answer wins, and answering a message that
// is no request does nothing. A body that the requester cannot take fails its request.
func (m Message[T]) Reply(body any, options ...SendOption) {
	if c := m.env.call; c != nil {
		_ = c.answer(body, c.recipient.sent.with(options)) // the requester has the error
	}
}

// Fail answers a request with a [Failure].
func (m Message[T]) Fail(code int, message string) {
	if c := m.env.call; c != nil {
		c.fail(&Failure{Code: code, Message: message})
	}
}
