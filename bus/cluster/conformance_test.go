package cluster_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
)

type reading struct {
	Volts  float64   `json:"volts"`
	Ranges []float32 `json:"ranges"`
	Image  []byte    `json:"image"`
}

var readings = bus.NewTopic[reading]("test.readings", bus.Check(func(r reading) error {
	if r.Volts < 0 {
		return errors.New("volts below zero")
	}
	return nil
}))

// stage has a sender and two places for consumers, which may or may not be one node.
type stage struct {
	nodes                 []*node
	sender, first, second *bus.Endpoint
}

func (s stage) sync(t *testing.T) {
	t.Helper()
	for _, n := range s.nodes {
		n.sync(t)
	}
}

// conform runs one test in one process, and across two and three nodes.
func conform(t *testing.T, test func(*testing.T, stage)) {
	t.Parallel()
	for name, places := range map[string][]int{
		"one process": {0, 0, 0}, "hub to guest": {0, 1, 1}, "guest to hub and itself": {1, 0, 1}, "guest to guest and hub": {1, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			all := []*node{{bus: newBus(t)}}
			if n := slices.Max(places) + 1; n > 1 {
				all = nodes(t, n)
			}
			test(t, stage{all, all[places[0]].endpoint(), all[places[1]].endpoint(), all[places[2]].endpoint()})
		})
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %.300s, want %.300s", fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

func TestPublishReachesEachConsumerOnce(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		a, b, own := collect(s.first, readings), collect(s.second, readings), collect(s.sender, readings)
		s.sync(t)
		sent := reading{7.4, []float32{0.1, 2}, []byte{0, 255}}
		must(t, readings.Publish(s.sender, sent))
		s.sync(t)
		s.sync(t) // an echo would be back by now
		for _, got := range [][]reading{drain(t, s.first, a), drain(t, s.second, b), drain(t, s.sender, own)} {
			equal(t, got, []reading{sent})
		}
	})
}

func TestSendsGoRoundAllConsumers(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		topic := bus.At[int]("turns")
		places := []*bus.Endpoint{s.sender, s.first, s.first, s.second}
		var got []chan bus.Message[int]
		for _, e := range places {
			got = append(got, collect(e, topic))
		}
		s.sync(t)
		for i := range 40 {
			must(t, topic.Send(s.sender, i))
		}
		s.sync(t)
		seen := map[int]bool{}
		for i, e := range places {
			share := drain(t, e, got[i])
			equal(t, len(share), 10)
			for _, n := range share {
				seen[n] = true
			}
		}
		equal(t, len(seen), 40)
	})
}

func TestTapsSeeEverythingOnceAndTakeNoTurn(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		topic, tapped := bus.At[int]("tapped"), make(chan bus.Message[int], 100)
		topic.Tap(s.first, func(m bus.Message[int]) { m.Reply(-1); tapped <- m })
		s.sync(t)
		equal(t, topic.Send(s.sender, 0), bus.ErrNoHandlers)
		for _, e := range []*bus.Endpoint{s.sender, s.first, s.second} {
			topic.Subscribe(e, func(m bus.Message[int]) { m.Reply(m.Body) })
		}
		s.sync(t)
		for i := 1; i <= 3; i++ {
			reply, err := bus.Call[int](within(t), s.sender, topic, i)
			must(t, err)
			equal(t, reply.Body, i)
		}
		must(t, errors.Join(topic.Send(s.sender, 4), topic.Send(s.sender, 5), topic.Send(s.sender, 6), topic.Publish(s.sender, 7)))
		s.sync(t)
		equal(t, drain(t, s.first, tapped), []int{0, 1, 2, 3, 4, 5, 6, 7})
	})
}

func TestOrderHoldsAcrossAddressesAndSizes(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		var topics []bus.Topic[[]byte]
		got := make(chan []byte, 1000)
		for i := range 3 {
			topics = append(topics, bus.At[[]byte](fmt.Sprint("ordered.", i)))
			topics[i].Subscribe(s.first, func(m bus.Message[[]byte]) { got <- m.Body })
		}
		s.sync(t)
		body := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, []int{1, 900, 5, 70_000, 1100}[i%5]) }
		for i := range 100 {
			must(t, topics[i%3].Send(s.sender, body(i)))
		}
		for i := range 100 {
			equal(t, next(t, got), body(i))
		}
	})
}

func TestRepliesChainWithTheirHeaders(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		var answer func(e *bus.Endpoint) func(bus.Message[int], error)
		finished := make(chan string, 1)
		answer = func(e *bus.Endpoint) func(bus.Message[int], error) {
			return func(m bus.Message[int], err error) {
				trail := bus.Headers{"Trail": append(slices.Clone(m.Headers()["Trail"]), fmt.Sprint(m.Body))}
				switch {
				case err != nil || m.Body == 5:
					finished <- fmt.Sprint(trail, err, m.WantsReply())
				case m.Body == 4:
					m.Reply(5, trail)
				default:
					bus.ReplyAndRequest(e, m, m.Body+1, answer(e), trail)
				}
			}
		}
		topic := bus.At[int]("chain")
		topic.Subscribe(s.first, func(m bus.Message[int]) { answer(s.first)(m, nil) })
		s.sync(t)
		bus.Request(s.sender, topic, 0, answer(s.sender), bus.Headers{"Trail": {"", "\xff\r\n"}})
		equal(t, next(t, finished), "map[Trail:[ \xff\r\n 0 1 2 3 4 5]] <nil> false")
	})
}

func TestFailuresKeepTheirKind(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		topic := bus.At[string]("failing")
		topic.Subscribe(s.first, func(m bus.Message[string]) {
			switch m.Body {
			case "fail":
				m.Fail(-42, "no")
			case "panic":
				panic("ouch")
			case "nan":
				m.Reply(math.NaN())
			case "text":
				m.Reply("no number")
			}
		})
		readings.Subscribe(s.first, func(bus.Message[reading]) {})
		s.sync(t)
		ask := func(address string, body any, options ...bus.SendOption) error {
			_, err := bus.Call[float64](within(t), s.sender, bus.At[any](address), body, options...)
			return err
		}
		equal(t, ask("failing", "fail"), &bus.Failure{Code: -42, Message: "no"})
		for i, c := range []struct{ got, want error }{
			{ask("nobody", ""), bus.ErrNoHandlers},
			{ask("failing", "panic"), bus.ErrRecipient},
			{ask("failing", "silence", bus.Timeout(5*time.Millisecond)), bus.ErrTimeout},
			{ask("failing", "nan"), bus.ErrInvalid},
			{ask("failing", "text"), bus.ErrInvalid},
			{ask("failing", 3), bus.ErrInvalid},
			{ask("test.readings", reading{Volts: -1}), bus.ErrInvalid},
		} {
			if !errors.Is(c.got, c.want) {
				t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
			}
		}
	})
}

func TestAFullMailboxFailsTheRequest(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		at := s.nodes[len(s.nodes)-1]
		worker, entered, gate := at.bus.Endpoint(bus.EndpointOptions{Placement: bus.Worker}), make(chan bool, 2), make(chan bool)
		defer close(gate)
		topic := bus.At[int]("full")
		topic.Subscribe(worker, func(bus.Message[int]) { entered <- true; <-gate }, bus.Mailbox(1))
		s.sync(t)
		must(t, topic.Send(s.sender, 1))
		next(t, entered)
		must(t, topic.Send(s.sender, 2))
		s.sync(t)
		_, err := bus.Call[int](within(t), s.sender, topic, 3)
		equal(t, err, bus.ErrMailboxFull)
		equal(t, at.bus.Dropped(), uint64(1))
	})
}

func TestAnyStringIsAnAddress(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		addresses := []string{"", " ", "*", ">", "a..b", "a b\r\n", "\x00\xff", "駐車場", "data.1.2", strings.Repeat("long", 50_000)}
		for i, address := range addresses {
			bus.At[int](address).Subscribe(s.first, func(m bus.Message[int]) { m.Reply(i) })
		}
		s.sync(t)
		for i, address := range addresses {
			reply, err := bus.Call[int](within(t), s.sender, bus.At[int](address), 0)
			must(t, err)
			equal(t, reply.Body, i)
		}
	})
}

func echoed[In, Out any](t *testing.T, s stage, body any) Out {
	t.Helper()
	address := fmt.Sprint("echo.", reflect.TypeFor[In]())
	defer bus.At[In](address).Subscribe(s.first, func(m bus.Message[In]) { m.Reply(m.Body) }).Unsubscribe()
	s.sync(t)
	var reply bus.Message[Out]
	var err error
	if text, isJSON := body.(json.RawMessage); isJSON {
		reply, err = bus.Call[Out](within(t), s.sender, bus.At[json.RawMessage](address), text)
	} else {
		reply, err = bus.Call[Out](within(t), s.sender, bus.At[any](address), body)
	}
	must(t, err)
	return reply.Body
}

func TestBodiesConvertAlike(t *testing.T) {
	type tree struct{ Children []*tree }
	type mixed struct {
		When  time.Time
		Loose any
	}
	type plain struct {
		Raw   json.RawMessage
		Keys  map[int]string
		Maybe *uint64
		Text  string
	}
	conform(t, func(t *testing.T, s stage) {
		odd := json.RawMessage(`{"z": 12345678901234567890123, "a":[1.0,"\u00e9"]}`)
		equal(t, echoed[json.RawMessage, json.RawMessage](t, s, odd), odd)
		typed, text := reading{1, []float32{0.1}, []byte("hi")}, json.RawMessage(`{"volts":1,"ranges":[0.1],"image":"aGk="}`)
		equal(t, echoed[json.RawMessage, reading](t, s, typed), typed)
		equal(t, echoed[reading, json.RawMessage](t, s, text), text)
		equal(t, echoed[any, any](t, s, json.RawMessage(`[1,"a",null]`)), []any{1.0, "a", nil})
		equal(t, echoed[int, float64](t, s, 3.0), 3.0)
		equal(t, echoed[struct{}, struct{}](t, s, struct{}{}), struct{}{})
		equal(t, echoed[tree, tree](t, s, tree{[]*tree{{}}}), tree{[]*tree{{}}})
		m := mixed{time.Unix(1e9, 5).UTC(), "x"}
		equal(t, echoed[mixed, mixed](t, s, m), m)
		p := plain{odd, map[int]string{-1: ""}, new(uint64(math.MaxUint64)), "\xff"}
		equal(t, echoed[plain, plain](t, s, p), p)
		large := reading{Ranges: make([]float32, 140_000), Image: make([]byte, 3<<20)}
		equal(t, echoed[reading, reading](t, s, large).Image, large.Image)
	})
}

func TestInterceptorsRunOnceEachWay(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		var outbound, inbound atomic.Int32
		for _, n := range s.nodes {
			for count, add := range map[*atomic.Int32]func(bus.Interceptor) func(){&outbound: n.bus.InterceptOutbound, &inbound: n.bus.InterceptInbound} {
				defer add(func(d *bus.Delivery) error {
					if d.Address == "intercepted" {
						d.Headers["Seen"] = append(d.Headers["Seen"], fmt.Sprint(count.Add(1)))
					}
					return nil
				})()
			}
		}
		topic := bus.At[int]("intercepted")
		topic.Subscribe(s.first, func(m bus.Message[int]) { m.Reply(0, m.Headers()) })
		s.sync(t)
		reply, err := bus.Call[int](within(t), s.sender, topic, 0)
		must(t, err)
		equal(t, reply.Headers()["Seen"], []string{"1", "1", "2", "2"})
	})
}

func TestUnsubscribingSpreads(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		topic := bus.At[int]("brief")
		consumer := topic.Subscribe(s.first, func(bus.Message[int]) {})
		s.sync(t)
		must(t, topic.Send(s.sender, 1))
		consumer.Unsubscribe()
		s.sync(t)
		equal(t, topic.Send(s.sender, 2), bus.ErrNoHandlers)
	})
}
