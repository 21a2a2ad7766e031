package cluster_test

import (
	"testing"

	"github.com/carctl/carctl/bus"
)

var stops = bus.NewTopic[int]("test.stops", bus.Sole())

func TestASoleConsumerGetsEverySendAndTheOthersOverhear(t *testing.T) {
	conform(t, func(t *testing.T, s stage) {
		gate := s.nodes[0].endpoint()
		inboxes := map[*bus.Endpoint]chan bus.Message[int]{}
		for _, listener := range []*bus.Endpoint{s.sender, s.first, s.second} {
			inboxes[listener] = collect(listener, stops)
		}
		inboxes[gate] = collect(gate, stops, bus.Sole())
		s.sync(t)
		for i := range 4 {
			must(t, stops.Send(s.sender, i))
		}
		must(t, stops.Publish(s.sender, 4))
		s.sync(t)
		for e, inbox := range inboxes {
			equal(t, drain(t, e, inbox), []int{0, 1, 2, 3, 4})
		}
	})
}
