package runtime

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/internal/loop"
)

// backlog holds the callbacks of a worker's futures apart from its other work,
// so that a handler which awaits a future can run the steps that lead to it.
type backlog struct {
	goroutine atomic.Pointer[string]
	added     chan struct{}

	mu    sync.Mutex
	steps []func()
}

func (b *backlog) add(step func()) {
	b.mu.Lock()
	b.steps = append(b.steps, step)
	b.mu.Unlock()
	select {
	case b.added <- struct{}{}:
	default:
	}
}

// runOne reports whether there was a step to run.
func (b *backlog) runOne() bool {
	b.mu.Lock()
	if len(b.steps) == 0 {
		b.mu.Unlock()
		return false
	}
	step := b.steps[0]
	b.steps[0], b.steps = nil, b.steps[1:]
	b.mu.Unlock()
	step()
	return true
}

// resume runs a future's callback on the verticle's loop.
func (c *Context) resume(step func()) {
	if c.backlog == nil {
		c.Post(step)
		return
	}
	c.backlog.add(step)
	c.Post(func() { c.backlog.runOne() })
}

// alarm calls ring after d, on any goroutine, even if the verticle is a worker that is waiting.
func (c *Context) alarm(d time.Duration, ring func()) (stop func()) {
	if c.backlog == nil {
		return c.After(d, ring).Stop
	}
	timer := time.AfterFunc(d, ring)
	return func() { timer.Stop() }
}

// await blocks until done is closed or the instance is released.
func (c *Context) await(done <-chan struct{}) error {
	var err error
	if b := c.backlog; b != nil && *b.goroutine.Load() == loop.Goroutine() {
		for !isClosed(done) && c.lifetime.Err() == nil {
			if !b.runOne() {
				select {
				case <-b.added:
				case <-done:
				case <-c.lifetime.Done():
				}
			}
		}
	} else {
		err = c.runtime.scheduler.Wait(c.lifetime, done)
	}
	switch {
	case isClosed(done):
		return nil
	case c.lifetime.Err() != nil:
		return ErrUndeployed
	}
	return err
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
