// Package cluster makes one bus of the buses of several processes.
//
// One node is the hub, and runs an embedded NATS server that listens on no port.
// The others reach it through a route of its HTTP server, over TLS, once both
// ends have proved a shared secret. Only addresses that another node listens to
// are encoded or leave the process. Package node sets all this up in one call.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime/shared"
)

// Limits of a cluster.
const (
	// MaxMessage bounds a message's encoded body, address and headers together, in bytes.
	MaxMessage = 32 << 20
	// MaxNodes bounds the nodes of a cluster, the hub included.
	MaxNodes = 64
)

// Path is the route on which the hub's HTTP server must serve its [Cluster].
const Path = "/cluster"

const (
	defaultPatience = 5 * time.Second
	// farewell is how long Close waits for queued messages to arrive.
	farewell = 500 * time.Millisecond
)

// Why a node may not join. Test for them with [errors.Is].
var (
	ErrSecret  = errors.New("wrong secret")
	ErrVersion = errors.New("incompatible version")
	ErrNoHub   = errors.New("not the hub of a cluster")
)

// ErrApart is what [Cluster.Sync] returns on a node that is cut off from its hub.
var ErrApart = errors.New("cluster: this node is not linked to its hub")

// Options describe this node.
type Options struct {
	// Name gets a suffix such as "-2" if another node has it.
	Name string
	// Secrets are those that a hub accepts. A joining node proves its [Target]'s.
	Secrets []string
	// Version is the program's release, such as v1.2.3. Nodes whose major versions
	// differ, or before v1 their minor ones, refuse each other.
	Version string
	// About is a few facts that other nodes see in [Member].
	About map[string]string
	// Patience is the silence after which a link is given up. The default is 5 s.
	Patience time.Duration
	// Log defaults to [slog.Default].
	Log *slog.Logger
}

// Member is another node.
type Member struct {
	Name  string            `json:"name"`
	Hub   bool              `json:"hub"`
	About map[string]string `json:"about"`
	// Origin is what its messages carry here, until it leaves.
	Origin bus.Origin `json:"-"`
	// RoundTrip is smoothed over the last few heartbeats, which are 50 ms apart.
	RoundTrip time.Duration `json:"round_trip_ns"`
	// Silent is the time since anything came from it.
	Silent time.Duration `json:"silent_ns"`
}

// Change says that a node has joined or left.
type Change struct {
	Member
	Joined bool `json:"joined"`
}

// Changed is published on this node alone, after [Cluster.Members] has changed.
// When a node has joined, its consumers can be reached.
var Changed = bus.NewTopic[Change]("cluster.changed", bus.LocalOnly())

// Cluster is this node's part in a cluster. Its methods are safe from any goroutine.
type Cluster struct {
	bus      *bus.Bus
	options  Options
	endpoint *bus.Endpoint
	rank     rank
	life     context.Context
	end      context.CancelFunc
	work     sync.WaitGroup
	guest    chan struct{}
	hub      hub

	firstLook sync.Once
	settled   chan struct{}
	refusal   error // written before settled is closed

	mu   sync.Mutex
	name string
	mesh *mesh // nil while the node is alone
}

func newCluster(b *bus.Bus, o Options, tier int) *Cluster {
	o.Log, o.Patience = cmp.Or(o.Log, slog.Default()), cmp.Or(o.Patience, defaultPatience)
	c := &Cluster{
		bus: b, options: o, name: cmp.Or(o.Name, "node"), guest: make(chan struct{}), settled: make(chan struct{}),
		endpoint: b.Endpoint(bus.EndpointOptions{Name: "cluster"}),
		rank:     rank{Tier: tier, Started: time.Now().UnixNano(), Instance: rand.Text()},
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.hub.init(c)
	return c
}

// Host makes this node a hub. Serve the result on [Path]. While no node has
// joined it runs nothing.
func Host(b *bus.Bus, o Options) *Cluster {
	shared.SetRole(b, shared.Hub)
	c := newCluster(b, o, tierHub)
	c.looked(nil)
	return c
}

// Self returns this node's name, which may gain a suffix when it joins.
func (c *Cluster) Self() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.name
}

// Members lists the other nodes, by name.
func (c *Cluster) Members() []Member {
	if m := c.current(); m != nil {
		return m.members()
	}
	return nil
}

// Guest is closed once this node has joined another, and is no hub.
func (c *Cluster) Guest() <-chan struct{} { return c.guest }

func (c *Cluster) isGuest() bool { return closed(c.guest) }

// Sync waits until every other node has what this one registered, unregistered
// and sent before the call, or has left.
func (c *Cluster) Sync(ctx context.Context) error {
	m := c.current()
	if m != nil {
		if err := m.sync(ctx); err != nil {
			return err
		}
	}
	if c.isGuest() && (m == nil || m.life.Err() != nil) {
		return ErrApart
	}
	return nil
}

// Close leaves the cluster, after up to half a second for messages still on
// their way. The bus works on alone.
func (c *Cluster) Close() {
	ctx, cancel := context.WithTimeout(c.life, farewell)
	defer cancel()
	_ = c.Sync(ctx) // what has not arrived by now is lost, as on any broken link
	c.end()
	c.hub.close()
	c.work.Wait()
	c.endpoint.Close()
}

func (c *Cluster) current() *mesh {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.mesh
}

func (c *Cluster) enter(m *mesh, name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mesh, c.name = m, name
}
