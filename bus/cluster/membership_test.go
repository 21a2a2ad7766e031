package cluster_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/cluster"
)

func (n *node) answerTo(address string) {
	bus.At[int](address).Subscribe(n.endpoint(), func(m bus.Message[int]) { m.Reply(m.Body) })
}

func (n *node) ask(t *testing.T, address string) error {
	e := n.endpoint()
	defer e.Close()
	_, err := bus.Call[int](within(t), e, bus.At[int](address), 0)
	return err
}

// awaitOneBus waits until each node answers every other, on its index.
func awaitOneBus(t *testing.T, all ...*node) {
	t.Helper()
	for i := range all {
		for j, from := range all {
			eventually(t, fmt.Sprint("node ", i, " answers node ", j), func() bool { return from.ask(t, fmt.Sprint(i)) == nil })
		}
	}
}

func answerByIndex(all ...*node) {
	for i, n := range all {
		n.answerTo(fmt.Sprint(i))
	}
}

func TestANodesConsumersLeaveWithIt(t *testing.T) {
	t.Parallel()
	all := nodes(t, 3)
	leaver, asker := all[1], all[2].endpoint()
	topic, failed := bus.At[int]("leaving"), make(chan error, 1)
	asked, changes := collect(leaver.endpoint(), topic), collect(asker, cluster.Changed)
	leaver.sync(t)
	bus.Request(asker, topic, 0, func(_ bus.Message[int], err error) { failed <- err }, bus.Timeout(time.Hour))
	equal(t, next(t, asked).Origin().Name, "guest2")

	leaver.Close()
	equal(t, next(t, failed), bus.ErrNoHandlers)
	change := next(t, changes).Body
	for change.Joined {
		change = next(t, changes).Body
	}
	equal(t, change.Name, "guest1")
	for _, n := range []*node{all[0], all[2]} {
		eventually(t, "its consumer has gone", func() bool { return topic.Send(n.endpoint(), 0) != nil })
		n.awaitMembers(t, 1)
	}
}

func TestAfterAPartitionAllAreBack(t *testing.T) {
	t.Parallel()
	hasty := func(name string) cluster.Options {
		o := options(name)
		o.Patience = time.Second
		return o
	}
	hub := host(t, hasty("hub"))
	link := newRelay(t, hub.address)
	near, far := join(t, hub.address, hasty("near")), join(t, link.address, hasty("far"))
	answerByIndex(hub, near, far)
	awaitOneBus(t, hub, near, far)

	link.frozen.Store(true)
	hub.awaitMembers(t, 1)
	near.awaitMembers(t, 1)
	far.awaitMembers(t, 0)
	failsWith(t, hub.ask(t, "2"), bus.ErrNoHandlers)
	failsWith(t, near.ask(t, "2"), bus.ErrNoHandlers)
	failsWith(t, far.ask(t, "0"), bus.ErrNoHandlers)
	failsWith(t, far.Sync(within(t)), cluster.ErrApart)
	must(t, far.ask(t, "2"))
	far.answerTo("registered meanwhile")

	link.frozen.Store(false)
	awaitOneBus(t, hub, near, far)
	eventually(t, "a new consumer is known too", func() bool { return near.ask(t, "registered meanwhile") == nil })
	equal(t, far.Self(), "far")
}

func TestGuestsRejoinAHubThatReturns(t *testing.T) {
	t.Parallel()
	var serving atomic.Pointer[node]
	serving.Store(host(t, options("hub")))
	door := listen(t)
	server := &http.Server{ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serving.Load().ServeHTTP(w, r)
	})}
	go func() { _ = server.Serve(door) }()
	defer server.Close()
	a, b := join(t, door.Addr().String(), options("a")), join(t, door.Addr().String(), options("b"))
	answerByIndex(a, b)
	awaitOneBus(t, a, b)

	serving.Load().Close()
	a.awaitMembers(t, 0)
	b.awaitMembers(t, 0)
	must(t, a.ask(t, "0"))
	failsWith(t, a.ask(t, "1"), bus.ErrNoHandlers)

	serving.Store(host(t, options("hub")))
	serving.Load().answerTo("2")
	awaitOneBus(t, a, b, serving.Load())
}

func form(t *testing.T, at net.Listener, directed bool, others ...net.Listener) *node {
	b := newBus(t)
	return serve(t, at, b, cluster.Form(b, options("node"), func(_ context.Context, try func(cluster.Target)) error {
		for _, l := range others {
			try(cluster.Target{Address: l.Addr().String(), Secret: secret})
		}
		return nil
	}, directed))
}

func hubsAmong(all ...*node) (hubs []int) {
	for i, n := range all {
		select {
		case <-n.Guest():
		default:
			hubs = append(hubs, i)
		}
	}
	return hubs
}

func TestNodesStartedAtOnceFormOneBus(t *testing.T) {
	t.Parallel()
	for _, directed := range []bool{false, true} {
		doors := []net.Listener{listen(t), listen(t), listen(t), listen(t)}
		var all []*node
		for _, door := range doors {
			all = append(all, form(t, door, directed, doors...)) // its own too
		}
		answerByIndex(all...)
		awaitOneBus(t, all...)
		equal(t, len(hubsAmong(all...)), 1)
	}
}

func TestADirectedNodeGivesWayToAYoungerOne(t *testing.T) {
	t.Parallel()
	first, second := listen(t), listen(t)
	all := []*node{form(t, first, true, second), form(t, second, false, first)}
	answerByIndex(all...)
	awaitOneBus(t, all...)
	equal(t, hubsAmong(all...), []int{1})
}
