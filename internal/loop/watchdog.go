package loop

import (
	"bytes"
	"runtime"
	"time"
)

// Stall describes a strand that has held its loop for too long.
type Stall struct {
	Strand string
	For    time.Duration
	Stack  string // empty in lockstep
}

// Watch reports, once for each stall, a strand that holds its loop for longer
// than limit, or workerLimit for a worker. It uses real time on either clock,
// and returns when the scheduler closes.
func (s *Scheduler) Watch(limit, workerLimit time.Duration, report func(Stall)) {
	type sighting struct {
		progress uint64
		since    time.Time
		reported bool
	}
	ticker := time.NewTicker(min(limit, workerLimit) / 4)
	defer ticker.Stop()
	var seen map[*eventLoop]sighting
	for {
		select {
		case <-s.closed:
			return
		case <-ticker.C:
		}
		busy := map[*eventLoop]sighting{}
		for _, l := range s.allLoops() {
			strand, progress := l.running.Load(), l.progress.Load()
			if strand == nil {
				continue
			}
			last, ok := seen[l]
			if !ok || last.progress != progress {
				last = sighting{progress: progress, since: time.Now()}
			}
			allowed := limit
			if strand.worker {
				allowed = workerLimit
			}
			if held := time.Since(last.since); held >= allowed && !last.reported {
				last.reported = true
				report(Stall{Strand: strand.name, For: held, Stack: l.stack()})
			}
			busy[l] = last
		}
		seen = busy
	}
}

// Goroutine names the caller's goroutine, by the first words of its stack trace. It takes microseconds.
func Goroutine() string {
	trace := make([]byte, 64)
	header, _, _ := bytes.Cut(trace[:runtime.Stack(trace, false)], []byte("["))
	return string(header)
}

// stack picks the loop's goroutine out of a dump of all: Go offers no way to ask for one.
func (l *eventLoop) stack() string {
	header := l.goroutine.Load()
	if header == nil {
		return ""
	}
	for size := 1 << 16; ; size *= 4 {
		dump := make([]byte, size)
		n := runtime.Stack(dump, true)
		if n == size {
			continue
		}
		for trace := range bytes.SplitSeq(dump[:n], []byte("\n\n")) {
			if bytes.HasPrefix(trace, []byte(*header)) {
				return string(trace)
			}
		}
		return ""
	}
}
