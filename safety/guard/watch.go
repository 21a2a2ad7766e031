package guard

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	poll = 10 * time.Millisecond
	// After a stall of the whole machine both processes wake together. These
	// polls are the main one's chance to speak before it is blamed.
	minPolls = 4
	// lastTries bounds the attempts at a failing output once the main process has gone.
	lastTries = 100
)

// Watch is the guard process: it reads the main process on standard input. It
// returns nil after an orderly end, and otherwise says why it stepped in. The
// main process is its parent, but is named, since an orphan gets another parent.
func Watch(mainPID int) error {
	signal.Ignore(syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)
	// Found now, and held by a handle, so that a reused process id is never killed.
	parent, err := os.FindProcess(mainPID)
	if err != nil {
		return err
	}
	w := &watcher{parent: parent}
	lines := readLines()
	polls := time.NewTicker(poll)
	for {
		select {
		case line, open := <-lines:
			switch {
			case !open:
				return w.takeOver("ended")
			case line[0] == sayQuit && !w.started:
				return nil // the motor never started, and may be another process's
			case line[0] == sayQuit:
				return w.plan.apply()
			}
			w.hear(line)
		case <-signals:
			// Leaving now would leave the motor unguarded. Hanging up makes the main
			// process disarm and replace this one, which stays on watch until then.
			w.leaving = true
			w.stopInBackground()
			_ = os.Stdout.Close()
		case <-polls.C:
			if w.leaving {
				w.stopInBackground()
			}
			if w.polls++; !w.heard.IsZero() && time.Since(w.heard) >= Silence && w.polls >= minPolls {
				return w.takeOver("froze")
			}
		}
	}
}

func readLines() <-chan []byte {
	lines := make(chan []byte)
	go func() {
		defer close(lines)
		for in := bufio.NewReader(os.Stdin); ; {
			line, err := in.ReadBytes('\n')
			if err != nil {
				return
			}
			lines <- line
		}
	}()
	return lines
}

type watcher struct {
	parent   *os.Process
	plan     plan
	started  bool      // a motor has run under this plan
	heard    time.Time // zero while no beat is due
	polls    int       // since then
	leaving  bool
	stopping atomic.Bool
}

func (w *watcher) hear(line []byte) {
	switch line[0] {
	case sayPlan:
		var p plan
		if json.Unmarshal(line[1:], &p) != nil {
			return // unanswered, so the car does not arm
		}
		w.plan, w.started = p, false
	case sayRest:
		w.heard = time.Time{}
	case sayFailing:
		w.stopInBackground()
		fallthrough
	case sayBeat:
		w.started, w.heard, w.polls = true, time.Now(), 0
	}
	_, _ = os.Stdout.Write(line[:1]) // a closed pipe shows on the reading side too
}

// stopInBackground keeps an output that hangs from hanging the watch.
func (w *watcher) stopInBackground() {
	if p := w.plan; !w.stopping.Swap(true) {
		go func() {
			defer w.stopping.Store(false)
			_ = p.apply() // it is tried again for as long as the cause lasts
		}()
	}
}

// takeOver kills the main process, and writes the stop until that can no longer overwrite it.
func (w *watcher) takeOver(what string) error {
	gone := func() bool { return os.Getppid() != w.parent.Pid }
	if !gone() {
		_ = w.parent.Kill() // it may have died since
	}
	for ; !gone(); time.Sleep(poll) {
		_ = w.plan.apply()
	}
	err := w.plan.apply()
	for try := 1; err != nil && try < lastTries; try++ {
		time.Sleep(poll)
		err = w.plan.apply()
	}
	if err != nil {
		return fmt.Errorf("the car's process %s, and the guard could not stop the motor: %w", what, err)
	}
	return fmt.Errorf("the car's process %s, so the guard stopped the motor", what)
}
