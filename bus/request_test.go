package bus_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
)

func ask(e *bus.Endpoint, n int, options ...bus.SendOption) chan error {
	outcome := make(chan error, 2)
	bus.Request(e, numbers, n, func(_ bus.Message[int], err error) { outcome <- err }, options...)
	return outcome
}

func expect(t *testing.T, outcome chan error, want error) error {
	t.Helper()
	err := next(t, outcome)
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
	return err
}

func TestTheFirstReplyWins(t *testing.T) {
	b := newBus(t)
	server := endpoint(b)
	numbers.Subscribe(server, func(m bus.Message[int]) {
		m.Reply(m.Body*2, bus.Headers{"unit": {"m"}})
		m.Reply(0)
		m.Fail(1, "too late")
	})
	reply, err := bus.Call[float64](t.Context(), endpoint(b), numbers, 21)
	if err != nil || reply.Body != 42 || reply.Headers().Get("unit") != "m" || reply.Origin() != server.Origin() {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestRepliesCanAskForReplies(t *testing.T) {
	b := newBus(t)
	client, server := endpoint(b), endpoint(b)
	last := make(chan int)
	var rally func(*bus.Endpoint) func(bus.Message[int], error)
	rally = func(e *bus.Endpoint) func(bus.Message[int], error) {
		return func(m bus.Message[int], err error) {
			switch {
			case err != nil || m.Origin() == e.Origin():
				t.Errorf("%v from %v", err, m.Origin())
			case !m.WantsReply():
				last <- m.Body
			case m.Body == 10:
				m.Reply(11)
			default:
				bus.ReplyAndRequest(e, m, m.Body+1, rally(e))
			}
		}
	}
	numbers.Subscribe(server, func(m bus.Message[int]) { rally(server)(m, nil) })
	bus.Request(client, numbers, 0, rally(client))
	if got := next(t, last); got != 11 {
		t.Errorf("ended at %d", got)
	}
}

func TestFailuresAreDistinct(t *testing.T) {
	b := newBus(t)
	client := endpoint(b)
	_ = expect(t, ask(client, 0), bus.ErrNoHandlers)

	numbers.Subscribe(endpoint(b), func(m bus.Message[int]) {
		switch m.Body {
		case 1:
			m.Fail(7, "out of stock")
		case 2:
			panic("boom")
		case 3:
			m.Reply("not a number")
		case 4:
			m.Reply(4)
		}
	})
	_ = expect(t, ask(client, 0, bus.Timeout(time.Millisecond)), bus.ErrTimeout)
	if f, _ := errors.AsType[*bus.Failure](expect(t, ask(client, 1), bus.ErrRecipient)); f.Code != 7 || f.Message != "out of stock" {
		t.Errorf("got %+v", f)
	}
	if err := expect(t, ask(client, 2), bus.ErrRecipient); !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
	_ = expect(t, ask(client, 3), bus.ErrInvalid)
	_ = expect(t, ask(client, 4), nil)
}

func TestADroppedRequestFailsAtOnce(t *testing.T) {
	for name, policy := range map[string]bus.Policy{"refused": bus.Mailbox(1), "pushed out": bus.KeepLatest(1)} {
		t.Run(name, func(t *testing.T) {
			b := newBus(t)
			slow, release := stalled(t, b)
			defer release()
			consumer := numbers.Subscribe(slow, func(bus.Message[int]) {}, policy)
			client := endpoint(b)
			kept, dropped := ask(client, 1), ask(client, 2)
			if policy.KeepLatest {
				kept, dropped = dropped, kept
			}
			_ = expect(t, dropped, bus.ErrMailboxFull)
			consumer.Unsubscribe()
			_ = expect(t, kept, bus.ErrNoHandlers)
		})
	}
}

func TestAWorkerCanBlockOnACallThatTimesOutOrIsCancelled(t *testing.T) {
	b := newBus(t)
	numbers.Subscribe(endpoint(b), func(bus.Message[int]) {})
	worker := b.Endpoint(bus.EndpointOptions{Placement: bus.Worker})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	outcome := make(chan error, 2)
	worker.Post(func() {
		_, err := bus.Call[int](t.Context(), worker, numbers, 0, bus.Timeout(time.Millisecond))
		outcome <- err
		_, err = bus.Call[int](cancelled, worker, numbers, 0)
		outcome <- err
	})
	_ = expect(t, outcome, bus.ErrTimeout)
	_ = expect(t, outcome, context.Canceled)
}

func TestInterceptorsSeeChangeAndStopMessagesAndReplies(t *testing.T) {
	b := newBus(t)
	seen := make(chan string, 10)
	errOut, errIn := errors.New("stopped going out"), errors.New("stopped coming in")
	watch := func(name string, refuse int, err error) bus.Interceptor {
		return func(d *bus.Delivery) error {
			if d.Body == refuse {
				return err
			}
			seen <- fmt.Sprint(name, " ", d.Address, " ", d.Body, " ", d.Reply)
			d.Headers[name] = []string{"yes"}
			return nil
		}
	}
	removeOut, removeIn := b.InterceptOutbound(watch("out", -1, errOut)), b.InterceptInbound(watch("in", -2, errIn))
	e := endpoint(b)
	numbers.Subscribe(e, func(m bus.Message[int]) { m.Reply(len(m.Headers())) })

	reply, err := bus.Call[int](t.Context(), e, numbers, 5)
	if err != nil || reply.Body != 2 || len(reply.Headers()) != 2 {
		t.Errorf("got %+v, %v", reply, err)
	}
	for _, want := range []string{"out numbers 5 false", "in numbers 5 false", "out numbers 2 true", "in numbers 2 true"} {
		if got := next(t, seen); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	_ = expect(t, ask(e, -1), errOut)
	_ = expect(t, ask(e, -2), errIn)
	removeOut()
	removeIn()
	_ = expect(t, ask(e, -1), nil)
	_ = expect(t, ask(e, -2), nil)
}
