// Package loop holds the event loops and the two clocks that drive them.
//
// Work belongs to a [Strand], which runs it one piece at a time and in the order
// it was queued. On the real clock, strands share a few goroutines or have one
// each. In lockstep they all share the caller's goroutine.
package loop

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Ways in which waiting can fail.
var (
	ErrClosed    = errors.New("loop: closed while waiting")
	ErrReentered = errors.New("loop: a handler cannot block in lockstep")
	ErrIdle      = errors.New("loop: nothing is left to run in lockstep")
)

// Scheduler is a clock and the loops that run by it.
type Scheduler struct {
	epoch    time.Time
	lockstep *eventLoop   // nil on the real clock
	virtual  atomic.Int64 // the lockstep clock
	stepping atomic.Bool

	mu     sync.Mutex
	shared []*eventLoop
	turn   int
	loops  map[*eventLoop]struct{}
	nextID int
	closed chan struct{}
}

func newScheduler() *Scheduler {
	return &Scheduler{epoch: time.Now(), loops: map[*eventLoop]struct{}{}, closed: make(chan struct{})}
}

// NewReal starts n shared loops on the real clock.
func NewReal(n int) *Scheduler {
	s := newScheduler()
	for range n {
		l := s.addLoop()
		s.shared = append(s.shared, l)
		go l.serveEvents()
	}
	return s
}

// NewLockstep returns a scheduler that runs only inside [Scheduler.Advance] and
// [Scheduler.Await], and whose clock moves only when nothing is queued.
func NewLockstep() *Scheduler {
	s := newScheduler()
	s.lockstep = s.addLoop()
	return s
}

func (s *Scheduler) addLoop() *eventLoop {
	s.nextID++
	l := &eventLoop{id: s.nextID, clock: s, wake: make(chan struct{}, 1), alarmAt: never}
	s.loops[l] = struct{}{}
	return l
}

// Lockstep reports whether the clock is the lockstep one.
func (s *Scheduler) Lockstep() bool { return s.lockstep != nil }

// Now returns the monotonic time since the scheduler was made.
func (s *Scheduler) Now() time.Duration {
	if s.lockstep != nil {
		return time.Duration(s.virtual.Load())
	}
	return time.Since(s.epoch)
}

// NewStrand places a strand on a loop.
func (s *Scheduler) NewStrand(o StrandOptions) *Strand {
	s.mu.Lock()
	defer s.mu.Unlock()
	st := &Strand{name: o.Name, worker: o.Placement == Worker, onPanic: o.OnPanic}
	switch {
	case s.lockstep != nil:
		st.loop, st.delay = s.lockstep, o.Delay
	case o.Placement == Shared:
		st.loop = s.shared[s.turn%len(s.shared)]
		s.turn++
	default:
		st.loop, st.ownsLoop = s.addLoop(), true
		st.loop.owner = o.Name
		if st.worker {
			go st.loop.serve()
		} else {
			go st.loop.serveEvents()
		}
	}
	st.tasks = NewQueue(st, QueueOptions[Task]{Limit: math.MaxInt, Handle: func(t *Task) { (*t).Run() }})
	return st
}

// Advance runs d of lockstep time, and everything that is due in it.
func (s *Scheduler) Advance(d time.Duration) error {
	end := s.Now() + d
	if err := s.step(end, func() bool { return false }); !errors.Is(err, ErrIdle) {
		return err
	}
	s.virtual.Store(int64(end))
	return nil
}

// Await blocks until done is closed. In lockstep it runs the loops meanwhile.
// It fails at once if the caller must not block.
func (s *Scheduler) Await(ctx context.Context, done <-chan struct{}) error {
	if err := s.MayBlock(); err != nil {
		return err
	}
	return s.Wait(ctx, done)
}

// Wait is [Scheduler.Await] for a caller that has asked [Scheduler.MayBlock] already.
func (s *Scheduler) Wait(ctx context.Context, done <-chan struct{}) error {
	if s.lockstep != nil {
		if err := s.step(never, func() bool { return isClosed(done) || ctx.Err() != nil }); err != nil {
			return err
		}
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closed:
		return ErrClosed
	}
}

func (s *Scheduler) step(end time.Duration, finished func() bool) error {
	if s.stepping.Swap(true) {
		return ErrReentered
	}
	defer s.stepping.Store(false)
	l := s.lockstep
	for !finished() {
		l.mu.Lock()
		if len(l.ready) == 0 {
			if len(l.timers) == 0 || l.timers[0].when > end {
				l.mu.Unlock()
				return ErrIdle
			}
			s.virtual.Store(int64(max(s.Now(), l.timers[0].when)))
			l.queueDueTimers()
		}
		l.runBatch()
	}
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (s *Scheduler) allLoops() []*eventLoop {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.loops))
}

func (s *Scheduler) forget(l *eventLoop) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.loops, l)
}

// Close ends every loop. It does not wait for a handler that is still running.
func (s *Scheduler) Close() {
	s.mu.Lock()
	if !isClosed(s.closed) {
		close(s.closed)
	}
	s.mu.Unlock()
	for _, l := range s.allLoops() {
		l.stop()
	}
}
