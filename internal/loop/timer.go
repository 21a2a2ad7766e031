package loop

import (
	"container/heap"
	"math"
	"time"
)

const never = time.Duration(math.MaxInt64)

// Timer runs a task on a strand, once or periodically. Its methods may be called
// from any goroutine. It must not be copied after [Timer.Init].
type Timer struct {
	strand *Strand
	task   Task // nil for the timer that ends a strand's lockstep delay
	period time.Duration

	// Guarded by the loop's mutex.
	state      timerState
	when       time.Duration
	seq        uint64 // breaks ties, so that lockstep repeats
	index      int
	prev, next *Timer
}

type timerState uint8

const (
	idle timerState = iota
	set
	due
	firing
)

// Init binds t to a strand and a task, without setting it. A period above zero
// makes it repeat.
func (t *Timer) Init(s *Strand, period time.Duration, task Task) {
	t.strand, t.period, t.task = s, period, task
}

// Reset makes the timer fire after d, and not at any earlier setting.
func (t *Timer) Reset(d time.Duration) {
	l := t.strand.loop
	now := l.clock.Now()
	l.mu.Lock()
	t.unset()
	t.set(now + min(max(d, 0), never-now-1))
	l.mu.Unlock()
}

// Stop cancels the timer. Called on its strand, it also stops a firing that is already queued.
func (t *Timer) Stop() {
	l := t.strand.loop
	l.mu.Lock()
	t.unset()
	l.mu.Unlock()
}

func (t *Timer) set(when time.Duration) {
	s, l := t.strand, t.strand.loop
	if s.closed {
		return
	}
	l.seq++
	t.state, t.when, t.seq = set, when, l.seq
	heap.Push(&l.timers, t)
	if t.next = s.timers; t.next != nil {
		t.next.prev = t
	}
	s.timers = t
	l.setAlarm()
}

func (t *Timer) unset() {
	if t.state == set {
		heap.Remove(&t.strand.loop.timers, t.index)
		if t.prev != nil {
			t.prev.next = t.next
		} else {
			t.strand.timers = t.next
		}
		if t.next != nil {
			t.next.prev = t.prev
		}
		t.prev, t.next = nil, nil
	}
	t.state = idle
}

// timerTask is a timer as it waits among its strand's tasks.
type timerTask Timer

func (task *timerTask) Run() {
	t := (*Timer)(task)
	l := t.strand.loop
	l.mu.Lock()
	wanted := t.state == due
	if wanted {
		t.state = firing
	}
	l.mu.Unlock()
	if !wanted {
		return
	}
	if t.period > 0 {
		defer t.repeat()
	}
	t.task.Run()
}

// repeat keeps the timer's phase, unless that would make up for lost ticks.
func (t *Timer) repeat() {
	l := t.strand.loop
	now := l.clock.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.state != firing {
		return
	}
	next := t.when + t.period
	if next < now {
		next = now + t.period
	}
	t.set(next)
}

// queueDueTimers hands each due timer to its strand. The lock is held.
func (l *eventLoop) queueDueTimers() {
	now := l.clock.Now()
	for len(l.timers) > 0 && l.timers[0].when <= now {
		t := l.timers[0]
		t.unset()
		if t.task == nil {
			l.ready = append(l.ready, t.strand)
			continue
		}
		t.state = due
		var task Task = (*timerTask)(t)
		t.strand.tasks.add(&task)
	}
	l.timersDue, l.alarmAt = false, never
	l.setAlarm()
}

// setAlarm only ever brings the alarm forward: most timers are request
// time-outs that never fire, and waking once for nothing is cheaper than
// moving it for each. The lock is held.
func (l *eventLoop) setAlarm() {
	if len(l.timers) == 0 || l.timers[0].when >= l.alarmAt || l.stopped || l.clock.Lockstep() {
		return
	}
	l.alarmAt = l.timers[0].when
	wait := l.alarmAt - l.clock.Now()
	if l.alarm == nil {
		l.alarm = time.AfterFunc(wait, l.ring)
	} else {
		l.alarm.Reset(wait)
	}
}

func (l *eventLoop) ring() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timersDue = true
	l.rouse()
}

type timerHeap []*Timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	return h[i].when < h[j].when || h[i].when == h[j].when && h[i].seq < h[j].seq
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*Timer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	(*h)[last] = nil
	*h = (*h)[:last]
	return nil
}
