package sim

import (
	"context"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// After a longer stall the world skips the time, so that old pulses do not drive it into a wall.
const maxCatchUp = 100 * time.Millisecond

// Verticle steps a world by the runtime's clock, from the pulses on a board.
type Verticle struct {
	World *World
	Board *Board

	c                  *runtime.Context
	steering, throttle *wire
	scanner            scanner
	simulated          time.Duration // the clock's time, as far as the world has got
}

// Start sets the world going.
func (v *Verticle) Start(c *runtime.Context) error {
	car := v.World.Car
	v.c, v.scanner, v.simulated = c, scannerOf(car), c.Now()
	v.steering, v.throttle = v.Board.wire(car.Steering.Output), v.Board.wire(car.Throttle.Output)
	c.Every(Step, v.catchUp)

	describe := sync.OnceValue(func() topic.Track { return v.World.Track.describe(car.Chassis) })
	topic.SimTrack.Subscribe(c, func(m bus.Message[topic.Empty]) {
		runtime.RunBlocking(c, func(context.Context) (topic.Track, error) { return describe(), nil },
			func(track topic.Track, _ error) { m.Reply(track) })
	})
	topic.SimReset.Subscribe(c, func(m bus.Message[topic.Empty]) {
		v.World.Reset()
		m.Reply(topic.Empty{})
	})
	return topic.SimTruth.Claim(c)
}

func (v *Verticle) catchUp() {
	now := v.c.Now()
	for v.simulated = max(v.simulated, now-maxCatchUp); v.simulated+Step <= now; {
		v.simulated += Step
		v.World.Step(Pulses{Steering: v.steering.read(), Throttle: v.throttle.read()})
		v.publish(topic.TickAt(v.simulated))
	}
}

// publish cannot be refused: every topic here keeps the latest.
func (v *Verticle) publish(tick topic.Tick) {
	w := v.World
	if w.elapsed%topic.Period == 0 {
		_ = topic.SimTruth.Publish(v.c, w.Truth())
		_ = topic.SensorOdometry.Publish(v.c, topic.Odometry{Tick: tick, Speed: w.motion.Speed, YawRate: w.Motion().YawRate})
	}
	if w.elapsed%v.scanner.period == 0 {
		_ = topic.SensorScan.Publish(v.c, v.scanner.scan(w, tick, v.c.Rand()))
	}
}
