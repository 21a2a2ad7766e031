package network

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/carctl/carctl/runtime"
)

// ErrBacklog closes a socket on which more than [Options.MaxBody] waits to be written.
var ErrBacklog = errors.New("network: the peer reads too slowly; wait for each Write, or raise Options.MaxBody")

// writeOverhead is charged for each waiting write, so that empty ones are bounded too.
const writeOverhead = 64

// wire is what differs between TCP and WebSocket. One goroutine reads, and one at a time writes or ends.
type wire[T any] interface {
	read() (T, error)
	write(T) error
	// offer writes what it can without waiting, and returns what is left.
	offer(T) (rest T, whole bool)
	size(T) int
	end() error
	// halfOpen reports whether a peer that has ended may still be written to.
	halfOpen() bool
}

// Socket is an open connection: a [TCP] or a [WebSocket]. It is a source and a
// sink of package stream. It reads only one item ahead of [Socket.Read], so a
// verticle that is slow to read slows its peer. Its methods are safe from any goroutine.
type Socket[T any] struct {
	c       *runtime.Context
	conn    net.Conn
	wire    wire[T]
	options Options
	outcome runtime.Future[error]
	report  func(error, error)

	mu       sync.Mutex
	wanted   sync.Cond // a Read has come, or reading is over
	readers  []func(T, error)
	readErr  error // why there is no more to read
	writes   []pendingWrite[T]
	backlog  int64
	ended    bool // it takes no more writes
	endSent  bool
	peerDone bool
	closed   bool
	linger   *time.Timer
	withdraw func()
}

type pendingWrite[T any] struct {
	item T
	end  bool
	done func(struct{}, error)
}

func newSocket[T any](c *runtime.Context, conn net.Conn, w wire[T], o Options) *Socket[T] {
	s := &Socket[T]{c: c, conn: conn, wire: w, options: o, withdraw: func() {}}
	s.wanted.L = &s.mu
	s.outcome, s.report = runtime.NewPromise[error](c)
	withdraw := c.Defer(func() { s.abort(runtime.ErrUndeployed) })
	s.mu.Lock()
	s.withdraw = withdraw
	s.mu.Unlock()
	go s.readAll()
	return s
}

// RemoteAddr returns the peer's address.
func (s *Socket[T]) RemoteAddr() net.Addr { return s.conn.RemoteAddr() }

// OnClose calls closed when the connection has gone, with nil if it ended in good order.
func (s *Socket[T]) OnClose(closed func(error)) {
	s.outcome.OnDone(func(err, _ error) { closed(err) })
}

// Read gives the next item, or fails with [io.EOF] when there are no more.
func (s *Socket[T]) Read() runtime.Future[T] {
	f, complete := runtime.NewPromise[T](s.c)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers = append(s.readers, complete)
	s.wanted.Signal()
	if s.readErr != nil {
		s.stopReading(s.readErr)
	}
	return f
}

func (s *Socket[T]) readAll() {
	for {
		item, err := s.wire.read()
		switch {
		case err == nil:
			s.deliver(item)
		case errors.Is(err, io.EOF):
			s.peerEnded()
			return
		default:
			s.abort(err)
			return
		}
	}
}

// deliver waits for a Read. After Close it discards: closing with unread data would reset the connection.
func (s *Socket[T]) deliver(item T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.readers) == 0 && s.readErr == nil {
		s.wanted.Wait()
	}
	if s.readErr == nil {
		s.readers[0](item, nil)
		s.readers[0], s.readers = nil, s.readers[1:]
	}
}

// stopReading fails the reads that wait, and all later ones. The lock is held.
func (s *Socket[T]) stopReading(why error) {
	if s.readErr == nil {
		s.readErr = why
	}
	var none T
	for _, complete := range s.readers {
		complete(none, s.readErr)
	}
	s.readers = nil
	s.wanted.Signal()
}

// Write queues an item, which must not be written to again, and completes when
// the operating system has taken it. Waiting for that is the back-pressure; a
// writer that does not wait may get as far ahead as [ErrBacklog] allows.
func (s *Socket[T]) Write(item T) runtime.Future[struct{}] {
	f, complete := runtime.NewPromise[struct{}](s.c)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ended:
		complete(struct{}{}, net.ErrClosed)
	case s.backlog > s.options.MaxBody:
		complete(struct{}{}, ErrBacklog)
		s.finish(ErrBacklog)
	default:
		s.send(item, complete)
	}
	return f
}

// End tells the peer, after what has been written, that no more will come. Reading goes on.
func (s *Socket[T]) End() runtime.Future[struct{}] {
	f, complete := runtime.NewPromise[struct{}](s.c)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(complete)
	return f
}

// Close is [Socket.End], and reads no more.
func (s *Socket[T]) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopReading(io.EOF)
	s.end(func(struct{}, error) {})
	s.settle()
}

// handTo gives a new socket to a server's handler, and closes it if that panics.
func (s *Socket[T]) handTo(accept func(*Socket[T])) {
	s.c.Post(func() { runOr(func() { accept(s) }, s.Close) })
}
