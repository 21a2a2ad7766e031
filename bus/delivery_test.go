package bus_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/carctl/carctl/bus"
)

type reading struct {
	Volts float64   `json:"volts"`
	Cells []float32 `json:"cells,omitempty"`
}

var (
	numbers  = bus.At[int]("numbers")
	readings = bus.NewTopic[reading]("readings", bus.Check(func(r reading) error {
		if r.Volts < 0 {
			return errors.New("volts is negative")
		}
		return nil
	}))
	orders = bus.NewTopic[string]("orders", bus.Exclusive())
)

func TestPublishReachesAllAndSendTakesTurns(t *testing.T) {
	b := newBus(t)
	sender, first, second := endpoint(b), endpoint(b), endpoint(b)
	a, c := collect(first, numbers), collect(second, numbers)
	must(t, numbers.Publish(sender, 100))
	for i := range 4 {
		must(t, numbers.Send(sender, i))
	}
	settle(t, first)
	settle(t, second)
	if got := fmt.Sprint(bodies(a), bodies(c)); got != "[100 0 2] [100 1 3]" && got != "[100 1 3] [100 0 2]" {
		t.Errorf("got %s", got)
	}
}

func TestWithoutAConsumerOnlySendFails(t *testing.T) {
	e := endpoint(newBus(t))
	numbers.Subscribe(e, func(bus.Message[int]) {}).Unsubscribe()
	must(t, numbers.Publish(e, 1))
	if err := numbers.Send(e, 1); !errors.Is(err, bus.ErrNoHandlers) {
		t.Errorf("send: %v", err)
	}
}

func TestOrderHoldsPerSenderAcrossAddresses(t *testing.T) {
	const senders, each, addresses = 4, 3000, 7
	b := newBus(t)
	receiver := endpoint(b)
	last, count := map[uint64]int{}, 0
	topics := make([]bus.Topic[int], addresses)
	for i := range topics {
		topics[i] = bus.At[int](fmt.Sprint("lane.", i))
		topics[i].Subscribe(receiver, func(m bus.Message[int]) {
			if m.Body != last[m.Origin().ID]+1 {
				t.Errorf("%d came after %d", m.Body, last[m.Origin().ID])
			}
			last[m.Origin().ID] = m.Body
			count++
		}, bus.Mailbox(senders*each))
	}
	var wg sync.WaitGroup
	for range senders {
		wg.Go(func() {
			e := endpoint(b)
			for n := 1; n <= each; n++ {
				send := topics[n*n%addresses].Send
				if n%3 == 0 {
					send = topics[n%addresses].Publish
				}
				if err := send(e, n); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	settle(t, receiver)
	if count != senders*each {
		t.Errorf("got %d messages", count)
	}
}

func TestAFullMailboxRefusesAndCounts(t *testing.T) {
	var reported []string
	b := bus.New(bus.Options{OnDrop: func(address string) { reported = append(reported, address) }})
	defer b.Close()
	slow, release := stalled(t, b)
	got := collect(slow, numbers, bus.Mailbox(2))
	sender := endpoint(b)
	must(t, errors.Join(numbers.Send(sender, 1), numbers.Send(sender, 2)))
	for _, err := range []error{numbers.Send(sender, 3), numbers.Publish(sender, 4)} {
		if !errors.Is(err, bus.ErrMailboxFull) {
			t.Errorf("got %v", err)
		}
	}
	release()
	if all := bodies(got); !slices.Equal(all, []int{1, 2}) {
		t.Errorf("got %v", all)
	}
	want := []bus.AddressStats{{Address: "numbers", Consumers: 1, Dropped: 2}}
	if !slices.Equal(b.Stats(), want) || b.Dropped() != 2 || len(reported) != 2 {
		t.Errorf("stats %v, total %d, reported %v", b.Stats(), b.Dropped(), reported)
	}
}

func TestKeepLatestKeepsTheNewestInOrderWithOtherAddresses(t *testing.T) {
	b := newBus(t)
	slow, release := stalled(t, b)
	var got []int
	record := func(m bus.Message[int]) { got = append(got, m.Body) }
	other := bus.At[int]("other")
	numbers.Subscribe(slow, record, bus.KeepLatest(2))
	other.Subscribe(slow, record)
	sender := endpoint(b)
	for i := range 10 {
		must(t, numbers.Publish(sender, i))
	}
	must(t, errors.Join(other.Send(sender, -1), numbers.Send(sender, 10)))
	release()
	if !slices.Equal(got, []int{9, -1, 10}) || b.Dropped() != 9 {
		t.Errorf("got %v, dropped %d", got, b.Dropped())
	}
}

func TestTypedSendAndPublishDoNotAllocate(t *testing.T) {
	b := newBus(t)
	sender := endpoint(b)
	handled := make(chan struct{}, 3)
	for range 2 {
		readings.Subscribe(endpoint(b), func(bus.Message[reading]) { handled <- struct{}{} })
	}
	body := reading{Volts: 7.4, Cells: []float32{3.7, 3.7}}
	round := func() {
		must(t, readings.Send(sender, body))
		must(t, readings.Publish(sender, body))
		<-handled
		<-handled
		<-handled
	}
	if n := testing.AllocsPerRun(500, round); n != 0 {
		t.Errorf("%v allocations", n)
	}
	readings.Tap(endpoint(b), func(bus.Message[reading]) {})
	if n := testing.AllocsPerRun(500, round); n != 0 {
		t.Errorf("%v allocations with a tap", n)
	}
}

func TestBodiesCrossBetweenGoAndJSON(t *testing.T) {
	for _, topic := range []bus.Topic[reading]{readings, bus.At[reading]("undeclared")} {
		e := endpoint(newBus(t))
		raw := bus.At[json.RawMessage](topic.Address())
		typed, text, loose := collect(e, topic), collect(e, raw), collect(e, bus.At[map[string]any](topic.Address()))
		must(t, raw.Publish(e, json.RawMessage(`{"volts":7.5}`)))
		must(t, topic.Publish(e, reading{Volts: 7.5}))
		for range 2 {
			a, b, c := next(t, typed).Body, next(t, text).Body, next(t, loose).Body
			if a.Volts != 7.5 || string(b) != `{"volts":7.5}` || c["volts"] != 7.5 {
				t.Errorf("got %v, %s, %v", a, b, c)
			}
		}
	}
}

func TestBadBodiesAreRefusedWithAReason(t *testing.T) {
	e := endpoint(newBus(t))
	got := collect(e, readings)
	raw := bus.At[json.RawMessage]("readings")
	type chain struct {
		Next  *chain
		Value float64
	}
	for reason, errs := range map[string][]error{
		"volts is negative":                         {readings.Send(e, reading{Volts: -1}), raw.Send(e, []byte(`{"volts":-1}`))},
		"volts must be a finite number, not string": {raw.Send(e, []byte(`{"volts":"7"}`))},
		"volts must be a finite number":             {raw.Send(e, []byte(`{"volts":1e999}`))},
		"the body must be an object, not array":     {raw.Send(e, []byte(`[]`))},
		"NaN or an infinity": {
			readings.Send(e, reading{Volts: math.NaN()}),
			readings.Publish(e, reading{Cells: []float32{1, float32(math.Inf(-1))}}),
			bus.At[[2][2]float64]("grid").Publish(e, [2][2]float64{1: {1: math.Inf(1)}}),
			bus.At[any]("loose").Publish(e, map[string]any{"a": []any{math.NaN()}}),
			bus.At[chain]("chain").Publish(e, chain{Next: &chain{Value: math.NaN()}}),
		},
	} {
		for _, err := range errs {
			if !errors.Is(err, bus.ErrInvalid) || !strings.Contains(err.Error(), reason) {
				t.Errorf("want %q, got %v", reason, err)
			}
		}
	}
	cycle := &chain{}
	cycle.Next = cycle
	must(t, bus.At[*chain]("chain").Publish(e, cycle))
	if settle(t, e); len(got) != 0 {
		t.Errorf("%d got through", len(got))
	}
}

func TestMessagesCarryOriginAndHeaders(t *testing.T) {
	b := newBus(t)
	sender := b.Endpoint(bus.EndpointOptions{Name: "phone", Kind: bus.Connection})
	twin := b.Endpoint(bus.EndpointOptions{Name: "phone", Kind: bus.Connection})
	listener := endpoint(b)
	got, gone := collect(listener, numbers), collect(listener, bus.Disconnected)
	must(t, numbers.Publish(sender, 1, bus.Headers{"x-Trace": {"a", "b"}}))
	m := next(t, got)
	if m.Origin() != sender.Origin() || m.Origin() == twin.Origin() || m.Headers().Get("X-TRACE") != "a" || !m.Published() || m.WantsReply() {
		t.Errorf("origin %v, headers %v", m.Origin(), m.Headers())
	}
	sender.Close()
	if who := next(t, gone).Origin(); who != sender.Origin() {
		t.Errorf("%v was reported closed", who)
	}
	if err := numbers.Send(sender, 1); !errors.Is(err, bus.ErrClosed) {
		t.Errorf("a closed endpoint sent: %v", err)
	}
}

func TestAnExclusiveTopicHasOnePublisher(t *testing.T) {
	b := newBus(t)
	owner, other := endpoint(b), endpoint(b)
	refused := func(what string, err error) {
		t.Helper()
		if !errors.Is(err, bus.ErrExclusive) {
			t.Errorf("%s: %v", what, err)
		}
	}
	refused("before any claim", orders.Publish(owner, "go"))
	must(t, orders.Claim(owner))
	must(t, orders.Publish(owner, "go"))
	refused("a second claim", orders.Claim(other))
	refused("another's send", orders.Send(other, "go"))
	refused("as JSON", bus.At[json.RawMessage]("orders").Publish(other, []byte(`"go"`)))
	owner.Close()
	must(t, errors.Join(orders.Claim(other), orders.Publish(other, "go")))
}

func TestATapSeesAllAndIsNoConsumer(t *testing.T) {
	e := endpoint(newBus(t))
	var seen []int
	numbers.Tap(e, func(m bus.Message[int]) { seen = append(seen, m.Body); m.Reply("tap") })
	if err := numbers.Send(e, 1); !errors.Is(err, bus.ErrNoHandlers) {
		t.Errorf("with only a tap: %v", err)
	}
	numbers.Subscribe(e, func(m bus.Message[int]) { m.Reply("consumer") })
	reply, err := bus.Call[string](t.Context(), e, numbers, 2)
	must(t, errors.Join(err, numbers.Publish(e, 3)))
	if settle(t, e); reply.Body != "consumer" || !slices.Equal(seen, []int{1, 2, 3}) {
		t.Errorf("reply %q, seen %v", reply.Body, seen)
	}
}

func TestLocalOnlyKeepsOtherNodesOut(t *testing.T) {
	b := newBus(t)
	here, there := endpoint(b), b.Endpoint(bus.EndpointOptions{Kind: bus.Node})
	local, remote := collect(here, numbers, bus.LocalOnly()), collect(there, numbers)
	open := collect(here, numbers)
	must(t, errors.Join(
		numbers.Publish(there, 1), numbers.Send(there, 2), numbers.Send(there, 3),
		numbers.Publish(here, 4, bus.LocalOnly()), numbers.Send(here, 5, bus.LocalOnly()), numbers.Send(here, 6, bus.LocalOnly()),
		numbers.Publish(here, 7),
	))
	settle(t, here)
	settle(t, there)
	if got := fmt.Sprint(bodies(local), bodies(remote), bodies(open)); got != "[4 5 7] [7] [1 2 3 4 6 7]" {
		t.Errorf("got %s", got)
	}
}

func TestUnusedAddressesAreForgotten(t *testing.T) {
	b := newBus(t)
	e := endpoint(b)
	for i := range 1000 {
		bus.At[int](fmt.Sprint("brief.", i)).Subscribe(e, func(bus.Message[int]) {})
	}
	before := len(b.Stats())
	if e.Close(); before != 1000 || len(b.Stats()) != 0 {
		t.Errorf("%d addresses before, %d after", before, len(b.Stats()))
	}
}
