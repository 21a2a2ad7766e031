package loop

import (
	"runtime/debug"
	"sync/atomic"
)

// Outcome is what became of a pushed value.
type Outcome int

// The outcomes.
const (
	Queued Outcome = iota
	Full
	Closed
)

// QueueOptions describe a [Queue].
type QueueOptions[T any] struct {
	// Limit bounds the values that wait for the next batch.
	Limit int
	// KeepLatest makes a full queue drop its oldest value, not refuse the new one.
	KeepLatest bool
	// Handle is lent the value in its slot, which spares a copy.
	Handle func(*T)
	// Lost, if set, is told of each value that is not handled: one that is
	// refused or pushed out (Full), or that meets a closed queue (Closed).
	Lost func(T, Outcome)
	// Panicked, if set, is told of a value whose handler panicked.
	Panicked func(T, *Panic)
	// Meter, if set before the first value is pushed, sums the time spent in Handle.
	Meter *Meter
}

type item[T any] struct {
	seq   uint64
	value T
}

// Queue is a bounded mailbox on a strand. It is two buffers that swap, so that
// values are never boxed and a steady flow allocates nothing.
type Queue[T any] struct {
	QueueOptions[T]
	strand *Strand
	loop   *eventLoop
	closed atomic.Bool
	_      [64]byte

	// Guarded by the loop's mutex.
	in    []item[T]
	first int // in[:first] has been dropped
	_     [64]byte

	out      []item[T]
	next     int
	sampling sampling
}

// NewQueue adds a queue to a strand.
func NewQueue[T any](s *Strand, o QueueOptions[T]) *Queue[T] {
	return &Queue[T]{QueueOptions: o, strand: s, loop: s.loop}
}

// LoopID is equal for queues that share a lock. [PushAll] is fastest when they are adjacent.
func (q *Queue[T]) LoopID() int { return q.loop.id }

// Push queues v. It never blocks.
func (q *Queue[T]) Push(v T) Outcome {
	q.loop.mu.Lock()
	switch {
	case q.extend(&v):
	case q.hasRoom():
		q.add(&v)
	default:
		return q.overflow(v)
	}
	q.loop.mu.Unlock()
	return Queued
}

// PushAll queues v on every queue, and reports whether any was full.
func PushAll[T any](queues []*Queue[T], v T) (full bool) {
	var locked *eventLoop
	for _, q := range queues {
		if q.loop != locked {
			if locked != nil {
				locked.mu.Unlock()
			}
			locked = q.loop
			locked.mu.Lock()
		}
		switch {
		case q.extend(&v):
		case q.hasRoom():
			q.add(&v)
		default:
			locked, full = nil, q.overflow(v) == Full || full
		}
	}
	if locked != nil {
		locked.mu.Unlock()
	}
	return full
}

func (q *Queue[T]) hasRoom() bool { return len(q.in)-q.first < q.Limit && !q.closed.Load() }

// extend is the common case of add, small enough to be inlined: the queue is
// waiting already, and so not closed, and has room. It fills the slot in place,
// since appending a literal copies the value twice, and the second copy stalls on the first.
func (q *Queue[T]) extend(v *T) bool {
	n := len(q.in)
	if n == 0 || n >= min(cap(q.in), q.Limit) {
		return false
	}
	q.in = q.in[:n+1]
	q.loop.seq++
	q.in[n].seq = q.loop.seq
	q.in[n].value = *v
	return true
}

func (q *Queue[T]) add(v *T) {
	q.loop.seq++
	if q.in = append(q.in, item[T]{q.loop.seq, *v}); len(q.in) == 1 {
		q.strand.markWaiting(q)
	}
}

// overflow deals with a value for which there is no room, and releases the lock.
func (q *Queue[T]) overflow(v T) Outcome {
	lost, why, outcome := v, Full, Full
	switch {
	case q.closed.Load():
		why, outcome = Closed, Closed
	case q.KeepLatest:
		// The new value joins the tail, so that it stays in order with other queues.
		q.add(&v)
		lost, outcome = q.in[q.first].value, Queued
		q.in[q.first] = item[T]{}
		if q.first++; q.first >= q.Limit {
			kept := copy(q.in, q.in[q.first:])
			clear(q.in[kept:])
			q.in, q.first = q.in[:kept], 0
		}
	}
	q.loop.mu.Unlock()
	q.lose(lost, why)
	return outcome
}

func (q *Queue[T]) lose(v T, why Outcome) {
	if q.Lost != nil {
		q.Lost(v, why)
	}
}

func (q *Queue[T]) take() uint64 {
	q.in, q.out = q.out[:0], q.in
	q.first, q.next = 0, q.first
	return q.head()
}

func (q *Queue[T]) head() uint64 {
	if q.next == len(q.out) {
		clear(q.out)
		return drained
	}
	return q.out[q.next].seq
}

func (q *Queue[T]) run(until uint64) (next uint64) {
	if q.sampling.untimed--; q.sampling.untimed < 0 {
		return q.runTimed(until)
	}
	defer func() {
		if r := recover(); r != nil {
			p := &Panic{Value: r, Stack: debug.Stack()}
			if q.Panicked != nil {
				q.Panicked(q.out[q.next-1].value, p)
			}
			q.strand.onPanic(p)
		}
		next = q.head()
	}()
	for out, i := q.out, q.next; i < len(out) && out[i].seq < until; i++ {
		q.next = i + 1
		if q.closed.Load() {
			q.lose(out[i].value, Closed)
		} else {
			q.Handle(&out[i].value)
		}
	}
	return
}

// Close refuses new values and loses the backlog. No handler starts after it
// returns, if it is called on the strand.
func (q *Queue[T]) Close() {
	q.loop.mu.Lock()
	q.closed.Store(true)
	backlog := q.in[q.first:]
	q.in, q.first = nil, 0
	q.loop.mu.Unlock()
	for _, it := range backlog {
		q.lose(it.value, Closed)
	}
}
