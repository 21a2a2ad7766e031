// Package pace makes a client wait that sends too much.
package pace

import (
	"context"
	"io"
	"net"

	"golang.org/x/time/rate"
)

// ReadBytes is the least that one read counts for, since it costs a system call.
const ReadBytes = 256

// Pace is an allowance. A nil one has no limit.
type Pace struct {
	alive   context.Context
	limiter *rate.Limiter
}

// New returns nil unless perSecond is positive. Waiting ends with alive.
func New(alive context.Context, perSecond int) *Pace {
	if perSecond <= 0 {
		return nil
	}
	// A burst is short, since a reader does not yield during one.
	return &Pace{alive, rate.NewLimiter(rate.Limit(perSecond), max(perSecond/10, 1))}
}

// Wait takes so much from the allowance.
func (p *Pace) Wait(n int) (err error) {
	for ; p != nil && n > 0 && err == nil; n -= p.limiter.Burst() {
		err = p.limiter.WaitN(p.alive, min(n, p.limiter.Burst()))
	}
	return err
}

// Reader charges for each byte that is read, whether or not it ever makes a message.
func (p *Pace) Reader(r io.Reader) io.Reader {
	if p == nil {
		return r
	}
	return reader{r, p}
}

// Conn is [Pace.Reader] for a connection.
func (p *Pace) Conn(c net.Conn) net.Conn {
	if p == nil {
		return c
	}
	return conn{c, reader{c, p}}
}

type reader struct {
	from io.Reader
	pace *Pace
}

func (r reader) Read(into []byte) (int, error) {
	n, err := r.from.Read(into)
	if err == nil {
		err = r.pace.Wait(max(n, ReadBytes))
	}
	return n, err
}

type conn struct {
	net.Conn
	paced reader
}

func (c conn) Read(into []byte) (int, error) { return c.paced.Read(into) }
