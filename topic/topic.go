// Package topic lists every address of the car with its type, units and rate.
//
// Physical quantities are SI, with x forward, y left and angles anticlockwise.
// Controls are shares of their travel, and steer is positive to the right.
package topic

import (
	"fmt"
	"time"

	"github.com/carctl/carctl/bus"
)

// Period is the interval of the car's state, its outputs and their health.
const Period = 20 * time.Millisecond

// Tick is a time on the car's monotonic clock, in milliseconds.
type Tick float64

// TickAt converts a reading of the runtime's clock, rounding down so that the
// tick is never in the future.
func TickAt(now time.Duration) Tick { return Tick(now.Milliseconds()) }

// Time converts t to a reading of the runtime's clock.
func (t Tick) Time() time.Duration { return time.Duration(float64(t) * float64(time.Millisecond)) }

// Empty is the body of a message that needs none.
type Empty struct{}

// Ping answers at once with an [Empty], for measuring the link's round trip.
var Ping = bus.NewTopic[Empty]("car.ping")

func within(field string, value, low, high float64) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, and must be from %v to %v", field, value, low, high)
}
