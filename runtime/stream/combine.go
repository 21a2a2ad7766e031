package stream

import (
	"io"

	"github.com/carctl/carctl/runtime"
)

// CombineLatest gives combine of the latest item of each source, whenever either
// has a new one and both have had one. It ends when both have ended, or one has without an item.
func CombineLatest[A, B, R any](c *runtime.Context, a Source[A], b Source[B], combine func(A, B) (R, error)) Source[R] {
	type pair struct {
		a A
		b B
	}
	j := &junction[pair]{c: c}
	j.sides = [2]*side[pair]{
		newSide(a, func(p *pair, item A) { p.a = item }),
		newSide(b, func(p *pair, item B) { p.b = item }),
	}
	return Map(j, func(p pair) (R, error) { return combine(p.a, p.b) })
}

// side is a source whose items are changes to P.
type side[P any] struct {
	Source[func(*P)]
	busy, seen, ended bool // busy: being read, or its arrival waits
}

func newSide[T, P any](from Source[T], set func(*P, T)) *side[P] {
	return &side[P]{Source: Map(from, func(item T) (func(*P), error) { return func(p *P) { set(p, item) }, nil })}
}

type arrival[P any] struct {
	from   *side[P]
	change func(*P)
	err    error
}

// junction holds at most one arrival from each side.
type junction[P any] struct {
	c        *runtime.Context
	sides    [2]*side[P]
	latest   P
	arrivals []arrival[P]
	reader   func(P, error)
	err      error
}

func (j *junction[P]) Read() runtime.Future[P] {
	f, complete := runtime.NewPromise[P](j.c)
	j.reader = complete
	j.advance()
	return f
}

func (j *junction[P]) Close() {
	for _, s := range j.sides {
		s.Close()
	}
}

func (j *junction[P]) advance() {
	for j.reader != nil && (j.err != nil || len(j.arrivals) > 0) {
		if j.err != nil || j.takeArrival() {
			j.reader(j.latest, j.err)
			j.reader = nil
		}
	}
	for _, s := range j.sides {
		if j.reader != nil && !s.busy && !s.ended {
			s.busy = true
			s.Read().OnDone(func(change func(*P), err error) {
				j.arrivals = append(j.arrivals, arrival[P]{s, change, err})
				j.advance()
			})
		}
	}
}

// takeArrival reports whether there is a new combination.
func (j *junction[P]) takeArrival() bool {
	a := j.arrivals[0]
	j.arrivals, a.from.busy = j.arrivals[1:], false
	switch {
	case a.err == nil:
		a.change(&j.latest)
		a.from.seen = true
		return j.sides[0].seen && j.sides[1].seen
	case !ended(a.err):
		j.err = a.err
	default:
		a.from.ended = true
		if j.sides[0].ended && j.sides[1].ended {
			j.err = io.EOF
		} else if !a.from.seen {
			j.err = io.EOF
			j.Close()
		}
	}
	return false
}
