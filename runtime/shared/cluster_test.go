package shared_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/bus/cluster"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/shared"
)

const secret = "test-secret"

var nodeOptions = cluster.Options{Secrets: []string{secret}, Log: slog.New(slog.DiscardHandler)}

// node is a runtime in a real cluster on loopback, with one user.
type node struct {
	user
	cluster *cluster.Cluster
}

type hub struct {
	node
	t       testing.TB
	address string
	serving atomic.Pointer[cluster.Cluster]
}

func newHub(t testing.TB) *hub {
	h := &hub{t: t}
	h.start()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.serving.Load().ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	h.address = server.Listener.Addr().String()
	return h
}

// start runs a new hub at the same address.
func (h *hub) start() {
	rt := newRuntime(h.t, runtime.Options{})
	h.cluster = cluster.Host(rt.Bus(), nodeOptions)
	h.t.Cleanup(h.cluster.Close)
	h.user = newUser(h.t, rt, shared.Cluster)
	h.serving.Store(h.cluster)
}

func (h *hub) join() node {
	rt := newRuntime(h.t, runtime.Options{})
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	defer cancel()
	joined, err := cluster.Join(ctx, rt.Bus(), nodeOptions, cluster.At(h.address, secret))
	if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(joined.Close)
	return node{newUser(h.t, rt, shared.Cluster), joined}
}

func TestALockDiesWithItsNode(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	leaver, stayer := hub.join(), hub.join()
	lock := of(shared.Acquire(leaver.Scope, "l", 0)).ok(t)
	of(shared.NewCounter(leaver.Scope, "n").Add(1)).is(t, 1)
	next := stayer.queueUp(t, "l")
	leaver.cluster.Close()

	of(next).ok(t)
	of(leaver.lossOf(lock)).fails(t, shared.ErrHubAway)
	of(shared.NewCounter(leaver.Scope, "n").Add(1)).fails(t, shared.ErrHubAway)
	of(shared.NewCounter(stayer.Scope, "n").Get()).is(t, 1)
}

func TestWhileTheHubIsAway(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	member := hub.join()
	count, local := shared.NewCounter(member.Scope, "n"), shared.NewCounter(shared.Local(member.c), "n")
	of(count.Add(5)).is(t, 5)
	lock := of(shared.Acquire(member.Scope, "l", 0)).ok(t)
	waiting := member.queueUp(t, "l")
	hub.cluster.Close()

	of(member.lossOf(lock)).fails(t, shared.ErrHubAway)
	of(waiting).fails(t, shared.ErrHubAway)
	of(count.Add(1)).fails(t, shared.ErrHubAway)
	of(local.Add(1)).is(t, 1)

	hub.start()
	bridgetest.Eventually(t, "the member has rejoined", func() bool { return of(count.Get()).err == nil })
	of(count.Add(1)).is(t, 1)
	of(shared.NewCounter(hub.Scope, "n").Get()).is(t, 1)
}

func TestAFullMapCanBeListedFromAMember(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	value := strings.Repeat("v", shared.MaxValueBytes-2)
	for i := range 15 {
		of(shared.NewMap[string](hub.Scope, "m").Put(strconv.Itoa(i), value)).ok(t)
	}
	m := shared.NewMap[string](hub.join().Scope, "m")
	of(m.Put("one more", value)).fails(t, shared.ErrLimit)
	if entries := of(m.Entries()).ok(t); len(entries) != 15 || entries["14"] != value {
		t.Errorf("got %d entries", len(entries))
	}
}

func TestNoPermitOpensTheStoreToABridgeClient(t *testing.T) {
	t.Parallel()
	hub := newHub(t)
	member := hub.join()
	everything := []bridge.Permit{{Regex: ".*"}}
	open, err := bridge.New(member.c.Bus(), bridge.Options{Inbound: everything, Outbound: everything})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(open)
	defer server.Close()
	defer open.Close()
	client := bridgetest.Dial(t, "ws://"+server.Listener.Addr().String()+"/websocket")

	client.Register("bus.private.shared")
	if answer := client.Request("bus.private.shared", `{"Op": 1, "Name": "m", "Key": "k", "Value": "1"}`); answer.Type != "err" {
		t.Errorf("a write was answered with %+v", answer)
	}
	for range 2 { // a client that had registered would get every other request
		of(shared.NewMap[int](member.Scope, "m").Size()).is(t, 0)
	}
}

func BenchmarkAddFromAMember(b *testing.B) {
	count := shared.NewCounter(newHub(b).join().Scope, "n")
	for b.Loop() {
		of(count.Add(1)).ok(b)
	}
}
