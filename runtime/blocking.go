package runtime

import (
	"context"
	"errors"

	"github.com/carctl/carctl/bus"
)

// maxBlocking bounds the functions that one instance may have waiting or running.
const maxBlocking = bus.DefaultMailbox

// ErrBusy is the outcome of a blocking function when its instance has 4096 waiting or running.
var ErrBusy = errors.New("runtime: too much blocking work is waiting")

// blockingWork belongs to the verticle's loop.
type blockingWork struct {
	outstanding int
	last        <-chan struct{} // closed when the latest ordered function has ended
}

// RunBlocking runs work off the loop, and then done on it. One instance's
// functions run one after another, in order. Undeploying cancels work's context,
// and done is then not called.
func RunBlocking[T any](c *Context, work func(context.Context) (T, error), done func(T, error)) {
	runBlocking(c, true, work, done)
}

// Blocking runs work off the loop, beside the instance's other functions. Undeploying cancels work's context.
func Blocking[T any](c *Context, work func(context.Context) (T, error)) Future[T] {
	f, complete := NewPromise[T](c)
	runBlocking(c, false, work, complete)
	return f
}

func runBlocking[T any](c *Context, ordered bool, work func(context.Context) (T, error), done func(T, error)) {
	var result T
	if c.blocking.outstanding >= maxBlocking {
		c.resume(func() { done(result, ErrBusy) })
		return
	}
	c.blocking.outstanding++
	run := func() {
		err := c.guarded(func() (err error) {
			result, err = work(c.lifetime)
			return err
		})
		c.resume(func() {
			c.blocking.outstanding--
			done(result, err)
		})
	}
	if c.Lockstep() {
		c.Post(run)
		return
	}
	var previous <-chan struct{}
	ended := make(chan struct{})
	if ordered {
		previous, c.blocking.last = c.blocking.last, ended
	}
	go func() {
		defer close(ended)
		if previous != nil {
			<-previous
		}
		select {
		case c.runtime.pool <- struct{}{}:
			if c.lifetime.Err() == nil {
				run()
			}
			<-c.runtime.pool
		case <-c.lifetime.Done():
		}
	}()
}
