package race

import (
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// StandIn sits in the driver's seat of a simulated car: it arms, engages a
// pilot as soon as that is ready, and gives the gate its sign of life. It does
// so once, and after any stop the seat is free for a person.
type StandIn struct {
	Pilot string
	// Waiting is told each new reason why the pilot cannot start. It may be nil.
	Waiting func(reason string)

	c       *runtime.Context
	refusal string
	told    string
	seat    uint64
	asking  bool
	engaged bool
	since   time.Duration
}

// Start waits for the car and the pilot.
func (s *StandIn) Start(c *runtime.Context) error {
	s.c, s.refusal, s.since = c, "the "+s.Pilot+" pilot has not started", c.Now()
	topic.PilotStatus.Subscribe(c, func(m bus.Message[topic.Pilot]) {
		if m.Body.Name == s.Pilot {
			s.refusal = m.Body.Refusal
		}
	})
	topic.CarState.Subscribe(c, func(m bus.Message[topic.State]) { s.answer(m.Body) })
	return nil
}

func (s *StandIn) answer(state topic.State) {
	seated := s.seat != 0 && state.Driver == s.seat
	if seated || !s.engaged {
		_ = topic.DriveManual.Send(s.c, topic.Command{Tick: state.Tick}) // the gate takes silence for a fault
	}
	switch {
	case s.engaged || s.asking:
	case s.refusal != "":
		s.wait(s.refusal)
	case seated:
		ask(s, topic.CarMode, topic.Mode{Mode: s.Pilot}, func() { s.engaged = true })
	case state.Driver != 0 || s.seat != 0:
		s.engaged = true // a person got there first, or stopped the car
	default:
		ask(s, topic.CarArm, topic.Empty{}, func() {})
	}
}

func ask[T any](s *StandIn, to bus.Topic[T], body T, granted func()) {
	s.asking = true
	bus.Request(s.c, to, body, func(m bus.Message[topic.Seat], err error) {
		if s.asking = false; err != nil {
			s.wait(err.Error())
			return
		}
		s.seat = m.Body.Driver
		granted()
	})
}

func (s *StandIn) wait(reason string) {
	const usualWait = 3 * time.Second // for an ESC to arm and sensors to start
	if reason != s.told && s.Waiting != nil && s.c.Now()-s.since > usualWait {
		s.told = reason
		s.Waiting(reason)
	}
}
