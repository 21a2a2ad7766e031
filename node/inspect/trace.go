package inspect

import (
	"cmp"
	"crypto/rand"
	"maps"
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
}

func (t *traces) begin() (name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName == nil {
		t.byName = map[string]*trace{}
	}
	name = rand.Text()[:12]
	t.byName[name] = &trace{spans: map[string]bus.Message[bus.Span]{}}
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

// finish waits for the last spans, and returns the chain.
func (t *traces) finish(name, self string) []Step {
	for end := time.Now().Add(spanPatience); !t.settled(name) && time.Now().Before(end); {
		time.Sleep(spanQuiet / 4)
	}
	t.mu.Lock()
	spans := t.byName[name].spans
	delete(t.byName, name)
	t.mu.Unlock()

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

func parentOf(path string) string { return path[:max(strings.LastIndex(path, "/"), 0)] }
