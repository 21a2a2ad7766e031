package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// follow completes f with the outcome of the future that next returns, or with its panic.
func (f Future[T]) follow(next func() Future[T]) {
	if err := f.owner.guarded(func() error { next().resumeOn(f.owner, f.complete); return nil }); err != nil {
		f.fail(err)
	}
}

// Then goes on with next when f succeeds. An error skips next, and a panic in next becomes an error.
func Then[T, R any](f Future[T], next func(T) Future[R]) Future[R] {
	result := newFuture[R](f.owner)
	f.OnDone(func(value T, err error) {
		if err != nil {
			result.fail(err)
			return
		}
		result.follow(func() Future[R] { return next(value) })
	})
	return result
}

// Map is [Then] for a step that has its outcome at once.
func Map[T, R any](f Future[T], convert func(T) (R, error)) Future[R] {
	result := newFuture[R](f.owner)
	f.OnDone(func(value T, err error) {
		var converted R
		if err == nil {
			err = f.owner.guarded(func() (err error) {
				converted, err = convert(value)
				return err
			})
		}
		result.complete(converted, err)
	})
	return result
}

// Recover goes on with fallback when f fails.
func Recover[T any](f Future[T], fallback func(error) Future[T]) Future[T] {
	result := newFuture[T](f.owner)
	f.OnDone(func(value T, err error) {
		if err == nil {
			result.complete(value, nil)
			return
		}
		result.follow(func() Future[T] { return fallback(err) })
	})
	return result
}

// All succeeds with every future's value, in the order given, or fails with the first error to come.
func All[T any](c *Context, futures ...Future[T]) Future[[]T] {
	result, values, remaining := newFuture[[]T](c), make([]T, len(futures)), len(futures)
	if remaining == 0 {
		result.complete(values, nil)
	}
	for i, f := range futures {
		f.resumeOn(c, func(value T, err error) {
			if err != nil {
				result.fail(err)
				return
			}
			values[i] = value
			if remaining--; remaining == 0 {
				result.complete(values, nil)
			}
		})
	}
	return result
}

// Any succeeds with the first value to come, or fails with all the errors if none does.
func Any[T any](c *Context, futures ...Future[T]) Future[T] {
	result, errs, remaining := newFuture[T](c), make([]error, len(futures)), len(futures)
	if remaining == 0 {
		result.fail(errors.New("runtime: Any was given no futures"))
	}
	for i, f := range futures {
		f.resumeOn(c, func(value T, err error) {
			if err == nil {
				result.complete(value, nil)
				return
			}
			errs[i] = err
			if remaining--; remaining == 0 {
				result.fail(errors.Join(errs...))
			}
		})
	}
	return result
}

// Zip combines the values of two futures of different types, or fails with the first error to come.
func Zip[A, B, R any](a Future[A], b Future[B], combine func(A, B) (R, error)) Future[R] {
	return Map(All(a.owner, a.outcome(), b.outcome()), func([]struct{}) (R, error) { return combine(a.value, b.value) })
}

// outcome is f without its value.
func (f Future[T]) outcome() Future[struct{}] {
	return Map(f, func(T) (struct{}, error) { return struct{}{}, nil })
}

// Timeout fails with [ErrDeadline] unless f completes within d. The work behind f is not stopped.
func Timeout[T any](f Future[T], d time.Duration) Future[T] {
	result := newFuture[T](f.owner)
	stop := f.owner.alarm(d, func() { result.fail(fmt.Errorf("%w after %v", ErrDeadline, d)) })
	// Not by way of the loop: a busy worker would make a punctual outcome look late.
	f.listen(func() {
		stop()
		result.complete(f.value, f.err)
	})
	return result
}

// Retries says how [Retry] goes on after a failure.
type Retries struct {
	// Attempts bounds the tries, the first included. The default is 3, and [Forever] has no end.
	Attempts int
	// Backoff is the first pause, 100 ms by default. It doubles up to MaxBackoff, 30 s by default.
	Backoff, MaxBackoff time.Duration
	// If picks the errors that are worth another try. By default all are.
	If func(error) bool
}

// Retry calls try until its future succeeds, or fails with the last error.
func Retry[T any](c *Context, policy Retries, try func() Future[T]) Future[T] {
	result, limit := newFuture[T](c), cmp.Or(policy.Attempts, 3)
	var attempt func(number int)
	attempt = func(number int) {
		tried := newFuture[T](c)
		tried.OnDone(func(value T, err error) {
			if err == nil || limit != Forever && number >= limit || policy.If != nil && !policy.If(err) {
				result.complete(value, err)
				return
			}
			Sleep(c, backoff(policy.Backoff, policy.MaxBackoff, number-1)).OnDone(func(struct{}, error) { attempt(number + 1) })
		})
		tried.follow(try)
	}
	attempt(1)
	return result
}

const defaultMaxBackoff = 30 * time.Second

// backoff is the pause that follows a number of earlier pauses.
func backoff(first, longest time.Duration, earlier int) time.Duration {
	pause, longest := cmp.Or(first, 100*time.Millisecond), cmp.Or(longest, defaultMaxBackoff)
	for i := 0; i < earlier && pause < longest; i++ {
		pause *= 2
	}
	return min(pause, longest)
}
