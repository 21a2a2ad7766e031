package bus

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/internal/loop"
)

// Kind says what sort of thing an endpoint is.
type Kind uint8

// The kinds of endpoint.
const (
	Program    Kind = iota // Go code outside any verticle
	Verticle               // an instance of a verticle
	Connection             // a client of a bridge
	Node                   // another machine of a cluster
)

func (k Kind) String() string { return [...]string{"program", "verticle", "connection", "node"}[k] }

// Origin says who sent a message. The bus sets it, and no two endpoints of a
// bus ever share an ID, so a sender cannot pass for another.
type Origin struct {
	ID   uint64 // never 0
	Kind Kind
	Name string
}

func (o Origin) String() string { return fmt.Sprintf("%v %d (%s)", o.Kind, o.ID, o.Name) }

// Disconnected is published by a [Connection] or [Node] endpoint as it closes,
// after its last message. The origin says which.
var Disconnected = NewTopic[struct{}]("bus.disconnected", LocalOnly())

// Placement says where an endpoint's handlers run.
type Placement uint8

// The placements.
const (
	SharedLoop Placement = iota // on one of the shared event loops; handlers must not block
	OwnLoop                     // on an event loop that no other endpoint can delay
	Worker                      // on a goroutine of its own; handlers may block
	// Relay runs handlers on the sender's goroutine, with no mailbox. It is for a
	// transport that has a bounded queue of its own: its handlers must be safe
	// for concurrent use, never block, and report losses with [Consumer.Drop].
	Relay
)

// EndpointOptions describe an [Endpoint].
type EndpointOptions struct {
	Name      string
	Kind      Kind
	Placement Placement
	// ComputeDelay holds each batch of work back for this long in lockstep.
	ComputeDelay time.Duration
	// OnPanic is told of a handler's panic, after it has been logged.
	OnPanic func(error)
}

// Party is an [Endpoint], or something that has one, such as a verticle's context.
type Party interface {
	Endpoint() *Endpoint
}

// Endpoint is one sender and consumer on a bus. Its handlers, reply callbacks,
// timers and posted functions never overlap. Its methods, and sending on its
// behalf, are safe from any goroutine.
type Endpoint struct {
	bus     *Bus
	origin  Origin
	strand  *loop.Strand
	relay   bool
	peer    bool // it is a [Peer], whose own node runs the interceptors of its side
	hub     bool
	onPanic func(error)
	closed  atomic.Bool
	trace   atomic.Pointer[span] // the traced request that it is handling

	// Shared by all its messages that have no options, so that they allocate nothing.
	sent, published envelope

	mu    sync.Mutex
	owned map[resource]uint64 // with the order of arrival, so that lockstep repeats
	count uint64
}

// resource is a consumer or a claim.
type resource interface{ release() }

// Endpoint adds an endpoint to the bus.
func (b *Bus) Endpoint(o EndpointOptions) *Endpoint {
	e := &Endpoint{
		bus:     b,
		origin:  Origin{ID: b.lastID.Add(1), Kind: o.Kind, Name: o.Name},
		relay:   o.Placement == Relay,
		onPanic: o.OnPanic,
		owned:   map[resource]uint64{},
	}
	e.sent, e.published = envelope{from: e}, envelope{from: e, published: true}
	placement := [...]loop.Placement{SharedLoop: loop.Shared, OwnLoop: loop.Own, Worker: loop.Worker, Relay: loop.Shared}
	e.strand = b.scheduler.NewStrand(loop.StrandOptions{
		Name: o.Name, Placement: placement[o.Placement], Delay: o.ComputeDelay, OnPanic: e.panicked,
	})
	return e
}

func (e *Endpoint) panicked(p *loop.Panic) {
	e.bus.log.Error("a handler panicked", "in", e.origin.Name, "panic", p.Value, "stack", string(p.Stack))
	if e.onPanic != nil {
		e.onPanic(p)
	}
}

// Endpoint returns e, which makes it a [Party].
func (e *Endpoint) Endpoint() *Endpoint { return e }

// Origin is what the endpoint's messages carry.
func (e *Endpoint) Origin() Origin { return e.origin }

// Now returns the time on the bus's monotonic clock, which starts at zero.
func (e *Endpoint) Now() time.Duration { return e.bus.scheduler.Now() }

// Post runs f in turn with the endpoint's handlers. Unlike a mailbox it has no
// bound. It reports false if the endpoint is closed.
func (e *Endpoint) Post(f func()) bool { return e.strand.Post(loop.Func(f)) }

// Timer is a handle on [Endpoint.After] or [Endpoint.Every].
type Timer struct{ timer loop.Timer }

// Stop cancels the timer. Called from one of the endpoint's handlers, it
// guarantees that the timer does not fire afterwards.
func (t *Timer) Stop() { t.timer.Stop() }

// Reset makes the timer fire next after d, even if it has fired or been stopped.
func (t *Timer) Reset(d time.Duration) { t.timer.Reset(d) }

// After runs f once, after d.
func (e *Endpoint) After(d time.Duration, f func()) *Timer { return e.timer(d, 0, e.Carry(f)) }

// Every runs f each period. Ticks that a stall swallowed are skipped, not made
// up. It panics if the period is not positive.
func (e *Endpoint) Every(period time.Duration, f func()) *Timer {
	if period <= 0 {
		panic("bus: Every needs a positive period")
	}
	return e.timer(period, period, f)
}

func (e *Endpoint) timer(first, period time.Duration, f func()) *Timer {
	t := new(Timer)
	t.timer.Init(e.strand, period, loop.Func(f))
	t.Reset(first)
	return t
}

// own ties r to the endpoint's life, and releases it at once if that is over.
func (e *Endpoint) own(r resource) {
	e.mu.Lock()
	open := e.owned != nil
	if open {
		e.count++
		e.owned[r] = e.count
	}
	e.mu.Unlock()
	if !open {
		r.release()
	}
}

func (e *Endpoint) disown(r resource) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.owned, r)
}

// Close releases the endpoint's consumers, claims and timers. Requests in its
// mailboxes fail, and replies to its own requests are discarded.
func (e *Endpoint) Close() {
	e.mu.Lock()
	owned := e.owned
	e.owned = nil
	e.mu.Unlock()
	if owned == nil {
		return
	}
	for _, r := range slices.SortedFunc(maps.Keys(owned), func(x, y resource) int { return cmp.Compare(owned[x], owned[y]) }) {
		r.release()
	}
	if e.origin.Kind == Connection || e.origin.Kind == Node {
		_ = Disconnected.Publish(e, struct{}{}) // a full mailbox has counted it
	}
	e.closed.Store(true)
	e.strand.Close()
}
