package placement

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// setupTime is how long a lender may take to make a job.
const setupTime = time.Minute

// SeatOptions describe a [Seat].
type SeatOptions struct {
	// About must equal that of a lender's [Kind] of the verticle's name. Without one the job never moves.
	About string
	// Guest is the lender of a job that exists only there.
	Guest string
	// Timeout is how long an output may take.
	Timeout time.Duration
	// Missed, if set, also brings the job home when an input finds this many
	// unanswered, and the oldest has waited for longer than Grace.
	Missed int
	Grace  time.Duration
	// Moved is called after each change of [Seat.Epoch].
	Moved func()
	// Broken is called when the job is lost: a guest could not be made or has
	// failed, or a checkpoint was damaged. It takes no input until the next [Seat.Load].
	Broken func(error)
}

// Seat runs a verticle's job wherever the planner puts it. Its methods are for
// the verticle's own handlers. With no planner, the job stays at home.
type Seat[In, Out any] struct {
	c *runtime.Context
	o SeatOptions

	loaded bool
	job    Job[In, Out] // nil for a guest
	setup  any

	lender      string // that it is assigned to
	away, fresh bool   // fresh until the lender has had the whole state
	epoch       int
	unanswered  []pending[Out]
}

type pending[Out any] struct {
	input []byte
	sent  time.Duration
	done  func(Out)
}

// NewSeat makes the verticle movable, under its own name. Call [Seat.Leave] as it stops.
func NewSeat[In, Out any](c *runtime.Context, o SeatOptions) *Seat[In, Out] {
	s := &Seat[In, Out]{c: c, o: o, lender: o.Guest}
	if o.About != "" {
		assignments(c.Name()).Subscribe(c, func(m bus.Message[string]) { s.assign(m.Body) }, bus.LocalOnly())
		s.report(standing{})
	}
	return s
}

// Epoch changes whenever the job moves or is replaced. No output from an earlier epoch is ever given.
func (s *Seat[In, Out]) Epoch() int { return s.epoch }

// Away reports whether a lender is in charge of the job.
func (s *Seat[In, Out]) Away() bool { return s.away }

// Ready reports whether the job can take an input. A guest has no twin to fall
// back on, so it takes none while it is behind.
func (s *Seat[In, Out]) Ready() bool {
	return s.loaded && (s.job != nil || s.away && len(s.unanswered) < max(s.o.Missed, 1))
}

// Load gives the seat a new job, which is nil for a guest, and the setup from
// which a lender makes its twin. The setup must not change afterwards.
func (s *Seat[In, Out]) Load(job Job[In, Out], setup any) {
	s.release()
	s.loaded, s.job, s.setup = true, job, setup
	s.move()
}

// Unload drops the job, and the inputs that it has not answered.
func (s *Seat[In, Out]) Unload() {
	if s.loaded {
		s.release()
		s.loaded, s.job, s.setup = false, nil, nil
		s.report(standing{})
	}
}

// Leave takes the verticle off the planner's list.
func (s *Seat[In, Out]) Leave() {
	s.release()
	s.report(standing{Gone: true})
}

// Step gives the job an input, which it does not keep. It calls done at once if
// the job is at home, and otherwise when the output comes, in order.
func (s *Seat[In, Out]) Step(in In, done func(Out)) {
	if s.behind() {
		s.fail(fmt.Errorf("%d outputs in a row were late", len(s.unanswered)))
	}
	if s.away {
		err := s.send(in, done)
		if err == nil {
			return
		}
		s.fail(err)
	}
	if s.job != nil {
		done(s.job.Step(in))
	}
}

func (s *Seat[In, Out]) behind() bool {
	return s.job != nil && s.o.Missed > 0 && len(s.unanswered) >= s.o.Missed && s.c.Now()-s.unanswered[0].sent > s.o.Grace
}

func (s *Seat[In, Out]) send(in In, done func(Out)) error {
	input, err := cbor.Marshal(in)
	if err != nil {
		return err
	}
	step := order{Input: input, Tracked: s.job != nil}
	if s.fresh && step.Tracked {
		step.State, s.fresh = s.job.Checkpoint(true), false
	}
	s.unanswered = append(s.unanswered, pending[Out]{input, s.c.Now(), done})
	s.ask(step, s.o.Timeout, func(r result) {
		// An order that was lost has failed first, so this answers the oldest.
		var out Out
		if err := cbor.Unmarshal(r.Output, &out); err != nil || &s.unanswered[0].input[0] != &input[0] {
			s.fail(errors.Join(errors.New("an output was garbled or out of turn"), err))
			return
		}
		if step.Tracked {
			if err := s.job.Restore(r.Checkpoint); err != nil {
				s.job = nil
				s.fail(err)
				return
			}
		}
		s.unanswered = s.unanswered[1:]
		done(out)
	})
	return nil
}

// ask calls done only within the present epoch.
func (s *Seat[In, Out]) ask(o order, timeout time.Duration, done func(result)) {
	epoch := s.epoch
	bus.Request(s.c, orders(s.lender, s.c.Name()), o, func(m bus.Message[result], err error) {
		switch {
		case epoch != s.epoch:
		case errors.Is(err, bus.ErrTimeout):
			s.fail(fmt.Errorf("no answer came in %v", timeout))
		case errors.Is(err, bus.ErrNoHandlers):
			s.fail(errors.New("its node has gone"))
		case err != nil:
			s.fail(err)
		default:
			done(m.Body)
		}
	}, bus.Timeout(timeout))
}

func (s *Seat[In, Out]) assign(lender string) {
	if s.o.Guest == "" && lender != s.lender {
		s.comeHome()
		s.lender = lender
		s.move()
	}
}

// move has the lender make its twin of the job, while the one at home works on.
func (s *Seat[In, Out]) move() {
	if s.report(standing{}); s.lender == "" || !s.loaded {
		return
	}
	epoch, setup := s.epoch, s.setup
	runtime.RunBlocking(s.c, func(context.Context) ([]byte, error) { return cbor.Marshal(setup) }, func(encoded []byte, err error) {
		switch {
		case epoch != s.epoch:
		case err != nil:
			s.fail(err)
		default:
			s.ask(order{Setup: encoded}, setupTime, func(result) {
				s.away, s.fresh = true, true
				s.epoch++
				s.report(standing{})
				s.moved()
			})
		}
	})
}

// release ends the epoch, and returns the inputs that it left unanswered.
func (s *Seat[In, Out]) release() (unanswered []pending[Out]) {
	if s.lender != "" && s.loaded {
		_ = orders(s.lender, s.c.Name()).Send(s.c, order{}) // the next setup also ends it
	}
	unanswered, s.unanswered, s.away = s.unanswered, nil, false
	s.epoch++
	return unanswered
}

// comeHome carries on from the last checkpoint.
func (s *Seat[In, Out]) comeHome() {
	unanswered := s.release()
	s.lender = s.o.Guest
	s.moved()
	for epoch := s.epoch; len(unanswered) > 0 && s.job != nil && epoch == s.epoch; unanswered = unanswered[1:] {
		var in In
		if cbor.Unmarshal(unanswered[0].input, &in) == nil { // it was encoded here
			unanswered[0].done(s.job.Step(in))
		}
	}
}

func (s *Seat[In, Out]) fail(cause error) {
	left := s.lender
	s.comeHome()
	s.report(standing{Left: left, Fault: cause.Error()})
	if s.loaded && s.job == nil {
		s.loaded = false
		s.o.Broken(cause)
	}
}

func (s *Seat[In, Out]) moved() {
	if s.o.Moved != nil {
		s.o.Moved()
	}
}

func (s *Seat[In, Out]) report(st standing) {
	if s.o.About == "" {
		return
	}
	st.Name, st.About, st.Guest = s.c.Name(), s.o.About, s.o.Guest != ""
	if s.away || !s.loaded || st.Guest { // with no job, it is where the next will run
		st.Lender = s.lender
	}
	_ = standings.Send(s.c, st, bus.LocalOnly()) // there may be no planner
}
