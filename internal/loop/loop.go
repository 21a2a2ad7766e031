package loop

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A loop that always has work yields after this many batches. Yielding after
// each one would double the cost of a round trip within the loop.
const batchesPerYield = 8

// eventLoop is one goroutine. Its mutex guards the waiting side of every queue
// and timer on it, so a sender takes one lock and the loop takes one per batch.
type eventLoop struct {
	id    int
	owner string // the strand that has it to itself, if any
	clock *Scheduler
	wake  chan struct{}

	mu        sync.Mutex
	seq       uint64 // orders everything queued on this loop
	ready     []*Strand
	asleep    bool
	stopped   bool
	timers    timerHeap
	timersDue bool
	alarm     *time.Timer
	alarmAt   time.Duration

	_ [64]byte // keeps what the loop alone writes off the senders' cache line

	batch     []*Strand
	running   atomic.Pointer[Strand]
	progress  atomic.Uint64
	goroutine atomic.Pointer[string] // the first words of its stack trace
}

func (l *eventLoop) serve() {
	defer l.clock.forget(l)
	l.goroutine.Store(new(Goroutine()))
	for busy := 0; ; {
		l.mu.Lock()
		if l.timersDue {
			l.queueDueTimers()
		}
		switch {
		case len(l.ready) > 0:
			l.runBatch()
			if busy++; busy%batchesPerYield == 0 {
				runtime.Gosched()
			}
		case l.stopped:
			l.mu.Unlock()
			return
		default:
			l.asleep, busy = true, 0
			l.mu.Unlock()
			<-l.wake
		}
	}
}

// runBatch takes all that is waiting, releases the lock, and runs it.
func (l *eventLoop) runBatch() {
	l.batch, l.ready = l.ready, l.batch[:0]
	for _, s := range l.batch {
		s.take()
	}
	l.mu.Unlock()
	for i, s := range l.batch {
		l.running.Store(s)
		l.progress.Add(1)
		s.run()
		l.batch[i] = nil
	}
	l.running.Store(nil)
}

// rouse wakes a sleeping loop. The lock is held.
func (l *eventLoop) rouse() {
	if l.asleep {
		l.asleep = false
		l.wake <- struct{}{}
	}
}

func (l *eventLoop) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	if l.alarm != nil {
		l.alarm.Stop()
	}
	l.rouse()
}
