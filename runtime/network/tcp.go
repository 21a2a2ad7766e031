package network

import (
	"bytes"
	"context"
	"crypto/tls"
	"net"

	"github.com/carctl/carctl/runtime"
)

// TCP is a socket of bytes. They are read in pieces that need not match those written.
type TCP = Socket[[]byte]

// ServeTCP calls accept on the verticle's loop for each connection to address,
// which is HOST:PORT. Instances that name the same address take connections in turn.
func ServeTCP(c *runtime.Context, address string, accept func(*TCP), o Options) (*Server, error) {
	o = o.withDefaults()
	share, err := listen(c, "tcp", address, o)
	if err != nil {
		return nil, err
	}
	c.Defer(func() { share.Close() })
	go func() {
		for {
			conn, err := share.Accept()
			if err != nil {
				return
			}
			go func() {
				if s, err := openTCP(c, conn, tls.Server, o); err != nil {
					c.Log().Warn("a TLS handshake failed", "peer", conn.RemoteAddr(), "error", err)
				} else {
					s.handTo(accept)
				}
			}()
		}
	}()
	return &Server{c: c, share: share}, nil
}

// TCP connects to address, which is HOST:PORT; with TLS, if the client has [Options.TLS].
func (cl *Client) TCP(address string) runtime.Future[*TCP] {
	return background(cl.c, func() (*TCP, error) {
		conn, err := cl.dial(cl.c.Lifetime(), "tcp", address)
		if err != nil {
			return nil, err
		}
		return openTCP(cl.c, conn, func(conn net.Conn, config *tls.Config) *tls.Conn {
			if config.ServerName == "" {
				config = config.Clone()
				config.ServerName, _, _ = net.SplitHostPort(address) // it has been dialled
			}
			return tls.Client(conn, config)
		}, cl.options)
	})
}

func openTCP(c *runtime.Context, conn net.Conn, secure func(net.Conn, *tls.Config) *tls.Conn, o Options) (*TCP, error) {
	if o.TLS != nil {
		ctx, cancel := context.WithTimeout(c.Lifetime(), o.Timeout)
		defer cancel()
		secured := secure(conn, o.TLS)
		if err := secured.HandshakeContext(ctx); err != nil {
			conn.Close()
			return nil, err
		}
		conn = secured
	}
	return newSocket(c, conn, &tcpWire{conn: conn, buffer: make([]byte, firstBuffer)}, o), nil
}

// A socket's read buffer doubles each time that it fills, so that only busy sockets have large ones.
const firstBuffer, largestBuffer = 1 << 10, 64 << 10

type tcpWire struct {
	conn   net.Conn
	buffer []byte
}

func (w *tcpWire) read() ([]byte, error) {
	n, err := w.conn.Read(w.buffer)
	if n == 0 {
		return nil, err
	}
	data := bytes.Clone(w.buffer[:n]) // an error that came with data comes again with the next read
	if n == len(w.buffer) && n < largestBuffer {
		w.buffer = make([]byte, 2*n)
	}
	return data, nil
}

func (w *tcpWire) write(data []byte) error {
	_, err := w.conn.Write(data)
	return err
}

func (w *tcpWire) offer(data []byte) ([]byte, bool) {
	plain, ok := w.conn.(*boundedConn)
	if !ok {
		return data, false
	}
	n := plain.offer(data[:min(len(data), largestBuffer)]) // more would hold the verticle's loop too long
	return data[n:], n == len(data)
}

func (w *tcpWire) size(data []byte) int { return len(data) }
func (w *tcpWire) end() error           { return w.conn.(halfCloser).CloseWrite() }
func (w *tcpWire) halfOpen() bool       { return true }
