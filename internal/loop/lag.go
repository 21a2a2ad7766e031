package loop

import (
	"context"
	"sync/atomic"
	"time"
)

// probe is a piece of work that only notes how long it waited for its loop.
type probe struct {
	queue   *Queue[time.Time]
	sent    time.Time
	waiting atomic.Bool
}

// WatchLag measures, each period until ctx ends, how long new work waits for
// each loop. Report gets the name of the strand that owns the loop, or "" for a
// shared one. It runs on the loops and must not block. A loop that has not
// answered by the next round is reported with its wait so far.
func (s *Scheduler) WatchLag(ctx context.Context, period time.Duration, report func(owner string, lag time.Duration)) {
	if s.Lockstep() {
		return
	}
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for probes := map[*eventLoop]*probe{}; ; {
		living := map[*eventLoop]*probe{}
		for _, l := range s.allLoops() {
			p := probes[l]
			if p == nil {
				p = newProbe(l, report)
			}
			if living[l] = p; p.waiting.Swap(true) {
				report(l.owner, time.Since(p.sent))
			} else {
				p.sent = time.Now()
				p.queue.Push(p.sent)
			}
		}
		probes = living
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func newProbe(l *eventLoop, report func(owner string, lag time.Duration)) *probe {
	p := new(probe)
	p.queue = NewQueue(&Strand{loop: l, name: "lag probe", onPanic: func(p *Panic) { panic(p) }}, QueueOptions[time.Time]{
		Limit: 1,
		Handle: func(sent *time.Time) {
			report(l.owner, time.Since(*sent))
			p.waiting.Store(false)
		},
	})
	return p
}
