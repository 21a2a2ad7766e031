package loop

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
)

// ErrBlocking refuses a call that would wait on an event loop.
var ErrBlocking = errors.New("a blocking call on an event loop")

// loopFrame is the return address at the bottom of every event loop's stack, and of no worker's.
// Looking for it costs the loops nothing, and a caller far less than asking for its goroutine's number.
var loopFrame atomic.Uintptr

//go:noinline
func (l *eventLoop) serveEvents() {
	l.markStack()
}

//go:noinline
func (l *eventLoop) markStack() {
	var caller [1]uintptr
	runtime.Callers(2, caller[:])
	loopFrame.Store(caller[0])
	l.serve()
}

func onEventLoop() bool {
	var frames [64]uintptr
	for skip := 2; ; skip += len(frames) {
		n := runtime.Callers(skip, frames[:])
		if slices.Contains(frames[:n], loopFrame.Load()) {
			return true
		}
		if n < len(frames) {
			return false
		}
	}
}

// MayBlock returns an [ErrBlocking] that names the strand, if the caller is a handler that must not wait.
func (s *Scheduler) MayBlock() error {
	if s.lockstep != nil {
		if strand := s.lockstep.running.Load(); strand != nil && s.stepping.Load() {
			return fmt.Errorf("%s made %w: in lockstep no handler can wait, not even a worker's; use a future or a callback",
				strand.name, ErrBlocking)
		}
		return nil
	}
	if !onEventLoop() {
		return nil
	}
	if strand := s.current(); strand != nil {
		return fmt.Errorf("%s made %w: use a future or a callback (runtime.Ask, Future.OnDone, Context.Deploy), "+
			"move the call into runtime.Blocking, or deploy the verticle with Worker: true", strand.name, ErrBlocking)
	}
	return nil
}

// current returns the strand whose handler the caller is, if any.
func (s *Scheduler) current() *Strand {
	self := Goroutine()
	for _, l := range s.allLoops() {
		if header := l.goroutine.Load(); header != nil && *header == self {
			return l.running.Load()
		}
	}
	return nil
}
