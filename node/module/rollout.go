package module

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carctl/carctl/bus"
)

const (
	greetingTimeout = 10 * time.Second
	// stepTimeout is for a node that has frozen. One that has gone fails at once.
	stepTimeout = 5 * time.Minute
)

// stage is one node's part in a roll-out.
type stage struct {
	node  string
	apply func() ([]Outcome, error)
	undo  func() error
}

// rollOut applies the session's plan here, and then to each other node in turn.
// At the first failure it stops, and rolls back those that have it.
func (s *Service) rollOut(ctx context.Context) ([]Outcome, error) {
	self, peers := s.roster()
	stages, skipped := []stage{{self, s.apply, s.undo}}, []Outcome(nil)
	for _, peer := range slices.SortedFunc(slices.Values(peers), func(a, b Peer) int { return strings.Compare(a.Name, b.Name) }) {
		if peer.Service == "" {
			skipped = append(skipped, Outcome{Node: peer.Name, Note: "skipped, since it takes no deployments"})
			continue
		}
		// Every node is asked before any is changed.
		remote, end, err := s.greet(ctx, peer)
		if err != nil {
			return nil, fmt.Errorf("nothing was changed, because of %s: %w", peer.Name, err)
		}
		defer end()
		stages = append(stages, remote)
	}
	outcomes, err := run(stages)
	return append(outcomes, skipped...), err
}

func (s *Service) greet(ctx context.Context, peer Peer) (_ stage, end func(), _ error) {
	c := &caller{seal: s.seal, carry: func(ctx context.Context, sealed []byte) ([]byte, error) {
		reply, err := bus.Call[[]byte](ctx, s.c, addressOf(peer.Service), sealed, bus.Timeout(stepTimeout))
		return reply.Body, err
	}}
	greeting, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	_, err := c.do(greeting, opBegin, nil)
	apply := func() ([]Outcome, error) {
		if err := c.upload(ctx, s.session.plan); err != nil {
			return nil, err
		}
		a, err := c.do(ctx, opApply, nil)
		return a.Outcomes, err
	}
	undo := func() error {
		_, err := c.do(ctx, opUndo, nil)
		return err
	}
	return stage{peer.Name, apply, undo}, func() { c.end(ctx) }, err
}

func run(stages []stage) (outcomes []Outcome, _ error) {
	for i, st := range stages {
		outcome, err := st.apply()
		if outcomes = append(outcomes, outcome...); err == nil {
			continue
		}
		if len(outcome) == 0 { // it did not say, so it may have applied
			outcomes = append(outcomes, st.rollBack())
		}
		for j, done := range slices.Backward(stages[:i]) {
			outcomes[j] = done.rollBack()
		}
		for _, waiting := range stages[i+1:] {
			outcomes = append(outcomes, Outcome{Node: waiting.node, Note: "left as it was"})
		}
		return outcomes, fmt.Errorf("on %s: %w", st.node, err)
	}
	return outcomes, nil
}

func (st stage) rollBack() Outcome {
	if err := st.undo(); err != nil {
		return Outcome{Node: st.node, Note: "could not be rolled back: " + err.Error()}
	}
	return Outcome{Node: st.node, Note: "rolled back"}
}
