package stream

import (
	"io"
	"time"

	"github.com/carctl/carctl/runtime"
)

// Map converts each item. An error fails the stream.
func Map[T, R any](from Source[T], convert func(T) (R, error)) Source[R] {
	step := func(item T) (R, error) {
		converted, err := convert(item)
		return converted, failure(err)
	}
	return source[R]{close: from.Close, read: func() runtime.Future[R] { return runtime.Map(from.Read(), step) }}
}

// Filter passes the items for which keep is true.
func Filter[T any](c *runtime.Context, from Source[T], keep func(T) bool) Source[T] {
	var kept bool
	var complete, judged func(T, error)
	judge := func(item T) (T, error) {
		kept = keep(item)
		return item, nil
	}
	next := func() { runtime.Map(from.Read(), judge).OnDone(judged) }
	judged = func(item T, err error) {
		if kept || err != nil {
			complete(item, err)
		} else {
			next()
		}
	}
	return source[T]{close: from.Close, read: func() (result runtime.Future[T]) {
		result, complete = runtime.NewPromise[T](c)
		next()
		return result
	}}
}

// Throttle reads at most one item each period, and drops none. To skip to the
// newest, throttle a [FromAddress] that keeps only the latest.
func Throttle[T any](c *runtime.Context, from Source[T], period time.Duration) Source[T] {
	var due time.Duration
	return source[T]{close: from.Close, read: func() runtime.Future[T] {
		read := runtime.Then(runtime.Sleep(c, due-c.Now()), func(struct{}) runtime.Future[T] { return from.Read() })
		return runtime.Map(read, func(item T) (T, error) {
			due = c.Now() + period
			return item, nil
		})
	}}
}

// Parallel is [Map] for a step that takes time. It keeps up to limit items
// under way, and gives the results in the order of the items.
func Parallel[T, R any](c *runtime.Context, from Source[T], limit int, step func(T) runtime.Future[R]) Source[R] {
	p := &parallel[T, R]{c: c, from: from, limit: max(limit, 1), step: step}
	return source[R]{read: p.read, close: func() {
		p.over = true
		from.Close()
	}}
}

type parallel[T, R any] struct {
	c     *runtime.Context
	from  Source[T]
	limit int
	step  func(T) runtime.Future[R]

	results       []runtime.Future[R] // begun, and not yet asked for
	held          int                 // begun, and not yet given
	reading, over bool
}

func (p *parallel[T, R]) read() runtime.Future[R] {
	if p.fill(); len(p.results) == 0 {
		var none R
		return runtime.Completed(p.c, none, io.EOF)
	}
	first := p.results[0]
	p.results[0], p.results = runtime.Future[R]{}, p.results[1:]
	return runtime.Map(first, func(result R) (R, error) {
		p.held--
		return result, nil
	})
}

func (p *parallel[T, R]) fill() {
	if p.reading || p.over || p.held >= p.limit {
		return
	}
	p.reading = true
	p.held++
	read := p.from.Read()
	result := runtime.Then(read, func(item T) runtime.Future[R] {
		return runtime.Recover(p.step(item), func(err error) runtime.Future[R] {
			var none R
			return runtime.Completed(p.c, none, failure(err))
		})
	})
	p.results = append(p.results, result)
	result.OnDone(func(_ R, err error) { p.over = p.over || err != nil })
	read.OnDone(func(_ T, err error) {
		if p.reading = false; err == nil {
			p.fill()
		}
	})
}
