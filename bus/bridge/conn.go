package bridge

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/carctl/carctl/internal/pace"
)

// pacingHijacker gives the WebSocket library a [sharedConn] that is read at a pace.
type pacingHijacker struct {
	http.ResponseWriter
	conn *sharedConn
	pace *pace.Pace
}

func (h *pacingHijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		limitUnsent(tcp)
	}
	h.conn = &sharedConn{Conn: h.pace.Conn(conn)}
	return h.conn, buffered, nil
}

// unsentBytes is how little the kernel should hold for a slow client: what it
// holds can no longer be replaced by something newer.
const unsentBytes = 4 << 10

// sharedConn keeps the library's pongs and closing message out of the middle of a batch.
type sharedConn struct {
	net.Conn
	mu sync.Mutex
	// renewal, if set, becomes the read deadline when the library's buffer next runs
	// dry, which is far less often than a busy client is heard. It is the reader's.
	renewal time.Duration
}

func (c *sharedConn) Read(p []byte) (int, error) {
	if c.renewal > 0 {
		_ = c.SetReadDeadline(time.Now().Add(c.renewal)) // if it is closed, the read says so
		c.renewal = 0
	}
	return c.Conn.Read(p)
}

func (c *sharedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Conn.Write(p)
}

func (c *sharedConn) batch(patience time.Duration, writes func(*bufio.Writer)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.SetWriteDeadline(time.Now().Add(patience)) // if it is closed, the write says so
	return writeBatch(c.Conn, writes)
}

var batchBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, batchBytes) }}

// writeBatch turns the writes of many small messages into one system call.
func writeBatch(to io.Writer, writes func(*bufio.Writer)) error {
	buffer := batchBuffers.Get().(*bufio.Writer)
	defer batchBuffers.Put(buffer)
	buffer.Reset(to)
	defer buffer.Reset(nil)
	writes(buffer)
	return buffer.Flush()
}
