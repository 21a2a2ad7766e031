// Package network gives verticles HTTP, WebSocket and TCP servers and clients.
//
// It is net/http and net with one addition: results come back on the verticle's
// loop. Routing is an [net/http.ServeMux], and any other handler or middleware
// fits beside a [Handler]. The instances of a deployment share a port. All that
// a verticle opens is closed when it is undeployed.
//
// The network runs on real time, so it is of no use on the lockstep clock.
package network

import (
	"cmp"
	"context"
	"crypto/tls"
	"net/http"
	"time"
)

const (
	defaultMaxBody        = 8 << 20
	defaultMaxConnections = 20_000
	defaultTimeout        = 30 * time.Second
)

// Options configure a server or a [Client]. The zero value is ready to use.
type Options struct {
	// TLS makes a server speak HTTPS or TLS. A client uses it for https and wss URLs, and for [Client.TCP].
	TLS *tls.Config
	// MaxBody bounds, in bytes, a body, a WebSocket message, and what waits to be written to one socket.
	// The default is 8 MiB.
	MaxBody int64
	// MaxConnections bounds the open connections of a server's port, and a
	// client's HTTP connections to one host. More wait for their turn. The default is 20,000.
	MaxConnections int
	// Timeout bounds each wait for a peer: to connect, to finish a request or a
	// message, or to take what is written. It also bounds a [Handler]'s answer,
	// and the whole of a client's request. A quiet socket has no limit. The default is 30 s.
	Timeout time.Duration
	// CheckOrigin decides which pages may open a WebSocket. By default, only the server's own.
	CheckOrigin func(*http.Request) bool
}

func (o Options) withDefaults() Options {
	o.MaxBody = cmp.Or(o.MaxBody, defaultMaxBody)
	o.MaxConnections = cmp.Or(o.MaxConnections, defaultMaxConnections)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	return o
}

type optionsKey struct{}

// optionsOf returns the options of a request's server, or the defaults if that is not from [ServeHTTP].
func optionsOf(ctx context.Context) Options {
	o, _ := ctx.Value(optionsKey{}).(Options)
	return o.withDefaults()
}
