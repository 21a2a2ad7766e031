package cluster_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/cluster"
)

const (
	secret   = "a secret for the tests"
	patience = time.Minute
)

var quiet = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// node is a bus with its part in a cluster, if it has one.
type node struct {
	*cluster.Cluster
	bus     *bus.Bus
	address string
}

func options(name string) cluster.Options {
	return cluster.Options{Name: name, Secrets: []string{secret}, Log: quiet, Patience: patience}
}

func newBus(t testing.TB) *bus.Bus {
	b := bus.New(bus.Options{Log: quiet})
	t.Cleanup(b.Close)
	return b
}

func listen(t testing.TB) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func serve(t testing.TB, l net.Listener, b *bus.Bus, c *cluster.Cluster) *node {
	server := &http.Server{Handler: c, ReadHeaderTimeout: patience}
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() {
		c.Close()
		_ = server.Close()
	})
	return &node{c, b, l.Addr().String()}
}

func host(t testing.TB, o cluster.Options) *node {
	b := newBus(t)
	return serve(t, listen(t), b, cluster.Host(b, o))
}

func join(t testing.TB, address string, o cluster.Options) *node {
	t.Helper()
	b := newBus(t)
	c, err := cluster.Join(within(t), b, o, cluster.At(address, secret))
	must(t, err)
	t.Cleanup(c.Close)
	return &node{Cluster: c, bus: b}
}

// nodes returns a hub and its guests, once all know each other.
func nodes(t testing.TB, n int) []*node {
	all := []*node{host(t, options("hub"))}
	for i := 1; i < n; i++ {
		all = append(all, join(t, all[0].address, options(fmt.Sprint("guest", i))))
	}
	for _, each := range all {
		each.awaitMembers(t, n-1)
	}
	return all
}

func (n *node) endpoint() *bus.Endpoint { return n.bus.Endpoint(bus.EndpointOptions{Name: "test"}) }

func (n *node) sync(t testing.TB) {
	t.Helper()
	if n.Cluster != nil {
		must(t, n.Sync(within(t)))
	}
}

func (n *node) awaitMembers(t testing.TB, want int) {
	t.Helper()
	eventually(t, fmt.Sprint(n.Self(), " sees ", want, " others"), func() bool { return len(n.Members()) == want })
}

func within(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("it never came true that " + what)
		}
	}
}

func collect[T any](e *bus.Endpoint, t bus.Topic[T], options ...bus.ConsumerOption) chan bus.Message[T] {
	got := make(chan bus.Message[T], 10_000)
	t.Subscribe(e, func(m bus.Message[T]) { got <- m }, options...)
	return got
}

func next[T any](t testing.TB, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return v
}

// drain returns the bodies that have reached e's consumer so far.
func drain[T any](t testing.TB, e *bus.Endpoint, got chan bus.Message[T]) (all []T) {
	t.Helper()
	done := make(chan struct{})
	e.Post(func() { close(done) })
	next(t, done)
	for len(got) > 0 {
		all = append(all, (<-got).Body)
	}
	return all
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
