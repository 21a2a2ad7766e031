package topic_test

import (
	"math"
	"testing"

	"github.com/carctl/carctl/topic"
)

func TestTheSpeedCurveIsReadBothWays(t *testing.T) {
	even := topic.Chassis{TopSpeed: 8}
	measured := topic.Chassis{TopSpeed: 8, SpeedCurve: [][2]float64{{0.05, 0}, {0.15, 1}, {0.3, 4}}}
	for _, c := range []struct {
		chassis         topic.Chassis
		throttle, speed float64
	}{{even, 0.25, 2}, {even, -1, -8}, {measured, 0.1, 0.5}, {measured, 0.2, 2}, {measured, -0.2, -2}, {measured, 0.6, 8}} {
		if speed, throttle := c.chassis.SpeedAt(c.throttle), c.chassis.ThrottleFor(c.speed); math.Abs(speed-c.speed)+math.Abs(throttle-c.throttle) > 1e-9 {
			t.Errorf("%+v: got %v m/s, and a throttle of %v", c, speed, throttle)
		}
	}
	if speed, throttle := measured.SpeedAt(0.04), measured.ThrottleFor(0); speed != 0 || throttle != 0 {
		t.Errorf("below the motor's start: %v m/s; at rest, a throttle of %v", speed, throttle)
	}
}
