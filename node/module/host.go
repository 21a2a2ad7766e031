package module

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/carctl/carctl/node/script"
	"github.com/carctl/carctl/runtime"
)

// Named is a Go verticle that plans can list by its Spec's name. The rest of the Spec gives its defaults.
type Named struct {
	Spec runtime.Spec
	New  runtime.Factory
}

// Host runs a plan. Its methods block, and are safe from any goroutine but a loop's.
type Host struct {
	Runtime *runtime.Runtime
	Named   []Named
	Scripts script.Options
	// OnFailure, if set, hears of a verticle that has failed for good.
	OnFailure func(error)
	// Log defaults to [slog.Default].
	Log *slog.Logger

	mu      sync.Mutex
	running []*unit // in the plan's order
	closed  bool
}

// Change is what a plan did to one module.
type Change struct {
	Module string // its name and version
	What   string // "started", "replaced", "stopped" or "unchanged"
}

func (c Change) String() string { return c.Module + ": " + c.What }

// Plan returns the plan that is in effect.
func (h *Host) Plan() (p Plan) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, u := range h.running {
		p.Modules = append(p.Modules, u.module)
	}
	return p
}

// Apply stops the modules that have changed or are no longer listed, and starts
// the new ones. If one fails to start, it puts the old ones back.
func (h *Host) Apply(p Plan) ([]Change, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errors.New("the node is shutting down")
	}
	next, changes, err := h.prepare(p)
	if err != nil {
		return nil, err
	}
	leaving, coming := without(h.running, next), without(next, h.running)
	for _, u := range coming {
		if err := h.open(u); err != nil {
			_ = stopAll(coming) // none has started
			return nil, err
		}
	}
	if err := stopAll(leaving); err != nil {
		cmp.Or(h.Log, slog.Default()).Warn("a module did not stop cleanly", "error", err)
	}
	for _, u := range coming {
		if err := h.start(u); err != nil {
			return nil, errors.Join(err, stopAll(coming), h.restore(leaving))
		}
	}
	h.running = next
	return changes, nil
}

// prepare keeps the unit of each module that is the same, and still runs.
func (h *Host) prepare(p Plan) (next []*unit, changes []Change, err error) {
	modules, err := p.Ordered()
	if err != nil {
		return nil, nil, err
	}
	old := map[string]*unit{}
	for _, u := range h.running {
		old[u.module.Name] = u
	}
	for _, m := range modules {
		u, what := &unit{module: m, digest: m.digest()}, "started"
		if before := old[m.Name]; before != nil && before.digest == u.digest && before.healthy() {
			u, what = before, "unchanged"
		} else if before != nil {
			what = "replaced"
		}
		delete(old, m.Name)
		next, changes = append(next, u), append(changes, Change{m.String(), what})
	}
	for _, u := range h.running {
		if old[u.module.Name] != nil {
			changes = append(changes, Change{u.module.String(), "stopped"})
		}
	}
	return next, changes, nil
}

func without(units, others []*unit) []*unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return slices.Contains(others, u) })
}

// ErrNotRestored is part of the error of a plan after which an old module did not start again.
var ErrNotRestored = errors.New("the old version did not come back")

func (h *Host) restore(units []*unit) (failures error) {
	for _, u := range units {
		err := h.open(u)
		if err == nil {
			err = h.start(u)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%w: %w", ErrNotRestored, err), u.stop())
		}
	}
	return failures
}

func stopAll(units []*unit) (failures error) {
	for _, u := range slices.Backward(units) {
		failures = errors.Join(failures, u.stop())
	}
	return failures
}

// Close stops every module, each before those that it needs.
func (h *Host) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	return stopAll(h.running)
}
