package stream

import (
	"fmt"
	"io"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// endOf is where a sink says whether its items were complete. It is an address
// apart, so that the topic's other consumers see nothing but items.
func endOf[T any](topic bus.Topic[T]) bus.Topic[bool] { return bus.At[bool](topic.Address() + ".end") }

// ToAddress is a sink that sends each item as a request, and is ready for the
// next when that has been answered: by a [FromAddress], or by any consumer.
func ToAddress[T any](c *runtime.Context, topic bus.Topic[T], options ...bus.SendOption) Sink[T] {
	return &addressSink[T]{c: c, topic: topic, options: options}
}

type addressSink[T any] struct {
	c       *runtime.Context
	topic   bus.Topic[T]
	options []bus.SendOption
	over    bool
}

func (s *addressSink[T]) Write(item T) runtime.Future[struct{}] {
	return runtime.Map(runtime.Ask[any](s.c, s.topic, item, s.options...), func(any) (struct{}, error) { return struct{}{}, nil })
}

func (s *addressSink[T]) End() runtime.Future[struct{}] {
	return runtime.Completed(s.c, struct{}{}, s.finish(true))
}

func (s *addressSink[T]) Close() { _ = s.finish(false) } // a full mailbox has counted it

func (s *addressSink[T]) finish(complete bool) error {
	if s.over {
		return nil
	}
	s.over = true
	return endOf(s.topic).Publish(s.c, complete, s.options...)
}

// FromAddress is a source of a topic's messages. It answers a request when its
// body is read, which is what holds a [ToAddress] back, and it ends when one
// ends. Messages that are only sent or published cannot be held back: they wait
// under the topic's policy, or the one given, and drops are counted as a mailbox's are.
//
// It is fed by handlers, so a worker cannot await its items.
func FromAddress[T any](c *runtime.Context, topic bus.Topic[T], policy ...bus.Policy) Source[T] {
	s := &addressSource[T]{c: c, policy: topic.Policy()}
	for _, p := range policy {
		s.policy = p
	}
	s.items = topic.Subscribe(c, s.receive, s.policy)
	s.end = endOf(topic).Subscribe(c, func(m bus.Message[bool]) {
		if m.Body {
			s.stop(io.EOF)
		} else {
			s.stop(fmt.Errorf("stream: %s gave up writing to %s: %w", m.Origin().Name, topic.Address(), io.ErrUnexpectedEOF))
		}
	})
	return s
}

type addressSource[T any] struct {
	c       *runtime.Context
	policy  bus.Policy
	items   bus.Consumer[T]
	end     bus.Consumer[bool]
	waiting []bus.Message[T]
	reader  func(T, error)
	err     error // follows what is waiting
}

func (s *addressSource[T]) receive(m bus.Message[T]) {
	if len(s.waiting) >= max(s.policy.Size, 1) {
		if !s.policy.KeepLatest {
			s.items.Drop(m)
			return
		}
		s.items.Drop(s.take())
	}
	s.waiting = append(s.waiting, m)
	s.advance()
}

func (s *addressSource[T]) take() (m bus.Message[T]) {
	m, s.waiting[0] = s.waiting[0], m
	s.waiting = s.waiting[1:]
	return m
}

func (s *addressSource[T]) Read() runtime.Future[T] {
	f, complete := runtime.NewPromise[T](s.c)
	s.reader = complete
	s.advance()
	return f
}

func (s *addressSource[T]) advance() {
	if s.reader == nil || len(s.waiting) == 0 && s.err == nil {
		return
	}
	if len(s.waiting) > 0 {
		m := s.take()
		m.Reply(true)
		s.reader(m.Body, nil)
	} else {
		var none T
		s.reader(none, s.err)
	}
	s.reader = nil
}

func (s *addressSource[T]) stop(why error) {
	s.err = why
	s.items.Unsubscribe()
	s.end.Unsubscribe()
	s.advance()
}

func (s *addressSource[T]) Close() {
	for len(s.waiting) > 0 {
		s.take().Fail(-1, "stream: the reader has closed")
	}
	s.stop(io.EOF)
}
