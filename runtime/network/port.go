package network

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/carctl/carctl/runtime"
)

// portKey is equal for the servers that may share a port.
type portKey struct {
	protocol, address, name string
	scope                   any
}

var (
	portsMu sync.Mutex
	ports   = map[portKey][]*port{}
)

// port is a listening socket. Its shares all receive from one channel, which gives them connections in turn.
type port struct {
	key      portKey
	listener net.Listener
	accepted chan net.Conn
	closed   chan struct{}
	users    []*runtime.Context // guarded by portsMu
}

// share is one instance's view of a port, as a [net.Listener].
type share struct {
	port    *port
	user    *runtime.Context
	closing sync.Once
	closed  chan struct{}
}

func listen(c *runtime.Context, protocol, address string, o Options) (*share, error) {
	if o.TLS != nil {
		if len(o.TLS.Certificates) == 0 && o.TLS.GetCertificate == nil && o.TLS.GetConfigForClient == nil {
			return nil, errors.New("network: Options.TLS has no certificate; load one with tls.LoadX509KeyPair")
		}
		protocol += "+tls"
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("network: %w; give HOST:PORT, such as 127.0.0.1:8080", err)
	}
	// A new version of a verticle may join the old one's port, but "any port" is a new one for each deployment.
	key := portKey{protocol, resolved.String(), c.Name(), c.Bus()}
	if resolved.Port == 0 {
		key.scope = c.Deployment()
	}

	portsMu.Lock()
	defer portsMu.Unlock()
	i := slices.IndexFunc(ports[key], func(p *port) bool { return !slices.Contains(p.users, c) })
	if i < 0 {
		listener, err := net.ListenTCP("tcp", resolved)
		if err != nil {
			return nil, fmt.Errorf("network: %w; choose another port, or 0 for any that is free", err)
		}
		p := &port{key: key, listener: listener, accepted: make(chan net.Conn), closed: make(chan struct{})}
		i, ports[key] = len(ports[key]), append(ports[key], p)
		go p.accept(c, o)
	}
	p := ports[key][i]
	p.users = append(p.users, c)
	return &share{port: p, user: c, closed: make(chan struct{})}, nil
}

func (p *port) accept(c *runtime.Context, o Options) {
	open := make(chan struct{}, o.MaxConnections)
	release := func() { <-open }
	for {
		select {
		case open <- struct{}{}:
		case <-p.closed:
			return
		}
		conn, err := p.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // most often, no file descriptor is left until a connection ends
			c.Log().Warn("cannot accept a connection", "error", err)
			release()
			time.Sleep(250 * time.Millisecond)
			continue
		}
		select {
		case p.accepted <- &boundedConn{Conn: conn, timeout: o.Timeout, release: release}:
		case <-p.closed:
			conn.Close()
		}
	}
}

func (s *share) Accept() (net.Conn, error) {
	select {
	case conn := <-s.port.accepted:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *share) Addr() net.Addr { return s.port.listener.Addr() }

// Close closes the port too, if this is its last share.
func (s *share) Close() error {
	s.closing.Do(func() {
		close(s.closed)
		portsMu.Lock()
		defer portsMu.Unlock()
		p := s.port
		if p.users = slices.DeleteFunc(p.users, func(c *runtime.Context) bool { return c == s.user }); len(p.users) > 0 {
			return
		}
		close(p.closed)
		p.listener.Close()
		if ports[p.key] = slices.DeleteFunc(ports[p.key], func(other *port) bool { return other == p }); len(ports[p.key]) == 0 {
			delete(ports, p.key)
		}
	})
	return nil
}
