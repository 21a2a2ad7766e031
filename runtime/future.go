package runtime

import (
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
)

// Future is a value or an error that comes later. It belongs to the verticle
// that made it: its callbacks run on that verticle's loop, never inside the call
// that adds them, and not after the verticle has been undeployed.
//
// If a future fails, and by the end of the handler that is running nothing
// waits for it, the error is logged.
type Future[T any] struct{ *promise[T] }

type promise[T any] struct {
	owner *Context

	mu        sync.Mutex
	done      bool
	heeded    bool
	listeners []listener
	room      [1]listener // most futures have one listener, which then needs no allocation
	value     T
	err       error
}

// listener is a step to run on a verticle's loop or, with no verticle, at once.
type listener struct {
	on   *Context
	step func()
}

func (l listener) tell() {
	if l.on == nil {
		l.step()
	} else {
		l.on.resume(l.step)
	}
}

// NewPromise returns a future and the function that completes it, which is safe
// from any goroutine. The first outcome wins.
func NewPromise[T any](c *Context) (f Future[T], complete func(T, error)) {
	f = newFuture[T](c)
	return f, f.complete
}

// Completed returns a future that has its outcome already.
func Completed[T any](c *Context, value T, err error) Future[T] {
	f := newFuture[T](c)
	f.complete(value, err)
	return f
}

// Sleep returns a future that succeeds after d.
func Sleep(c *Context, d time.Duration) Future[struct{}] {
	f := newFuture[struct{}](c)
	c.alarm(d, func() { f.complete(struct{}{}, nil) })
	return f
}

// Ask is [bus.Request] as a future of the reply's body.
func Ask[R, T any](c *Context, to bus.Topic[T], body T, options ...bus.SendOption) Future[R] {
	f := newFuture[R](c)
	done := func(reply bus.Message[R], err error) { f.complete(reply.Body, err) }
	if c.backlog == nil {
		bus.Request(c, to, body, done, options...)
	} else { // the reply must not queue behind a handler that awaits it
		bus.Begin(c, to, body, done, options...)
	}
	return f
}

func newFuture[T any](c *Context) Future[T] { return Future[T]{&promise[T]{owner: c}} }

func (p *promise[T]) complete(value T, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done {
		return
	}
	p.done, p.value, p.err = true, value, err
	for _, l := range p.listeners {
		l.tell()
	}
	p.listeners, p.room[0] = nil, listener{}
	if err != nil && !p.heeded {
		p.owner.Post(p.logIfUnheeded)
	}
}

func (p *promise[T]) fail(err error) {
	var none T
	p.complete(none, err)
}

func (p *promise[T]) logIfUnheeded() {
	p.mu.Lock()
	heeded := p.heeded
	p.mu.Unlock()
	if !heeded {
		p.owner.log.Error("a future failed, and nothing handles its error", "error", p.err)
	}
}

// listen calls tell, which must only hand the news on, once the outcome is there.
func (p *promise[T]) listen(tell func()) { p.add(listener{step: tell}) }

func (p *promise[T]) add(l listener) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heeded = true
	if p.done {
		l.tell()
		return
	}
	if p.listeners == nil {
		p.listeners = p.room[:0]
	}
	p.listeners = append(p.listeners, l)
}

// resumeOn calls done with the outcome, on c's loop.
func (p *promise[T]) resumeOn(c *Context, done func(T, error)) {
	p.add(listener{c, c.endpoint.Carry(func() { done(p.value, p.err) })})
}

// OnDone calls done with the outcome. Callbacks run in the order in which they were added.
func (f Future[T]) OnDone(done func(T, error)) { f.resumeOn(f.owner, done) }

// Await blocks until the outcome is there, or the verticle has been undeployed.
// It is for workers and for code outside any handler: on an event loop it fails
// with [ErrBlocking]. While a worker waits, the callbacks of its futures and of
// its blocking functions run, but none of its other handlers or timers.
func (f Future[T]) Await() (T, error) {
	var none T
	c := f.owner
	if err := c.runtime.scheduler.MayBlock(); err != nil {
		return none, err
	}
	done := make(chan struct{})
	f.listen(func() { close(done) })
	if err := c.await(done); err != nil {
		return none, err
	}
	return f.value, f.err
}
