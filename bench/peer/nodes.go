package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
)

// body is what passes between nodes.
var body = make([]byte, 100)

// tally is a hub's consumer. It counts messages, and answers requests with the count.
type tally uint64

func (t *tally) answer() []byte {
	answer := make([]byte, len(body))
	binary.BigEndian.PutUint64(answer, uint64(*t))
	return answer
}

// link is a guest's way to its hub's tally.
type link struct {
	send       func()
	ask        func(answers chan<- []byte)
	roundTrips func(more func() bool)
}

func (l link) trials() trials {
	return trials{"send": l.stream, "request": func(deadline time.Time) float64 {
		start := time.Now()
		return perSecond(repeat(l.roundTrips, deadline), start)
	}}
}

// stream ends each burst with a request, whose answer lets another burst go.
func (l link) stream(deadline time.Time) float64 {
	const burst, mostInFlight = 1024, 4
	answers := make(chan []byte, mostInFlight)
	count := func() int { return int(binary.BigEndian.Uint64(<-answers)) }
	l.ask(answers)
	before, start := count(), time.Now()
	var sent, arrived int
	for ; time.Now().Before(deadline); sent += burst {
		if sent >= burst*mostInFlight {
			count()
		}
		for range burst - 1 {
			l.send()
		}
		l.ask(answers)
	}
	for range min(sent/burst, mostInFlight) {
		arrived = count() - before
	}
	if arrived != sent {
		panic(fmt.Sprintf("%d of %d messages arrived", arrived, sent))
	}
	return perSecond(sent, start)
}

var (
	counted = bus.NewTopic[[]byte]("count")
	// either has a consumer on each node.
	either = bus.NewTopic[[]byte]("either")
)

func newNodeRuntime() *runtime.Runtime {
	rt := runtime.New(runtime.Options{})
	deploy(rt, 1, func(c *runtime.Context) {
		either.Subscribe(c, func(m bus.Message[[]byte]) { m.Reply(body) })
	})
	return rt
}

func carctlHub(string) (string, trials) {
	rt := newNodeRuntime()
	deploy(rt, 1, func(c *runtime.Context) {
		var count tally
		counted.Subscribe(c, func(m bus.Message[[]byte]) {
			if count++; m.WantsReply() {
				m.Reply(count.answer())
			}
		})
	})
	from := rt.Bus().Endpoint(bus.EndpointOptions{Name: "sender"})
	address := startNode(rt, node.Options{Cluster: &node.ClusterOptions{}}).Address()
	return address, trials{"failover": func(deadline time.Time) float64 { return failover(from, deadline) }}
}

// failover returns the seconds until requests no longer go to a guest that has just frozen.
func failover(from *bus.Endpoint, deadline time.Time) float64 {
	const answersInARow = 4
	start := time.Now()
	for answered := 0; answered < answersInARow; {
		if time.Now().After(deadline) {
			return math.NaN()
		}
		answered++
		if _, err := bus.Call[[]byte](context.Background(), from, either, body, bus.Timeout(50*time.Millisecond)); err != nil {
			answered = 0
		}
	}
	return time.Since(start).Seconds()
}

func carctlGuest(hub string) (string, trials) {
	rt, ctx := newNodeRuntime(), context.Background()
	must(got(node.Join(ctx, rt.Bus(), node.JoinOptions{Target: hub})).Sync(ctx))
	from := rt.Bus().Endpoint(bus.EndpointOptions{Name: "sender"})
	return "ready", link{
		send: func() { must(counted.Send(from, body)) },
		ask: func(answers chan<- []byte) {
			bus.Request(from, counted, body, func(m bus.Message[[]byte], err error) { answers <- got(m, err).Body })
		},
		roundTrips: func(more func() bool) { requestWhile(rt, counted, body, more) },
	}.trials()
}
