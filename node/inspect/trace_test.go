package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/inspect"
)

// relay answers requests to an address by asking the next one.
func (m *machine) relay(name, address, next string) {
	e := m.endpoint(name)
	bus.At[any](address).Subscribe(e, func(asked bus.Message[any]) {
		bus.Request(e, bus.At[any](next), asked.Body, func(_ bus.Message[any], _ error) { asked.Reply("done") })
	})
}

func (m *machine) awaitConsumers(address string, n int) {
	bridgetest.Eventually(m.t, address+" has its consumers", func() bool {
		return slices.ContainsFunc(m.bus.Stats(), func(s bus.AddressStats) bool { return s.Address == address && s.Consumers == n })
	})
}

func outline(steps []inspect.Step) string {
	var lines []string
	for _, s := range steps {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%d %s on %s: %s > %s %s", s.Depth, s.Address, s.Node, s.From, s.To, s.Error)))
	}
	return strings.Join(lines, "\n")
}

func TestAChainIsTracedAcrossNodes(t *testing.T) {
	hub := start(t, node.Options{Name: "hub", Cluster: &node.ClusterOptions{}})
	leaf := start(t, node.Options{Name: "leaf", Cluster: &node.ClusterOptions{Join: hub.Address}})
	hub.relay("shop", "order", "price")
	leaf.relay("pricer", "price", "tax")
	hub.relay("taxer", "tax", "nobody")
	hub.awaitConsumers("price", 1)
	leaf.awaitConsumers("tax", 1)
	leaf.awaitConsumers(bus.Spans.Address(), 2)
	const want = `0 order on hub: %s > shop
1 price on hub: shop > node leaf
2 price on leaf: node hub > pricer
3 tax on leaf: pricer > node hub
4 tax on hub: node leaf > taxer
5 nobody on hub: taxer >  bus: no handlers`

	// On a busy machine a span may miss its trace, so ask until one is whole.
	traced := request("order")
	traced.Trace = true
	bridgetest.Eventually(t, "its own request is traced", func() bool {
		outcome, err := hub.Deliver(hub.ctx, traced)
		t.Log(outline(outcome.Trace), err)
		return outline(outcome.Trace) == fmt.Sprintf(want, "carctl bus") && string(outcome.Reply) == `"done"`
	})

	customer := hub.endpoint("customer")
	customer.Every(20*time.Millisecond, func() { bus.Request(customer, bus.At[any]("order"), 1, func(bus.Message[any], error) {}) })
	bridgetest.Eventually(t, "another's request is traced", func() bool {
		steps, err := hub.TraceNext(hub.ctx, "order", time.Minute)
		t.Log(outline(steps), err)
		return outline(steps) == fmt.Sprintf(want, "customer")
	})
}

func TestAChainWithoutAnEndHasABoundedTrace(t *testing.T) {
	m := start(t, node.Options{})
	e, left := m.endpoint("deep"), 500
	bus.At[any]("again").Subscribe(e, func(asked bus.Message[any]) {
		if left--; left == 0 {
			asked.Reply(nil)
			return
		}
		bus.Request(e, bus.At[any]("again"), nil, func(bus.Message[any], error) { asked.Reply(nil) })
	})
	traced := request("again")
	traced.Trace = true
	if outcome, err := m.Deliver(m.ctx, traced); err != nil || len(outcome.Trace) == 0 || len(outcome.Trace) > 70 {
		t.Errorf("got %d steps and %v", len(outcome.Trace), err)
	}
}
