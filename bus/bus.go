// Package bus is an event bus in the style of Vert.x: publish, send and
// request/reply on string addresses, with typed bodies and bounded mailboxes.
//
// Everything is done on behalf of an [Endpoint], which gives each message its
// [Origin] and runs its own handlers one at a time. A verticle's context is
// one; other code gets one from [Bus.Endpoint].
//
// Bodies pass by value, with no encoding and no allocation for send and
// publish, so a slice or map in a body must never be written again. Where the
// sender's type is not the consumer's, the body is converted through JSON.
// Messages reach an endpoint in the order in which a sender sent them, across
// all its addresses.
package bus

import (
	"cmp"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/carctl/carctl/internal/loop"
)

// Options configure a [Bus]. The zero value is ready to use.
type Options struct {
	// Log receives panics of handlers. The default is [slog.Default].
	Log *slog.Logger
	// OnDrop is told of each message that a mailbox drops. It runs on the
	// sender's goroutine, and must not block.
	OnDrop func(address string)
	// Scheduler is how package runtime shares its loops. Other code leaves it
	// nil, and gets one loop for each core.
	Scheduler *loop.Scheduler
}

// Bus routes messages between the endpoints of one process.
type Bus struct {
	log          *slog.Logger
	onDrop       func(address string)
	scheduler    *loop.Scheduler
	timeouts     *loop.Strand // for blocking calls, whose own strand cannot run a timer
	interceptors atomic.Pointer[interceptors]
	observer     atomic.Pointer[Observer]
	snare        atomic.Pointer[snare] // see TraceNext
	own          *Endpoint
	routes       sync.Map // address to *route
	lastID       atomic.Uint64
	dropped      atomic.Uint64

	mu       sync.Mutex // guards watchers, and changes to routes and interceptors
	watchers []*func(address string)
}

// New returns a running bus.
func New(o Options) *Bus {
	b := &Bus{log: cmp.Or(o.Log, slog.Default()), onDrop: o.OnDrop, scheduler: o.Scheduler}
	if b.scheduler == nil {
		b.scheduler = loop.NewReal(runtime.GOMAXPROCS(0))
	}
	b.own = b.Endpoint(EndpointOptions{Name: "bus", Placement: OwnLoop})
	b.timeouts = b.own.strand
	return b
}

// Close ends the bus's loops.
func (b *Bus) Close() { b.scheduler.Close() }

// AddressStats describes one address.
type AddressStats struct {
	Address   string
	Consumers int // those of other nodes too; taps are not counted
	Dropped   uint64
}

// Stats lists the addresses in use, sorted. The count of drops of an address
// that is not a declared topic lasts only while something listens to it.
func (b *Bus) Stats() []AddressStats {
	var stats []AddressStats
	b.routes.Range(func(address, _ any) bool {
		if v := b.view(address.(string)); v != nil {
			stats = append(stats, AddressStats{v.route.address, len(v.turns[anywhere]), v.route.dropped.Load()})
		}
		return true
	})
	slices.SortFunc(stats, func(x, y AddressStats) int { return cmp.Compare(x.Address, y.Address) })
	return stats
}

// Dropped counts the messages that any mailbox has ever dropped.
func (b *Bus) Dropped() uint64 { return b.dropped.Load() }
