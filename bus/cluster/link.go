package cluster

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"
)

const (
	tlsRecord = 16 << 10
	// largestBatch is also the most that a link reads or writes in one system call.
	largestBatch = 128 << 10
)

var errHungUp = errors.New("the connection was closed")

// link is a TCP connection, with TLS on top, that closes itself after a silence.
type link struct {
	*tls.Conn
	life   context.Context
	cut    context.CancelCauseFunc
	socket *socket
}

func newLink(parent context.Context, raw net.Conn, patience time.Duration, secure func(net.Conn) *tls.Conn) *link {
	l := new(link)
	l.life, l.cut = context.WithCancelCause(parent)
	context.AfterFunc(l.life, func() { _ = raw.Close() })
	l.socket = &socket{Conn: raw, in: bufio.NewReaderSize(watched{raw, l.cut, patience}, largestBatch)}
	l.Conn = secure(l.socket)
	return l
}

// Read takes every record of TLS that has arrived, so that NATS gets a batch in one piece.
func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if err != nil || n < tlsRecord {
		return n, err
	}
	l.socket.hurried = true
	for more := 0; err == nil && n < len(p); n += more {
		more, err = l.Conn.Read(p[n:])
	}
	l.socket.hurried = false
	return n, nil // TLS repeats any error but a timeout
}

// Write gathers the records of TLS, which would each be a system call.
func (l *link) Write(p []byte) (int, error) {
	if len(p) <= tlsRecord {
		return l.Conn.Write(p)
	}
	l.socket.cork()
	n, err := l.Conn.Write(p)
	return n, errors.Join(err, l.socket.uncork())
}

// socket buffers the connection under TLS.
type socket struct {
	net.Conn
	in      *bufio.Reader
	hurried bool // reads take only what is buffered

	mu     sync.Mutex
	corked bool
	held   []byte
}

func (s *socket) Read(p []byte) (int, error) {
	if s.hurried && s.in.Buffered() == 0 {
		return 0, os.ErrDeadlineExceeded
	}
	return s.in.Read(p)
}

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.corked {
		return s.Conn.Write(p)
	}
	s.held = append(s.held, p...)
	return len(p), nil
}

func (s *socket) cork() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corked = true
}

func (s *socket) uncork() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.Conn.Write(s.held)
	s.corked, s.held = false, s.held[:0]
	return err
}

// watched cuts its link when a read fails, or waits for too long.
type watched struct {
	conn     net.Conn
	cut      context.CancelCauseFunc
	patience time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	_ = w.conn.SetReadDeadline(time.Now().Add(w.patience)) // if this fails, so does the read
	n, err := w.conn.Read(p)
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		w.cut(fmt.Errorf("nothing came for %v", w.patience))
	} else if err != nil {
		w.cut(errHungUp)
	}
	return n, err
}
