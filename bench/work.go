package main

import (
	"runtime"
	"sync/atomic"
	"time"
)

type result struct{ rate, allocations float64 }

func measure(n int, work func(n int)) result {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := time.Now()
	work(n)
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	return result{float64(n) / elapsed.Seconds(), float64(after.Mallocs-before.Mallocs) / float64(n)}
}

// Every contender's sender stays within a window of its slowest consumer, so
// that none drops a message or queues without bound.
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

func stream(c contender, consumers, n int) result {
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
	send, stop := c.fanOut(counters)
	defer stop()
	return measure(n/stride*stride, func(n int) {
		for i := range n {
			if i%stride == 0 {
				awaitAll(i + stride - window)
			}
			send(sample{A: float64(i)})
		}
		awaitAll(n)
	})
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
