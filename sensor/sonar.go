package sensor

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/carctl/carctl/topic"
)

// The figures of an HC-SR04.
const (
	SonarReach   = 4.0         // m
	SonarSpread  = math.Pi / 6 // rad, the cone's whole width
	SpeedOfSound = 343.0       // m/s, at 20 °C

	pingEvery = 60 * time.Millisecond // for the last ping's echoes to die away
)

// echoTimer turns the edges of an echo pin into ranges.
type echoTimer struct {
	rose time.Duration
	high bool
}

// feed gives the range, or 0 for no echo, when a pulse ends.
func (t *echoTimer) feed(e Edge) (metres float64, ended bool) {
	metres, ended = (e.At-t.rose).Seconds()*SpeedOfSound/2, t.high && !e.Rising
	t.rose, t.high = e.At, e.Rising
	if metres < 0 || metres > SonarReach {
		metres = 0
	}
	return metres, ended
}

func sonarDriver(c SonarConfig, devices Devices) *supervisor {
	return &supervisor{
		startup: time.Second, silence: 500 * time.Millisecond,
		silent: fmt.Errorf("the sonar does not answer; check its 5 V, its trigger on %v, and its echo, through a divider, on %v", c.Trigger, c.Echo),
		open: func(s *session) (io.Closer, error) {
			var timer echoTimer
			trigger, err := devices.Sonar(c.Trigger.Pin, c.Echo.Pin, listen(s, func(batch []arrival[Edge]) {
				for _, edge := range batch {
					if metres, ended := timer.feed(edge.item); ended && s.c.Now()-edge.at <= pingEvery {
						_ = topic.SensorRange.Publish(s.c, topic.Range{ // consumers keep the latest
							Tick: topic.TickAt(edge.at), X: c.X, Y: c.Y, Yaw: c.Yaw(), Spread: SonarSpread, MaxRange: SonarReach, Range: metres,
						})
						s.alive()
					}
				}
			}))
			if err == nil {
				s.poll(pingEvery, trigger.Ping, func(time.Duration) {})
			}
			return trigger, err
		},
	}
}
