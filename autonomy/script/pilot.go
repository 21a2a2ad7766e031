package script

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/topic"
)

const (
	// commandLife is how long Drive waits while a live car is moving. By then the gate has voided the command.
	commandLife = 250 * time.Millisecond
	// quarantine outlasts the two seconds after which the gate disarms a lost
	// pilot, so that a restarted script never carries on unasked.
	quarantine = 3 * time.Second

	firstPause, longestPause = 100 * time.Millisecond, 30 * time.Second
)

var errSlow = errors.New("its script has not answered in time")

// pilot supervises a script. Only its worker goroutine talks to that.
type pilot struct {
	source *source
	setup  *setup
	life   context.Context
	end    context.CancelFunc
	ended  chan struct{}

	inputs   chan input
	outcomes chan outcome // one for each input, and one more after each restart

	// Owned by the caller of Drive.
	busy  bool        // an outcome is due
	fault error       // since which it is lost
	asked topic.Tick  // of the latest input that the script was given
	hint  *topic.Pose // that the script has yet to see
}

type outcome struct {
	answer
	fault error
}

func newPilot(s *source, given *setup) (autonomy.Pilot, error) {
	p := &pilot{source: s, setup: given, ended: make(chan struct{}), inputs: make(chan input, 1), outcomes: make(chan outcome, 2)}
	p.life, p.end = context.WithCancel(context.Background())
	started := make(chan error, 1)
	go p.supervise(started)
	if err := <-started; err != nil {
		p.end()
		return nil, err
	}
	return p, nil
}

// supervise runs the script, and again after each fault.
func (p *pilot) supervise(started chan<- error) {
	defer close(p.ended)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began, driving := time.Now(), false
		err := p.run(func() {
			if driving = true; started == nil {
				p.outcomes <- outcome{}
			} else {
				started <- nil
				started = nil
			}
		})
		if p.life.Err() != nil {
			return
		}
		if err = p.source.report(err); started != nil {
			started <- err
			return
		}
		if driving {
			p.outcomes <- outcome{fault: err}
		}
		if p.source.Lockstep {
			return
		}
		if time.Since(began) > longestPause {
			pause = firstPause
		}
		select {
		case <-time.After(pause):
		case <-p.life.Done():
			return
		}
	}
}

func (p *pilot) run(ready func()) error {
	script := p.source.interpreter()
	defer script.close()
	defer context.AfterFunc(p.life, script.close)()
	if _, err := script.begin(p.setup); err != nil {
		return err
	}
	ready()
	for {
		select {
		case <-p.life.Done():
			return nil
		case in := <-p.inputs:
			limit := stepLimit
			if in.Engaged && !p.source.Lockstep {
				limit = drivingLimit
			}
			a, err := script.drive(in, cmp.Or(p.source.Patience, limit))
			if err != nil {
				return err
			}
			p.outcomes <- outcome{answer: a}
		}
	}
}

// Drive is lost from a fault until the script has restarted, and the car has disarmed.
func (p *pilot) Drive(in autonomy.Input) (autonomy.Command, error) {
	p.hint = cmp.Or(poseOf(in.Hint), p.hint)
	for p.busy {
		select {
		case late := <-p.outcomes:
			p.note(late)
		default:
			return autonomy.Command{}, cmp.Or(p.fault, errSlow)
		}
	}
	if p.fault != nil && in.Engaged && (in.Tick-p.asked).Time() < quarantine {
		return autonomy.Command{}, p.fault
	}

	given := inputOf(in)
	given.Hint, p.hint = p.hint, nil
	p.fault, p.busy, p.asked = nil, true, in.Tick
	p.inputs <- given
	var tooLate <-chan time.Time
	if in.Engaged && !p.source.Lockstep {
		tooLate = time.After(commandLife)
	}
	select {
	case out := <-p.outcomes:
		if p.note(out); out.fault != nil {
			return autonomy.Command{}, out.fault
		}
		return out.command()
	case <-tooLate:
		return autonomy.Command{}, errSlow
	case <-p.life.Done():
		return autonomy.Command{}, errors.New("its script was stopped")
	}
}

func (p *pilot) note(out outcome) {
	if p.busy = out.fault != nil; p.busy {
		p.fault = out.fault
	}
}

// Close ends the script.
func (p *pilot) Close() error {
	p.end()
	<-p.ended
	return nil
}
