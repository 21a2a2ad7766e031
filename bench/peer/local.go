package main

import (
	"runtime"
	"sync/atomic"
	"time"
)

// sample is the 24-byte body of every local message.
type sample struct{ A, B, C float64 }

// local is a way to pass messages within one process.
type local struct {
	// fanOut returns a function that gets one message to each of the counters.
	fanOut func(counters []*counter) (send func(sample))
	// roundTrips makes requests, one after another, from one actor to another.
	roundTrips func(more func() bool)
}

func (l local) start(string) (string, trials) {
	var allocations float64
	timed := func(work func(deadline time.Time) int) func(time.Time) float64 {
		return func(deadline time.Time) float64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			start := time.Now()
			count := work(deadline)
			rate := perSecond(count, start)
			runtime.ReadMemStats(&after)
			allocations = float64(after.Mallocs-before.Mallocs) / float64(count)
			return rate
		}
	}
	return "ready", trials{
		"send":        timed(l.stream(1)),
		"publish":     timed(l.stream(8)),
		"request":     timed(func(deadline time.Time) int { return repeat(l.roundTrips, deadline) }),
		"allocations": func(time.Time) float64 { return allocations }, // for each message of the last trial
	}
}

// repeat counts how often a loop goes round by a deadline.
func repeat(loop func(more func() bool), deadline time.Time) int {
	const betweenClockReadings = 64
	count := -1
	loop(func() bool {
		count++
		return count%betweenClockReadings != 0 || time.Now().Before(deadline)
	})
	return count
}

// Every sender stays within a window of its slowest consumer, so that none drops
// a message or queues without bound.
const (
	stride = 256
	window = 4096
)

// counter is a consumer's whole work.
type counter struct {
	count int64
	_     [56]byte
	shown atomic.Int64 // count, every stride
	_     [56]byte
}

func (c *counter) add() {
	if c.count++; c.count%stride == 0 {
		c.shown.Store(c.count)
	}
}

func (l local) stream(consumers int) func(deadline time.Time) int {
	counters := make([]*counter, consumers)
	for i := range counters {
		counters[i] = new(counter)
	}
	awaitAll := func(count int) {
		for _, counter := range counters {
			for counter.shown.Load() < int64(count) {
				runtime.Gosched()
			}
		}
	}
	send, sent := l.fanOut(counters), 0
	return func(deadline time.Time) int {
		first := sent
		for ; time.Now().Before(deadline); sent += stride {
			awaitAll(sent + stride - window)
			for i := range stride {
				send(sample{A: float64(i)})
			}
		}
		awaitAll(sent)
		return sent - first
	}
}
