package race

import (
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Mishap is a verticle that switches the simulator's faults on a while after
// the car first moves, since many of them would keep it from starting.
type Mishap struct {
	Faults topic.Faults
	After  time.Duration
}

// Start waits for the car to move.
func (m Mishap) Start(c *runtime.Context) error {
	var watch bus.Consumer[topic.Truth]
	watch = topic.SimTruth.Subscribe(c, func(truth bus.Message[topic.Truth]) {
		if truth.Body.Speed == 0 {
			return
		}
		watch.Unsubscribe()
		c.After(m.After, func() {
			if err := topic.SimSetFaults.Send(c, m.Faults); err != nil {
				c.Fail(err)
			}
		})
	})
	return nil
}
