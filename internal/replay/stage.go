package replay

import (
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// voice publishes recorded messages, in place of those who first did.
type voice struct {
	bus.Party
	topics map[string]bus.Topic[any]
}

func newVoice(party bus.Party) (voice, error) {
	for _, exclusive := range addresses(topic.CarState, topic.DriveOut, topic.SimTruth) {
		if err := bus.At[any](exclusive).Claim(party); err != nil {
			return voice{}, err
		}
	}
	return voice{party, map[string]bus.Topic[any]{}}, nil
}

func (v voice) say(m record.Message) {
	to, known := v.topics[m.Address]
	if !known {
		to = bus.At[any](m.Address)
		v.topics[m.Address] = to
	}
	_ = to.Publish(v, m.Body) // what the car's bus would have refused is left out
}

// stage is a lockstep runtime whose clock is the recorded car's.
type stage struct {
	*runtime.Runtime
	voice
}

func newStage(start time.Duration) (s stage, err error) {
	s.Runtime = runtime.New(runtime.Options{Lockstep: true, Seed: 1})
	s.Advance(max(start, 0))
	s.voice, err = newVoice(s.Bus().Endpoint(bus.EndpointOptions{Name: "recording"}))
	return s, err
}

// reach moves the clock on to a message's time.
func (s stage) reach(at time.Duration) { s.Advance(max(at-s.Now(), 0)) }

// play publishes a message at its time, and runs all that follows from it.
func (s stage) play(m record.Message) {
	s.reach(m.At)
	s.say(m)
	s.Advance(0)
}
