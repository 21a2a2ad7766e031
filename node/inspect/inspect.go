// Package inspect shows a running bus over HTTP, and lets its owner send to it:
// the server behind `carctl bus` and the page's traffic view, and its [Client].
package inspect

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
)

// Prefix is the path below which a [Server] answers.
const Prefix = "/inspect/"

// Options configure a [Server].
type Options struct {
	// Name returns the node's name, for traces.
	Name func() string
	// Bridge decides what any client may send.
	Bridge *bridge.Bridge
	// Owner reports whether a client holds the secret itself. The owner may see
	// every address, and also send to those that the program has no part in.
	Owner func(*http.Request) bool
	// AllMaySee lets every client see what the owner does.
	AllMaySee bool
}

// Server is an [http.Handler]. It does not authenticate: wrap it in a handler that does.
type Server struct {
	http.ServeMux
	bus      *bus.Bus
	options  Options
	endpoint *bus.Endpoint
	watchers chan struct{}
	traffic  trafficMeter
	traces   traces
}

// New returns a server for b.
func New(b *bus.Bus, o Options) *Server {
	s := &Server{bus: b, options: o, watchers: make(chan struct{}, maxWatchers)}
	s.endpoint = b.Endpoint(bus.EndpointOptions{Name: "inspector", Placement: bus.Relay})
	bus.Spans.Subscribe(s.endpoint, s.traces.collect)
	s.HandleFunc("GET "+Prefix+"addresses", s.seeing(func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, s.addresses()) }))
	s.HandleFunc("GET "+Prefix+"traffic", s.seeing(s.serveTraffic))
	s.HandleFunc("GET "+Prefix+"watch", s.seeing(s.serveWatch))
	s.HandleFunc("GET "+Prefix+"trace", s.seeing(s.serveTrace))
	s.HandleFunc("POST "+Prefix+"messages", s.serveMessage)
	return s
}

// Close takes the server off the bus.
func (s *Server) Close() {
	s.traffic.rest()
	s.endpoint.Close()
}

// Address describes one address.
type Address struct {
	Address string `json:"address"`
	// Type is the Go type with which it is declared, if it is.
	Type string `json:"type,omitempty"`
	// InUse is false for one that is only declared.
	InUse     bool     `json:"in_use"`
	Consumers []string `json:"consumers"`
	Waiting   int      `json:"waiting"`
	Dropped   uint64   `json:"dropped"`
}

// addresses lists those that are in use or declared, sorted.
func (s *Server) addresses() []Address {
	all := map[string]Address{}
	for _, load := range s.bus.Loads() {
		all[load.Address] = Address{Address: load.Address, InUse: true, Consumers: namesOf(load.Listeners), Waiting: load.Waiting, Dropped: load.Dropped}
	}
	for address, t := range bus.Topics() {
		a := all[address]
		a.Address, a.Type, a.Consumers = address, t.String(), append([]string{}, a.Consumers...)
		all[address] = a
	}
	maps.DeleteFunc(all, func(address string, _ Address) bool { return private(address) })
	return slices.SortedFunc(maps.Values(all), func(x, y Address) int { return cmp.Compare(x.Address, y.Address) })
}

// nameOf gives all of a bridge's connections one name, since they come and go.
func nameOf(o bus.Origin) string {
	switch o.Kind {
	case bus.Connection:
		if remoteAddress(o.Name) {
			return "client"
		}
	case bus.Node:
		return "node " + o.Name
	}
	return o.Name
}

// namesOf lists each name once, sorted.
func namesOf(origins []bus.Origin) []string {
	names := make([]string, len(origins))
	for i, o := range origins {
		names[i] = nameOf(o)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func remoteAddress(name string) bool {
	_, err := strconv.Atoi(name[strings.LastIndex(name, ":")+1:])
	return err == nil && strings.Contains(name, ":")
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}
