package inspect

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
)

const (
	maxSteps = 2000
	// Spans travel apart from replies. A trace is whole when they have been quiet
	// for spanQuiet and none is open; or else after spanPatience.
	spanQuiet    = 100 * time.Millisecond
	spanPatience = time.Second
)

// Step is one request of a traced chain. Each comes after the one that caused it.
type Step struct {
	Depth   int    `json:"depth"`
	Node    string `json:"node"` // where From and To are
	From    string `json:"from"`
	Address string `json:"address"`
	To      string `json:"to"` // empty if it found no consumer
	// Open marks a request that had no answer yet when the first one ended.
	Open  bool          `json:"open,omitempty"`
	Took  time.Duration `json:"took"`
	Error string        `json:"error,omitempty"`
}

// traces gathers the spans of the requests that this server traces.
type traces struct {
	mu     sync.Mutex
	byName map[string]*trace
}

type trace struct {
	spans map[string]bus.Message[bus.Span] // by path
	heard time.Time
	ended func() // is told when the first request ends
}

func (t *traces) begin(ended func()) (name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName == nil {
		t.byName = map[string]*trace{}
	}
	name = rand.Text()[:12]
	t.byName[name] = &trace{spans: map[string]bus.Message[bus.Span]{}, ended: ended}
	return name
}

func (t *traces) collect(m bus.Message[bus.Span]) {
	name, _, _ := strings.Cut(m.Body.Path, "/")
	t.mu.Lock()
	defer t.mu.Unlock()
	if found := t.byName[name]; found != nil {
		if _, known := found.spans[m.Body.Path]; known || len(found.spans) < maxSteps {
			found.spans[m.Body.Path], found.heard = m, time.Now()
		}
		if m.Body.Ended && parentOf(m.Body.Path) == name {
			found.ended()
		}
	}
}

func (t *traces) settled(name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := t.byName[name]
	for _, m := range found.spans {
		if !m.Body.Ended {
			return false
		}
	}
	return len(found.spans) > 0 && time.Since(found.heard) >= spanQuiet
}

// forget ends the gathering, and returns what came.
func (t *traces) forget(name string) *trace {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.byName, name)
	return t.byName[name]
}

// finish waits for the last spans, and returns the chain.
func (t *traces) finish(name, self string) []Step {
	for end := time.Now().Add(spanPatience); !t.settled(name) && time.Now().Before(end); {
		time.Sleep(spanQuiet / 4)
	}
	spans := t.forget(name).spans
	children := map[string][]bus.Message[bus.Span]{}
	for _, m := range slices.SortedFunc(maps.Values(spans), func(x, y bus.Message[bus.Span]) int {
		return cmp.Or(cmp.Compare(x.Body.Began, y.Body.Began), cmp.Compare(x.Body.Path, y.Body.Path))
	}) {
		// A span that was lost leaves its children to the nearest one above.
		parent := parentOf(m.Body.Path)
		for parent != "" && spans[parent].Body.Path == "" {
			parent = parentOf(parent)
		}
		children[parent] = append(children[parent], m)
	}
	var steps []Step
	var visit func(path string, depth int)
	visit = func(path string, depth int) {
		for _, m := range children[path] {
			span, node := m.Body, self
			if origin := m.Origin(); origin.Kind == bus.Node {
				node = origin.Name
			}
			steps = append(steps, Step{depth, node, nameOf(span.From), span.Address, nameOf(span.To), !span.Ended, span.Took, span.Error})
			visit(span.Path, depth+1)
		}
	}
	visit("", 0)
	return steps
}

// serveTrace follows the next request that anybody makes to an address. It sends nothing itself.
func (s *Server) serveTrace(w http.ResponseWriter, r *http.Request) {
	address := r.URL.Query().Get("address")
	timeout, err := time.ParseDuration(cmp.Or(r.URL.Query().Get("timeout"), bus.DefaultTimeout.String()))
	if err = cmp.Or(err, CheckAddress(address), CheckTimeout(timeout)); err == nil && private(address) {
		err = fmt.Errorf("%s is never traced", address)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ctx, ended := context.WithTimeout(r.Context(), timeout)
	defer ended()
	name := s.traces.begin(ended)
	defer s.traces.forget(name)
	stop, ok := s.bus.TraceNext(address, name)
	if !ok {
		http.Error(w, "another trace is waiting for its request", http.StatusServiceUnavailable)
		return
	}
	<-ctx.Done()
	if caught := stop(); caught {
		writeJSON(w, Outcome{Trace: s.traces.finish(name, s.options.Name())})
	} else {
		writeJSON(w, Outcome{Error: fmt.Sprintf("no request to %s came in %v; only requests are traced, not what is sent or published", address, timeout)})
	}
}

func parentOf(path string) string { return path[:max(strings.LastIndex(path, "/"), 0)] }
