package bus

import (
	"crypto/rand"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/internal/loop"
)

// TraceHeader marks a request to be traced, with a name of the sender's
// choosing. The bus adds "/" and a step to it for each request in the chain, and
// puts it on the requests that a handler of the request makes.
const TraceHeader = "carctl-trace"

// Bounds that end the trace of a chain which does not end by itself.
const (
	stepLength     = 6
	maxTraceLength = 32 + 64*(1+stepLength)
	maxBranches    = 256 // the requests traced for one handled request
)

// Span is one traced request, as the node on which it was made saw it.
type Span struct {
	// Path is the request's [TraceHeader]. Without its last step, it is its parent's.
	Path     string
	Address  string
	From, To Origin
	Began    time.Duration // on that node's clock
	Ended    bool
	Took     time.Duration
	Error    string
}

// Spans is where a traced request is published: when it finds a consumer, and again when it ends.
var Spans = NewTopic[Span]("bus.private.spans")

// span is a traced request under way.
type span struct {
	bus      *Bus
	path     string
	parent   *span // what its requester was handling, if that was on this node
	branches atomic.Int32

	mu   sync.Mutex
	told Span
}

// beginSpan traces a request that has the header, or that a traced handler makes.
func (c *call) beginSpan() {
	parent, path := c.from.trace.Load(), ""
	if given := c.headers[TraceHeader]; len(given) > 0 {
		path = given[0]
	} else if parent != nil && parent.branches.Add(1) <= maxBranches {
		path = parent.path
	} else if s := c.from.bus.snare.Load(); s != nil && s.address == c.address && c.from.bus.snare.CompareAndSwap(s, nil) {
		path = s.name
	}
	if path == "" || len(path) > maxTraceLength {
		return
	}
	path = strings.ToValidUTF8(path, "?") + "/" + rand.Text()[:stepLength]
	headers := Headers{}
	maps.Copy(headers, c.headers)
	headers[TraceHeader] = []string{path}
	c.headers = headers
	c.span = &span{bus: c.from.bus, path: path, parent: parent, told: Span{Path: path, Address: c.address, From: c.from.origin, Began: c.from.Now()}}
}

func (s *span) reach(to *Endpoint) { s.tell(func(told *Span) { told.To = to.origin }) }

func (s *span) end(err error) {
	s.tell(func(told *Span) {
		if told.Ended, told.Took = true, s.bus.scheduler.Now()-told.Began; err != nil {
			told.Error = err.Error()
		}
	})
}

// tell publishes from the bus's own loop, since the caller may hold a transport's lock.
func (s *span) tell(change func(*Span)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.told)
	told, own := s.told, s.bus.own
	own.strand.Post(loop.Func(func() { _ = Spans.Publish(own, told) })) // a full mailbox has counted it
}

// within makes s the span that the endpoint is handling, until leave is called.
func (e *Endpoint) within(s *span) (leave func()) {
	outer := e.trace.Swap(s)
	return func() { e.trace.Store(outer) }
}

func (b *mailbox[T]) handleTraced(m Message[T]) {
	defer b.endpoint.within(m.env.call.span)()
	b.handle(m)
}

// Carry returns f, tied to the traced request that the endpoint is handling, if
// there is one. Call it in a handler, for a function that will run later in turn
// with the handlers. Reply callbacks and [Endpoint.After] do so themselves.
func (e *Endpoint) Carry(f func()) func() {
	s := e.trace.Load()
	if s == nil {
		return f
	}
	return func() {
		defer e.within(s)()
		f()
	}
}

// snare is a trace that waits for its request.
type snare struct{ address, name string }

// TraceNext traces the next request to an address, as if its [TraceHeader] were
// name. Stop gives up waiting, and reports whether a request came. Only one
// trace may wait at a time: for another, ok is false.
func (b *Bus) TraceNext(address, name string) (stop func() (caught bool), ok bool) {
	s := &snare{address, name}
	return func() bool { return !b.snare.CompareAndSwap(s, nil) }, b.snare.CompareAndSwap(nil, s)
}
