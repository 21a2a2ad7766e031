// Package bridge opens a bus to browsers and other languages, with the Vert.x
// event-bus protocol over WebSockets and TCP. The official Vert.x clients work unchanged.
//
// Nothing passes unless a [Permit] allows it. The bridge does not authenticate
// WebSockets: wrap it in a handler that does.
package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
)

// Limits that are the same for every bridge.
const (
	MaxAddressLength = 200
	// MaxHandlers bounds a socket's registrations plus its open requests, and
	// separately the requests that it has yet to answer.
	MaxHandlers = 1000
	MaxNesting  = 100

	maxReplyAddressLength = 36
)

// Options configure a [Bridge]. The zero value lets nothing through.
type Options struct {
	// Inbound is what clients may send and publish. Outbound is what they may
	// register for and receive. Replies need no permit.
	Inbound, Outbound []Permit
	// Authorize, if set, may refuse a send or publish that Inbound permits. It
	// runs on the socket's goroutine, before the message reaches any mailbox.
	Authorize func(from bus.Origin, address string) error
	// CheckOrigin defaults to allowing pages of the same origin, and programs that send none.
	CheckOrigin func(*http.Request) bool

	// MaxConnections defaults to 20,000.
	MaxConnections int
	// MaxMessageBytes bounds what a client sends at once. The default is 2 MiB.
	MaxMessageBytes int
	// MaxQueuedBytes bounds what waits for a slow client, past which its oldest
	// messages are dropped. The default is 4 MiB.
	MaxQueuedBytes int
	// MaxRate, if set, is the most envelopes a second read from one client, pings included,
	// and 256 times that is the most bytes. A faster client is made to wait.
	MaxRate int
	// IdleTimeout closes a socket that neither sends nor answers pings, or takes
	// no data, for this long. The default is 30 s.
	IdleTimeout time.Duration
	// ReplyTimeout defaults to [bus.DefaultTimeout].
	ReplyTimeout time.Duration
}

// Bridge is an [http.Handler]. Mount it with its prefix stripped:
//
//	mux.Handle("/eventbus/", http.StripPrefix("/eventbus", b))
type Bridge struct {
	bus               *bus.Bus
	options           Options
	inbound, outbound rules
	routes            http.ServeMux

	open  context.Context // every connection and listener ends with it
	close context.CancelFunc

	mu          sync.Mutex
	connections int
	serving     sync.WaitGroup
}

// New returns a bridge to b. It fails if a permit is malformed.
func New(b *bus.Bus, o Options) (*Bridge, error) {
	o.MaxConnections = cmp.Or(o.MaxConnections, 20_000)
	o.MaxMessageBytes = cmp.Or(o.MaxMessageBytes, 2<<20)
	o.MaxQueuedBytes = cmp.Or(o.MaxQueuedBytes, 4<<20)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, 30*time.Second)
	o.ReplyTimeout = cmp.Or(o.ReplyTimeout, bus.DefaultTimeout)
	br := &Bridge{bus: b, options: o}
	br.open, br.close = context.WithCancel(context.Background())
	var err error
	if br.inbound, err = compile(o.Inbound); err != nil {
		return nil, err
	}
	if br.outbound, err = compile(o.Outbound); err != nil {
		return nil, err
	}
	br.routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "Welcome to SockJS!\n")
	})
	br.routes.HandleFunc("GET /info", serveInfo)
	br.routes.HandleFunc("GET /websocket", func(w http.ResponseWriter, r *http.Request) { br.serveSocket(w, r, bare{}) })
	br.routes.HandleFunc("GET /{server}/{session}/websocket", func(w http.ResponseWriter, r *http.Request) {
		br.serveSocket(w, r, sockJS{})
	})
	return br, nil
}

func (br *Bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) { br.routes.ServeHTTP(w, r) }

func serveInfo(w http.ResponseWriter, r *http.Request) {
	// A page of another origin must read this before it can try the socket, where its origin is checked.
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Credentials", "true")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"websocket": true, "cookie_needed": false, "origins": []string{"*:*"}, "entropy": rand.Uint32(),
	})
}

func (br *Bridge) serveSocket(w http.ResponseWriter, r *http.Request, f framing) {
	if err := br.admit(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer br.dismiss()
	newSocket(br, f).serve(w, r)
}

func (br *Bridge) admit() error {
	br.mu.Lock()
	defer br.mu.Unlock()
	if br.open.Err() != nil {
		return http.ErrServerClosed
	}
	if br.connections >= br.options.MaxConnections {
		return fmt.Errorf("the bridge has its limit of %d connections", br.options.MaxConnections)
	}
	br.connections++
	br.serving.Add(1)
	return nil
}

func (br *Bridge) dismiss() {
	br.mu.Lock()
	defer br.mu.Unlock()
	br.connections--
	br.serving.Done()
}

// Connections counts the open sockets.
func (br *Bridge) Connections() int {
	br.mu.Lock()
	defer br.mu.Unlock()
	return br.connections
}

// Close ends every listener and socket, and waits until their registrations are gone.
func (br *Bridge) Close() {
	br.mu.Lock()
	br.close()
	br.mu.Unlock()
	br.serving.Wait()
}
