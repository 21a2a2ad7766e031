package network

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/carctl/carctl/runtime"
)

const (
	headerTimeout = 10 * time.Second
	maxHeader     = 64 << 10
	// lastWords is how long answers that are on their way have, once their verticle has gone.
	lastWords = time.Second
)

// Server is one instance's share of a port.
type Server struct {
	c     *runtime.Context
	share *share
	http  *http.Server // nil for TCP
}

// Addr returns the address on which the server listens, with the port that 0 picked.
func (s *Server) Addr() net.Addr { return s.share.Addr() }

// Close takes no more connections, and completes when the HTTP requests under
// way have been answered. Sockets stay open. Undeploying needs no Close.
func (s *Server) Close() runtime.Future[struct{}] {
	s.share.Close()
	return background(s.c, func() (struct{}, error) {
		if s.http == nil {
			return struct{}{}, nil
		}
		return struct{}{}, s.http.Shutdown(s.c.Lifetime())
	})
}

// ServeHTTP serves HTTP on address, which is HOST:PORT; or HTTPS, with
// [Options.TLS]. The handler runs on its request's goroutine, as in net/http:
// [Handler] and [WebSocketHandler] make the ones that run on the verticle's loop.
// Instances that name the same address take connections in turn.
func ServeHTTP(c *runtime.Context, address string, handler http.Handler, o Options) (*Server, error) {
	o = o.withDefaults()
	share, err := listen(c, "http", address, o)
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler:           limitBodies(handler, o.MaxBody),
		TLSConfig:         o.TLS.Clone(),
		ReadHeaderTimeout: min(headerTimeout, o.Timeout),
		ReadTimeout:       o.Timeout,
		IdleTimeout:       4 * o.Timeout,
		MaxHeaderBytes:    maxHeader,
		ErrorLog:          slog.NewLogLogger(c.Log().Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return context.WithValue(c.Lifetime(), optionsKey{}, o) },
	}
	go func() {
		var err error
		if o.TLS == nil {
			err = server.Serve(share)
		} else {
			err = server.ServeTLS(share, "", "")
		}
		if !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
			c.Fail(err)
		}
	}()
	c.Defer(func() {
		share.Close()
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), lastWords)
			defer cancel()
			if server.Shutdown(ctx) != nil {
				server.Close()
			}
		}()
	})
	return &Server{c, share, server}, nil
}

// limitBodies spares a request with no body the copy that [http.MaxBytesHandler] makes.
func limitBodies(handler http.Handler, limit int64) http.Handler {
	limited := http.MaxBytesHandler(handler, limit)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Body == http.NoBody {
			handler.ServeHTTP(w, r)
		} else {
			limited.ServeHTTP(w, r)
		}
	})
}

// background runs work that only waits for the network, and so needs no place in the blocking pool.
func background[T any](c *runtime.Context, work func() (T, error)) runtime.Future[T] {
	f, complete := runtime.NewPromise[T](c)
	go func() { complete(work()) }()
	return f
}

// runOr calls onPanic if handle panics. The panic goes on, to the verticle's restart policy.
func runOr(handle, onPanic func()) {
	returned := false
	defer func() {
		if !returned {
			onPanic()
		}
	}()
	handle()
	returned = true
}
