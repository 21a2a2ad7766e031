//go:build system && linux

package netns

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/topic"
)

// takeoverDeadline is how soon after losing its laptop the car must be in charge again.
const takeoverDeadline = 500 * time.Millisecond

// car is a simulated car, as its bridge shows it.
type car struct {
	*host
	process *process
	pilot   string // the verticle that drives

	mu   sync.Mutex
	seen sight
}

// sight is what a car has shown so far.
type sight struct {
	state   topic.State
	truth   topic.Truth
	cluster placement.State
	moves   []move // of the pilot's verticle
	// born is when the car's clock was at zero, judged by the promptest car.state.
	born time.Time

	engaged  bool
	powered  bool     // drive.out has had some throttle
	holds    []string // why the car paused, each time
	faults   []string
	deadline topic.Tick // of the last drive.out
	passed   topic.Tick // the clock when that arrived
}

type move struct {
	to string
	by topic.Tick // of the next car.state; 0 until that has come
}

// startCar returns a car with that pilot engaged. When the test ends, it checks that the car drove safely.
func (h *host) startCar(pilot string, more ...string) *car {
	c := h.watchCar(h.carctl(append([]string{"sim", "--cluster", "--listen", listen, "--pilot", pilot}, more...)...), secret, pilot)
	c.await("it is under way", func(s sight) bool { return s.engaged && s.truth.Speed > 0.2 })
	return c
}

func (h *host) watchCar(p *process, token, pilot string) *car {
	c := &car{host: h, process: p, pilot: "pilot." + pilot}
	client := h.dialBridge(token)
	for _, address := range []string{"car.state", "sim.truth", "drive.out", "cluster.state"} {
		client.Do("register", address, "")
	}
	go func() {
		for e, err := client.Read(); err == nil; e, err = client.Read() {
			c.hear(e)
		}
	}()
	c.await("it shows its state", func(s sight) bool { return s.cluster.Self != "" && s.state.Tick > 0 })
	h.t.Cleanup(func() {
		s := c.sight()
		if s.truth.Collisions > 0 || len(s.faults) > 0 || p.hasExited() {
			h.t.Errorf("%d collisions, exited: %v, faults: %q", s.truth.Collisions, p.hasExited(), s.faults[:min(len(s.faults), 5)])
		}
		if h.t.Failed() {
			h.t.Logf("moves %v, holds %q, last %+v, links %+v", s.moves, s.holds, s.state, s.cluster.Links)
		}
	})
	return c
}

func (c *car) hear(e bridgetest.Envelope) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch s := &c.seen; e.Address {
	case "sim.truth":
		s.truth = decode[topic.Truth](s, e)
	case "car.state":
		s.hearState(decode[topic.State](s, e))
	case "drive.out":
		s.hearOutput(decode[topic.Output](s, e))
	case "cluster.state":
		before := cmp.Or(s.cluster.Placement[c.pilot], s.cluster.Self)
		if s.cluster = decode[placement.State](s, e); before != "" && s.cluster.Placement[c.pilot] != before {
			s.moves = append(s.moves, move{to: s.cluster.Placement[c.pilot]})
		}
	default:
		s.faults = append(s.faults, fmt.Sprintf("the bridge said %+v", e))
	}
}

func decode[T any](s *sight, e bridgetest.Envelope) (body T) {
	if err := json.Unmarshal(e.Body, &body); err != nil {
		s.faults = append(s.faults, err.Error())
	}
	return body
}

func (s *sight) hearState(state topic.State) {
	if born := time.Now().Add(-state.Tick.Time()); s.born.IsZero() || born.Before(s.born) {
		s.born = born
	}
	for i := len(s.moves) - 1; i >= 0 && s.moves[i].by == 0; i-- {
		s.moves[i].by = state.Tick
	}
	switch {
	case !s.engaged:
		s.engaged = state.Mode != topic.Manual && state.Throttle > 0
	case state.Status == s.state.Status:
	case state.Status == topic.Holding:
		s.holds = append(s.holds, fmt.Sprintf("at %v: %s", state.Tick.Time(), state.Reason))
	case state.Status == topic.Disarmed:
		s.faults = append(s.faults, fmt.Sprintf("disarmed at %v: %s", state.Tick.Time(), state.Reason))
	}
	s.state = state
}

// hearOutput looks for a void command. An output's deadline dates the command in force, so
// one that had expired shows as a deadline in the past, and one from a deposed pilot as a step back.
func (s *sight) hearOutput(out topic.Output) {
	s.powered = s.powered || out.Throttle != 0
	if s.engaged && out.Throttle != 0 {
		if out.Deadline < s.deadline || out.Deadline < s.passed {
			s.faults = append(s.faults, fmt.Sprintf("after %v it drove on a command good until %v, which followed one good until %v", s.passed, out.Deadline, s.deadline))
		}
		s.deadline = out.Deadline
	}
	s.passed = s.state.Tick
}

func (c *car) sight() sight {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.seen
	s.moves = slices.Clone(s.moves)
	return s
}

func (c *car) await(what string, holds func(sight) bool) {
	c.t.Helper()
	eventually(c.t, what, func() bool { return holds(c.sight()) })
}

// drive lets that much time pass on the car's clock.
func (c *car) drive(d time.Duration) {
	c.t.Helper()
	for end := c.sight().state.Tick.Time() + d; c.sight().state.Tick.Time() < end; {
		next := min(end, c.sight().state.Tick.Time()+time.Second)
		c.await("its clock moves", func(s sight) bool { return s.state.Tick.Time() >= next })
	}
}

// awaitNodes waits until exactly these others have joined.
func (c *car) awaitNodes(others ...string) {
	c.t.Helper()
	c.await(fmt.Sprintf("the other nodes are %v", others), func(s sight) bool {
		return slices.Equal(slices.Sorted(slices.Values(s.cluster.Nodes[1:])), others)
	})
}

// awaitOffload returns the node that the pilot has moved to.
func (c *car) awaitOffload() (node string) {
	c.t.Helper()
	c.await("the pilot is on a laptop", func(s sight) bool {
		node = s.cluster.Placement[c.pilot]
		return node != s.cluster.Self
	})
	return node
}

// takeover causes a fault while the pilot is away, and checks on the car's own clock how soon
// it is back. Both ends are rounded outwards, so the time that it returns is an upper bound.
func (c *car) takeover(fault func()) time.Duration {
	c.t.Helper()
	var before sight
	c.await("the pilot is on a laptop", func(s sight) bool { before = s; return s.cluster.Placement[c.pilot] != s.cluster.Self })
	start := time.Since(before.born)
	fault()
	var first move
	c.await("the pilot has moved", func(s sight) bool {
		if len(s.moves) > len(before.moves) {
			first = s.moves[len(before.moves)]
		}
		return first.by != 0
	})
	took := first.by.Time() - start
	if took > takeoverDeadline {
		c.t.Errorf("the pilot moved to %s after %v, want within %v", first.to, took, takeoverDeadline)
	}
	if nodes := before.cluster.Nodes; len(nodes) == 2 && first.to != before.cluster.Self {
		c.t.Errorf("the pilot moved to %s, not to the car", first.to)
	}
	return took
}

// neverPaused is for the long run, which has the machine to itself: any stall of 250 ms is a hold.
func (c *car) neverPaused() {
	c.t.Helper()
	if holds := c.sight().holds; long && len(holds) > 0 {
		c.t.Errorf("driving paused: %q", holds)
	}
}

// parkCar returns a car that stands disarmed.
func (h *host) parkCar() *car {
	return h.watchCar(h.carctl("sim", "--cluster", "--listen", listen), secret, "raceline")
}
