package shared

import (
	"fmt"
	"log/slog"
	goruntime "runtime"
	"sync"
	"time"
	"weak"

	"github.com/carctl/carctl/bus"
)

// Role is a process's part in keeping cluster-wide data.
type Role uint8

// The roles.
const (
	Alone  Role = iota // keeps the data for itself; the default
	Hub                // keeps the data, and serves the other nodes
	Member             // keeps nothing, and asks the hub
)

// SetRole is for the package that links a bus to others. A process that becomes a
// [Member] drops the cluster-wide data that it kept, with a warning in the log,
// and one that stops being a member starts with none. Either way, its verticles
// lose their cluster-wide locks.
func SetRole(b *bus.Bus, role Role) { keeperOf(b).setRole(role) }

// keeper is the shared data of one bus. Operations on data that it keeps run at
// once, on the caller's goroutine; its endpoint runs timers and talks to other nodes.
type keeper struct {
	endpoint *bus.Endpoint

	mu         sync.Mutex
	role       Role
	local      *store
	cluster    *store // nil on a member
	serving    bus.Consumer[request]
	locks      map[uint64]*Lock // held or awaited by this process's verticles, by ticket
	lastTicket uint64
	hub        uint64 // on a member, the origin ID of the hub's last reply
	renewing   bool
}

// keepers holds both sides weakly: a bus keeps its keeper alive, as a consumer.
var keepers = struct {
	sync.Mutex
	byBus map[weak.Pointer[bus.Bus]]weak.Pointer[keeper]
}{byBus: map[weak.Pointer[bus.Bus]]weak.Pointer[keeper]{}}

func keeperOf(b *bus.Bus) *keeper {
	keepers.Lock()
	defer keepers.Unlock()
	key := weak.Make(b)
	if k := keepers.byBus[key].Value(); k != nil {
		return k
	}
	k := &keeper{endpoint: b.Endpoint(bus.EndpointOptions{Name: "shared", Placement: bus.OwnLoop}), locks: map[uint64]*Lock{}}
	k.local, k.cluster = newStore(k), newStore(k)
	bus.Disconnected.Subscribe(k.endpoint, k.nodeLeft)
	keepers.byBus[key] = weak.Make(k)
	goruntime.AddCleanup(b, func(key weak.Pointer[bus.Bus]) {
		keepers.Lock()
		defer keepers.Unlock()
		delete(keepers.byBus, key)
	}, key)
	return k
}

func (k *keeper) setRole(role Role) {
	k.mu.Lock()
	defer k.mu.Unlock()
	was := k.role
	if role == was {
		return
	}
	if was == Hub {
		k.serving.Unsubscribe()
	}
	if role == Member || was == Member {
		k.startAfresh(role)
	}
	if k.role = role; role == Hub {
		k.serving = storeTopic.Subscribe(k.endpoint, k.serve)
	}
}

func (k *keeper) startAfresh(role Role) {
	why := fmt.Errorf("%w: another node has become the hub", ErrHubAway)
	if old := k.cluster; old != nil {
		old.evict(func(uint64) bool { return true }, why)
		if old.table.bytes > 0 {
			slog.Warn("another node is the hub now, so the cluster-wide data that this one kept is dropped", "bytes", old.table.bytes)
		}
	}
	k.loseClusterLocks(why)
	if k.cluster = nil; role != Member {
		k.cluster = newStore(k)
	}
}

func (k *keeper) serve(m bus.Message[request]) {
	k.mu.Lock()
	defer k.mu.Unlock()
	done, from := answerTo(m), m.Origin()
	switch err := m.Body.check(); {
	case from.Kind != bus.Node:
		done(reply{}, fmt.Errorf("%w: this address serves only other nodes; use package shared", ErrInvalid))
	case k.role != Hub:
		done(reply{}, ErrHubAway)
	case err != nil:
		done(reply{}, err)
	default:
		k.cluster.apply(from.ID, m.Body, done)
	}
}

func (k *keeper) nodeLeft(m bus.Message[struct{}]) {
	gone := m.Origin()
	if gone.Kind != bus.Node {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.cluster != nil {
		k.cluster.evict(func(node uint64) bool { return node == gone.ID }, ErrHubAway)
	} else if gone.ID == k.hub {
		k.loseClusterLocks(fmt.Errorf("%w: the link to %s dropped", ErrHubAway, gone.Name))
	}
}

func (k *keeper) do(clusterWide bool, r request, done answer) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.route(clusterWide, r, done)
}

// route takes a request to whoever keeps its scope. The mutex is held, and is again when done runs.
func (k *keeper) route(clusterWide bool, r request, done answer) {
	switch {
	case !clusterWide:
		k.local.apply(thisNode, r, done)
	case k.cluster != nil:
		k.cluster.apply(thisNode, r, done)
	default:
		k.askHub(r, done)
	}
}

func (k *keeper) askHub(r request, done answer) {
	timeout := answerTimeout
	if r.Op == opLock {
		timeout += r.Duration
	}
	bus.Request(k.endpoint, storeTopic, r, func(m bus.Message[reply], err error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		if err == nil {
			k.hub = m.Origin().ID
		}
		done(m.Body, fromBus(err))
	}, bus.Timeout(timeout))
}

// after runs f with the mutex held. Stopping the timer may come too late, so f checks that it still applies.
func (k *keeper) after(d time.Duration, f func()) *bus.Timer {
	return k.endpoint.After(d, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		f()
	})
}
