package loop

import (
	"math"
	"sync/atomic"
	"time"
)

// Reading the clock costs as much as a cheap handler. So a queue that runs more
// often than once in meterInterval times only some runs, and scales them up.
const (
	meterInterval = time.Millisecond
	maxUntimed    = 63
)

// Meter sums the real time that queues spend in their handlers.
type Meter struct {
	handled atomic.Uint64
	busy    atomic.Int64
}

// Read returns how many values were handled, and how long that took. Both are
// estimates while a queue runs more than a thousand times a second.
func (m *Meter) Read() (handled uint64, busy time.Duration) {
	return m.handled.Load(), time.Duration(m.busy.Load())
}

// sampling is a queue's progress towards its next timed run. It belongs to the strand.
type sampling struct {
	untimed int // runs still to pass
	skipped int // what untimed began at
	last    time.Duration
}

func (q *Queue[T]) runTimed(until uint64) (next uint64) {
	s, first := &q.sampling, q.next
	s.untimed = math.MaxInt
	if q.Meter == nil {
		return q.run(until)
	}
	began := time.Since(q.loop.clock.epoch)
	next = q.run(until)
	ended := time.Since(q.loop.clock.epoch)
	runs := s.skipped + 1
	q.Meter.handled.Add(uint64(runs * (q.next - first)))
	q.Meter.busy.Add(int64(runs) * int64(ended-began))
	s.skipped = int(min(time.Duration(runs)*meterInterval/max(ended-s.last, 1), maxUntimed))
	s.untimed, s.last = s.skipped, ended
	return next
}

// Waiting counts the values that wait behind the batch being handled.
func (q *Queue[T]) Waiting() int {
	q.loop.mu.Lock()
	defer q.loop.mu.Unlock()
	return len(q.in) - q.first
}
