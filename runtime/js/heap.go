package js

import (
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	heapPeriod = 10 * time.Millisecond
	// alarmTime is how long scripts are interrupted once the heap is found too large.
	alarmTime = time.Second
)

// heap ends leaks that grow over many turns, before the kernel ends the process.
// Go cannot say whose memory it is, so every script that runs during an alarm is interrupted.
var heap heapWatch

type heapWatch struct {
	mu      sync.Mutex
	checked time.Time
	alarm   error
	// floor keeps a heap that stayed large after an alarm, and so is Go code's, from raising another.
	floor uint64
}

// check returns the reason to interrupt scripts, if there is one.
func (h *heapWatch) check(now time.Time) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.alarm == nil && now.Sub(h.checked) >= heapPeriod {
		h.checked = now
		if _, live := readHeap(); live > max(h.floor, heapCeiling()) {
			h.alarm = fmt.Errorf("%w: the process holds %d MiB and has no room for more; look for a list or map that only grows, or raise GOMEMLIMIT", ErrInterrupted, live>>20)
			go h.settle()
		} else if live < heapCeiling() {
			h.floor = 0
		}
	}
	return h.alarm
}

func (h *heapWatch) settle() {
	collectSoon()
	_, live := readHeap()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.alarm, h.floor = nil, live+live/4
}

// collectSoon frees what interrupted scripts held, once they have had time to end.
func collectSoon() {
	time.Sleep(alarmTime)
	debug.FreeOSMemory()
}

// heapCeiling leaves room for the heap to double between two collections.
func heapCeiling() uint64 {
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		return uint64(limit)
	}
	return machineMemory() / 3
}

// readHeap returns the bytes of all objects, and of those that the last collection kept.
func readHeap() (used, live uint64) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}
