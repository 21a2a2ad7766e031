package inspect

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/bus"
)

const (
	maxFlows = 1000
	// maxSample bounds the text of the message that a [Traffic] shows.
	maxSample = 4 << 10
	// Counting stops this long after the last look.
	trafficLinger = 3 * time.Second
)

// Traffic is who has sent what to whom, since somebody began to look.
type Traffic struct {
	// Seconds is how long the counts have run. Rates come from two looks.
	Seconds   float64   `json:"seconds"`
	Flows     []Flow    `json:"flows"`
	Addresses []Address `json:"addresses"` // those of the flows
	// Sample is the start of the latest message, as JSON, of the address that was asked for.
	Sample string `json:"sample,omitempty"`
	// Hidden says that the address's messages are never shown.
	Hidden bool `json:"hidden,omitempty"`
}

// Flow counts the messages from one sender to one address.
type Flow struct {
	From    string `json:"from"`
	Address string `json:"address"`
	Count   uint64 `json:"count"`
}

// trafficMeter observes the bus only while somebody looks.
type trafficMeter struct {
	mu      sync.Mutex
	current *tally
	stop    func()
	idle    *time.Timer
}

// tally is written by senders, which never wait for a reader.
type tally struct {
	began  time.Time
	flows  sync.Map // flowKey to *atomic.Uint64
	latest sync.Map // address to *atomic.Pointer[any]
	size   atomic.Int32
}

type flowKey struct {
	address, name string
	kind          bus.Kind
}

func (t *tally) note(address string, from bus.Origin, body any) {
	if private(address) {
		return
	}
	key := flowKey{address, from.Name, from.Kind}
	count, known := t.flows.Load(key)
	if !known {
		if t.size.Load() >= maxFlows {
			return
		}
		t.size.Add(1)
		t.latest.LoadOrStore(address, new(atomic.Pointer[any]))
		count, _ = t.flows.LoadOrStore(key, new(atomic.Uint64))
	}
	latest, _ := t.latest.Load(address)
	latest.(*atomic.Pointer[any]).Store(&body)
	count.(*atomic.Uint64).Add(1)
}

func (m *trafficMeter) look(b *bus.Bus) *tally {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current == nil {
		m.current = &tally{began: time.Now()}
		m.stop, m.idle = b.Observe(m.current.note), time.AfterFunc(trafficLinger, m.rest)
	}
	m.idle.Reset(trafficLinger)
	return m.current
}

func (m *trafficMeter) rest() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current != nil {
		m.stop()
		m.idle.Stop()
		m.current = nil
	}
}

func (s *Server) serveTraffic(w http.ResponseWriter, r *http.Request) {
	t := s.traffic.look(s.bus)
	report := Traffic{Seconds: time.Since(t.began).Seconds(), Flows: []Flow{}, Addresses: []Address{}}
	counts, used := map[Flow]uint64{}, map[string]bool{}
	for key, count := range t.flows.Range {
		k := key.(flowKey)
		counts[Flow{From: nameOf(bus.Origin{Kind: k.kind, Name: k.name}), Address: k.address}] += count.(*atomic.Uint64).Load()
		used[k.address] = true
	}
	for flow, count := range counts {
		report.Flows = append(report.Flows, Flow{flow.From, flow.Address, count})
	}
	slices.SortFunc(report.Flows, func(x, y Flow) int { return cmp.Or(cmp.Compare(x.Address, y.Address), cmp.Compare(x.From, y.From)) })
	for _, a := range s.addresses() {
		if used[a.Address] {
			report.Addresses = append(report.Addresses, a)
		}
	}
	asked := r.URL.Query().Get("address")
	report.Hidden = confidential(asked)
	if latest, ok := t.latest.Load(asked); ok && !report.Hidden {
		if body := latest.(*atomic.Pointer[any]).Load(); body != nil {
			if report.Sample = string(encode(*body)); len(report.Sample) > maxSample {
				report.Sample = strings.ToValidUTF8(report.Sample[:maxSample], "") + "…"
			}
		}
	}
	writeJSON(w, report)
}
