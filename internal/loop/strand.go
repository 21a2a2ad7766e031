package loop

import (
	"container/heap"
	"fmt"
	"math"
	"time"
)

// Placement says which goroutine runs a strand on the real clock.
type Placement int

// The placements.
const (
	Shared Placement = iota // one of the shared loops, in turn
	Own                     // a loop of its own
	Worker                  // a loop of its own, on which handlers may block
)

// StrandOptions describe a [Strand].
type StrandOptions struct {
	Name      string
	Placement Placement
	// Delay is how long each batch waits in lockstep, in place of compute time.
	Delay time.Duration
	// OnPanic is told, on the strand, of a handler that panicked.
	OnPanic func(*Panic)
}

// Panic is a recovered panic.
type Panic struct {
	Value any
	Stack []byte
}

func (p *Panic) Error() string { return fmt.Sprint("panic: ", p.Value) }

// Task is a piece of work for a strand.
type Task interface{ Run() }

// Func makes a function a [Task].
type Func func()

// Run calls f.
func (f Func) Run() { f() }

// Strand runs the messages of its queues, its tasks and its timers one at a
// time, in the order in which they were queued.
type Strand struct {
	loop     *eventLoop
	name     string
	worker   bool
	ownsLoop bool
	delay    time.Duration
	onPanic  func(*Panic)
	tasks    *Queue[Task]

	// Guarded by the loop's mutex.
	waiting []source
	timers  *Timer // head of the list of its timers that are set
	closed  bool

	turns turnHeap // the batch being run
}

// source is a queue without its type.
type source interface {
	// take makes what is waiting the batch, and returns its first sequence number.
	take() uint64
	// run handles the batch's messages that precede seq, and returns the next one's number.
	run(seq uint64) uint64
}

// drained is the sequence number of a batch with nothing left.
const drained = math.MaxUint64

// Post queues a task, and reports false if the strand is closed.
func (s *Strand) Post(t Task) bool { return s.tasks.Push(t) == Queued }

// markWaiting notes a queue's first message since the last batch. The lock is held.
func (s *Strand) markWaiting(q source) {
	s.waiting = append(s.waiting, q)
	switch {
	case len(s.waiting) > 1:
	case s.delay > 0:
		(&Timer{strand: s}).set(s.loop.clock.Now() + s.delay)
	default:
		s.loop.ready = append(s.loop.ready, s)
		s.loop.rouse()
	}
}

func (s *Strand) take() {
	for i, q := range s.waiting {
		s.turns = append(s.turns, turn{q, q.take()})
		s.waiting[i] = nil
	}
	s.waiting = s.waiting[:0]
}

// run merges the queues' batches by sequence number.
func (s *Strand) run() {
	// Usually there is nothing to merge. A panic leaves the rest to the loop below.
	if len(s.turns) == 1 && !s.worker {
		if s.turns[0].seq = s.turns[0].source.run(drained); s.turns[0].seq == drained {
			s.turns.Pop()
			return
		}
	}
	heap.Init(&s.turns)
	for len(s.turns) > 0 {
		first, until := &s.turns[0], s.turns.second()
		if s.worker && first.seq != drained {
			// A worker's backlog may take long; only one handler that does is blocked.
			until = first.seq + 1
			s.loop.progress.Add(1)
		}
		if first.seq = first.source.run(until); first.seq == drained {
			heap.Pop(&s.turns)
		} else {
			heap.Fix(&s.turns, 0)
		}
	}
}

// Close cancels the strand's timers and tasks, and refuses new ones. A handler
// that is running is not waited for.
func (s *Strand) Close() {
	s.loop.mu.Lock()
	s.closed = true
	for s.timers != nil {
		s.timers.unset()
	}
	s.loop.mu.Unlock()
	s.tasks.Close()
	if s.ownsLoop {
		s.loop.stop()
	}
}

type turn struct {
	source source
	seq    uint64
}

type turnHeap []turn

func (h turnHeap) Len() int           { return len(h) }
func (h turnHeap) Less(i, j int) bool { return h[i].seq < h[j].seq }
func (h turnHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *turnHeap) Push(any)          { panic("loop: turns are only appended") }

func (h *turnHeap) Pop() any {
	last := len(*h) - 1
	(*h)[last] = turn{}
	*h = (*h)[:last]
	return nil
}

// second returns the lowest sequence number outside the first turn.
func (h turnHeap) second() uint64 {
	seq := uint64(drained)
	for _, t := range h[1:min(len(h), 3)] {
		seq = min(seq, t.seq)
	}
	return seq
}
