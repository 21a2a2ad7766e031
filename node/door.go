package node

import (
	"container/list"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// What HTTP may cost, whoever asks. Sockets of the bridge, video and cluster have limits of their own.
const (
	// A visitor is a connection that is idle, or has not shown the secret for its present request.
	maxVisitors = 512
	// visitorGrace is the least time that a visitor gets before a newer one takes its place.
	visitorGrace    = 250 * time.Millisecond
	visitorPatience = 10 * time.Second
	visitorRate     = 500 // requests a second, of all together
	visitorWait     = 2 * time.Second

	maxPairedRequests = 1024
	pairedPatience    = time.Minute // for a request's body, and between requests
	maxHeaderBytes    = 16 << 10
)

// door bounds the connections of an HTTP server, in such a way that those
// without the secret cannot use up the room or the time of those with it.
type door struct {
	paired func(*http.Request) bool
	pace   *rate.Limiter

	mu       sync.Mutex
	visitors list.List // of visitor, oldest first
	places   map[net.Conn]*list.Element
	served   map[net.Conn]bool // those in a paired request
}

type visitor struct {
	conn  net.Conn
	since time.Time
}

type connKey struct{}

func newServer(handler http.Handler, paired func(*http.Request) bool) *http.Server {
	d := &door{paired: paired, pace: rate.NewLimiter(visitorRate, visitorRate), places: map[net.Conn]*list.Element{}, served: map[net.Conn]bool{}}
	return &http.Server{
		Handler:           d.guard(handler),
		ConnContext:       func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
		ConnState:         d.track,
		ReadHeaderTimeout: visitorPatience,
		IdleTimeout:       pairedPatience,
		MaxHeaderBytes:    maxHeaderBytes,
	}
}

// track hears of a new connection on the goroutine that accepts, so waiting here leaves later ones in the kernel.
func (d *door) track(conn net.Conn, state http.ConnState) {
	if state == http.StateActive {
		return
	}
	for state == http.StateNew && !d.makeRoom() {
		time.Sleep(visitorGrace / 50)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forget(conn)
	if state == http.StateNew || state == http.StateIdle {
		d.places[conn] = d.visitors.PushBack(visitor{conn, time.Now()})
	}
}

// makeRoom sends the oldest away: refusing the newest would let silent connections lock the owner out.
func (d *door) makeRoom() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.visitors.Len() >= maxVisitors {
		oldest := d.visitors.Front().Value.(visitor)
		if time.Since(oldest.since) < visitorGrace {
			return false
		}
		d.forget(oldest.conn)
		_ = oldest.conn.Close()
	}
	return true
}

func (d *door) forget(conn net.Conn) {
	if place, ok := d.places[conn]; ok {
		d.visitors.Remove(place)
		delete(d.places, conn)
	}
	delete(d.served, conn)
}

func (d *door) letIn(conn net.Conn) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.served) >= maxPairedRequests {
		return false
	}
	d.forget(conn)
	d.served[conn] = true
	return true
}

// guard sets deadlines, which the server lifts after the request, or as a handler takes the connection over.
func (d *door) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn := r.Context().Value(connKey{}).(net.Conn)
		paired, hasBody := d.paired(r), r.ContentLength != 0
		if paired && d.letIn(conn) {
			if hasBody {
				_ = conn.SetReadDeadline(time.Now().Add(pairedPatience)) // if it is closed, the read says so
			}
			next.ServeHTTP(w, r)
			return
		}
		_ = conn.SetDeadline(time.Now().Add(visitorPatience)) // likewise
		if hasBody {
			w.Header().Set("Connection", "close") // or the refusal would wait for the body
		}
		turn, cancel := context.WithTimeout(r.Context(), visitorWait)
		defer cancel()
		switch {
		case d.pace.Wait(turn) != nil:
			http.Error(w, fmt.Sprintf("without the secret, the node answers %d requests a second", visitorRate), http.StatusTooManyRequests)
		case paired:
			http.Error(w, fmt.Sprintf("the node has its limit of %d requests under way", maxPairedRequests), http.StatusServiceUnavailable)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
