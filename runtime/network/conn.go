package network

import (
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// writeStep is how much a peer must take within each timeout.
const writeStep = 64 << 10

// boundedConn gives up on a peer that stops reading. It bounds each step of a
// write and not the whole, so that a long download can take as long as it needs.
type boundedConn struct {
	net.Conn
	timeout     time.Duration
	release     func() // if not nil, called once as it closes
	closing     sync.Once
	hasDeadline atomic.Bool // its user has set one, which then stands
}

func (c *boundedConn) Write(data []byte) (written int, err error) {
	for step := range slices.Chunk(data, writeStep) {
		if !c.hasDeadline.Load() {
			_ = c.Conn.SetWriteDeadline(time.Now().Add(c.timeout)) // if it is closed, the write says so
		}
		n, err := c.Conn.Write(step)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (c *boundedConn) SetDeadline(t time.Time) error {
	c.hasDeadline.Store(!t.IsZero())
	return c.Conn.SetDeadline(t)
}

func (c *boundedConn) SetWriteDeadline(t time.Time) error {
	c.hasDeadline.Store(!t.IsZero())
	return c.Conn.SetWriteDeadline(t)
}

func (c *boundedConn) CloseWrite() error { return c.Conn.(halfCloser).CloseWrite() }

func (c *boundedConn) Close() error {
	if c.release != nil {
		defer c.closing.Do(c.release)
	}
	return c.Conn.Close()
}

type halfCloser interface{ CloseWrite() error }
