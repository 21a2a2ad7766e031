package cluster

import (
	"cmp"
	"sync"
	"time"
)

// pulse is what is known of a peer's health. Times are the mesh's, unless said otherwise.
type pulse struct {
	mu        sync.Mutex
	heard     time.Duration
	beatAt    time.Duration
	theirTime time.Duration // on the peer's clock, in its last beat
	roundTrip time.Duration
}

func (p *pulse) hear(now time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = max(p.heard, now)
}

func (p *pulse) beat(theirs, now time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.theirTime, p.beatAt, p.heard = theirs, now, max(p.heard, now)
}

func (p *pulse) last() (theirs, at time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.theirTime, p.beatAt
}

func (p *pulse) measure(sample time.Duration) {
	sample = max(sample, time.Microsecond)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.roundTrip = (3*cmp.Or(p.roundTrip, sample) + sample) / 4
}

func (p *pulse) read(now time.Duration) (roundTrip, silent time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.roundTrip, max(now-p.heard, 0)
}
