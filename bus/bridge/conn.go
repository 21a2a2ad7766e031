package bridge

import (
	"bufio"
	"net"
	"net/http"
	"sync"

	"github.com/carctl/carctl/internal/pace"
)

// batchingHijacker gives the WebSocket library a [batchingConn].
type batchingHijacker struct {
	http.ResponseWriter
	conn *batchingConn
	pace *pace.Pace
}

func (h *batchingHijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		limitUnsent(tcp)
	}
	h.conn = &batchingConn{Conn: h.pace.Conn(conn)}
	return h.conn, buffered, nil
}

// unsentBytes is how little the kernel should hold for a slow client: what it
// holds can no longer be replaced by something newer.
const unsentBytes = 4 << 10

// batchingConn turns the writes of many small messages into one system call.
type batchingConn struct {
	net.Conn
	mu      sync.Mutex
	pending *bufio.Writer // nil outside a batch
}

var batchBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, batchBytes) }}

func (c *batchingConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending != nil {
		return c.pending.Write(p)
	}
	return c.Conn.Write(p)
}

func (c *batchingConn) batch(writes func() error) error {
	buffer := batchBuffers.Get().(*bufio.Writer)
	defer batchBuffers.Put(buffer)
	buffer.Reset(c.Conn)
	defer buffer.Reset(nil)
	c.mu.Lock()
	c.pending = buffer
	c.mu.Unlock()

	err := writes()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending = nil
	if err != nil {
		return err
	}
	return buffer.Flush()
}
