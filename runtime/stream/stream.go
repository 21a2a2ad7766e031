// Package stream moves items between sockets, files and addresses, with
// back-pressure: nothing is read until what came before has been taken, so a
// slow sink slows its source and memory stays flat.
//
// A stream belongs to one verticle. Use it from that verticle's handlers, and
// let each Read complete before the next.
package stream

import (
	"io"

	"github.com/carctl/carctl/runtime"
)

// Source is where items come from, such as a socket or an open file.
type Source[T any] interface {
	// Read gives the next item, or fails with [io.EOF] when there are no more.
	Read() runtime.Future[T]
	// Close gives up the rest.
	Close()
}

// Sink is where items go.
type Sink[T any] interface {
	// Write completes when the sink is ready for another item.
	Write(T) runtime.Future[struct{}]
	// End says that the items are complete.
	End() runtime.Future[struct{}]
	// Close gives up.
	Close()
}

// Pipe writes each item of from to to, and then ends to. If either fails, both are closed.
func Pipe[T any](c *runtime.Context, from Source[T], to Sink[T]) runtime.Future[struct{}] {
	piped := runtime.Then(drain(c, from, to.Write), func(struct{}) runtime.Future[struct{}] { return to.End() })
	return runtime.Recover(piped, func(err error) runtime.Future[struct{}] {
		from.Close()
		to.Close()
		return runtime.Completed(c, struct{}{}, err)
	})
}

// Each calls handle for each item, until the source ends or either fails, and then closes the source.
func Each[T any](c *runtime.Context, from Source[T], handle func(T) error) runtime.Future[struct{}] {
	result, complete := runtime.NewPromise[struct{}](c)
	handled := runtime.Completed(c, struct{}{}, nil)
	drain(c, from, func(item T) runtime.Future[struct{}] {
		if err := handle(item); err != nil {
			return runtime.Completed(c, struct{}{}, err)
		}
		return handled
	}).OnDone(func(_ struct{}, err error) {
		from.Close()
		complete(struct{}{}, err)
	})
	return result
}

func drain[T any](c *runtime.Context, from Source[T], take func(T) runtime.Future[struct{}]) runtime.Future[struct{}] {
	result, complete := runtime.NewPromise[struct{}](c)
	read := false // an io.EOF from take is a failure
	step := func(item T) runtime.Future[struct{}] {
		read = true
		return take(item)
	}
	var next func(struct{}, error)
	next = func(_ struct{}, err error) {
		switch {
		case err == nil:
			read = false
			runtime.Then(from.Read(), step).OnDone(next)
		case !read && ended(err):
			complete(struct{}{}, nil)
		default:
			complete(struct{}{}, err)
		}
	}
	next(struct{}{}, nil)
	return result
}

// ended does not take an error that only wraps [io.EOF], such as a broken HTTP request's, for the end of a stream.
func ended(err error) bool { return err == io.EOF } //nolint:errorlint // as package io asks

// failure keeps the error of a user's function from passing for the end of the stream.
func failure(err error) error {
	if ended(err) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// source is a [Source] made of two functions.
type source[T any] struct {
	read  func() runtime.Future[T]
	close func()
}

func (s source[T]) Read() runtime.Future[T] { return s.read() }
func (s source[T]) Close()                  { s.close() }

// Of is a source of the items given.
func Of[T any](c *runtime.Context, items ...T) Source[T] {
	return source[T]{close: func() { items = nil }, read: func() runtime.Future[T] {
		var item T
		if len(items) == 0 {
			return runtime.Completed(c, item, io.EOF)
		}
		item, items = items[0], items[1:]
		return runtime.Completed(c, item, nil)
	}}
}
