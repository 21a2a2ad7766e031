package inspect

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/bus"
)

const (
	maxWatchers = 16
	maxWatched  = 1000 // addresses for one watcher
	// A watcher may fall this far behind. Of an address that keeps only its
	// latest messages, which may be pictures, it holds few.
	watchBacklog  = 4096
	latestBacklog = 16
	writePatience = 10 * time.Second
)

// Sighting is a message that a watcher saw.
type Sighting struct {
	Address string          `json:"address"`
	From    string          `json:"from"`
	Headers bus.Headers     `json:"headers,omitempty"`
	Body    json.RawMessage `json:"body"`
	// Missed counts the messages before this one that the watcher was too slow for.
	Missed uint64 `json:"missed,omitempty"`
}

type overheard struct {
	address string
	message bus.Message[any]
	room    chan struct{} // holds a place in its address's backlog
}

// serveWatch taps addresses, and so takes no message from a consumer. Senders
// only queue what it sees: encoding and writing happen here.
func (s *Server) serveWatch(w http.ResponseWriter, r *http.Request) {
	addresses, err := s.expand(r.URL.Query()["address"])
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case s.watchers <- struct{}{}:
		defer func() { <-s.watchers }()
	default:
		http.Error(w, fmt.Sprintf("%d others are watching already", maxWatchers), http.StatusServiceUnavailable)
		return
	}
	watcher := s.bus.Endpoint(bus.EndpointOptions{Name: "watcher", Placement: bus.Relay})
	defer watcher.Close()
	backlog := make(chan overheard, watchBacklog)
	var missed atomic.Uint64
	for _, address := range addresses {
		topic, limit := bus.At[any](address), watchBacklog
		if topic.Policy().KeepLatest {
			limit = latestBacklog
		}
		room := make(chan struct{}, limit)
		topic.Tap(watcher, func(m bus.Message[any]) {
			if !offer(room, struct{}{}) {
				missed.Add(1)
			} else if !offer(backlog, overheard{address, m, room}) {
				<-room
				missed.Add(1)
			}
		})
	}

	w.Header().Set("Content-Type", "application/x-ndjson")
	control, lines := http.NewResponseController(w), json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	for err == nil && (len(backlog) > 0 || control.Flush() == nil) {
		select {
		case <-r.Context().Done():
			return
		case o := <-backlog:
			<-o.room
			_ = control.SetWriteDeadline(time.Now().Add(writePatience)) // a failure shows in the write
			err = lines.Encode(Sighting{o.address, nameOf(o.message.Origin()), o.message.Headers(), encode(o.message.Body), missed.Swap(0)})
		}
	}
}

func offer[T any](to chan T, value T) bool {
	select {
	case to <- value:
		return true
	default:
		return false
	}
}

// expand replaces each pattern with the addresses that match it now.
func (s *Server) expand(patterns []string) (addresses []string, err error) {
	if len(patterns) == 0 || len(patterns) > maxWatched {
		return nil, fmt.Errorf("name from 1 to %d addresses", maxWatched)
	}
	known := s.addresses()
	for _, pattern := range patterns {
		before := len(addresses)
		switch err := CheckAddress(pattern); {
		case err != nil:
			return nil, err
		case confidential(pattern):
			return nil, fmt.Errorf("the messages of %s are never shown", pattern)
		case !strings.Contains(pattern, "*"):
			addresses = append(addresses, pattern)
			continue
		}
		matcher, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err != nil {
			return nil, err
		}
		for _, a := range known {
			if matcher.MatchString(a.Address) && !confidential(a.Address) {
				addresses = append(addresses, a.Address)
			}
		}
		if len(addresses) == before {
			return nil, fmt.Errorf("no address matches %s; `carctl bus list --all` shows them", pattern)
		} else if len(addresses) > maxWatched {
			return nil, fmt.Errorf("more than %d addresses match", maxWatched)
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}

// encode describes a body that JSON cannot hold.
func encode(body any) json.RawMessage {
	encoded, err := json.Marshal(body)
	if err != nil {
		encoded, _ = json.Marshal(fmt.Sprintf("(a %T, which is not JSON)", body)) // a string always encodes
	}
	return encoded
}
