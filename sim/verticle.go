package sim

import (
	"cmp"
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
	// Devices are the car's sensors. Without them the verticle itself publishes the benchmark's scans and odometry.
	Devices *Devices

	c                  *runtime.Context
	steering, throttle *wire
	scanner            scanner
	moment             moment
	mendLink           func()
	simulated          time.Duration // the clock's time, as far as the world has got
}

// Start sets the world going.
func (v *Verticle) Start(c *runtime.Context) error {
	car := v.World.Car
	if err := cmp.Or(car.CheckFaults(v.World.Faults), topic.SimTruth.Claim(c)); err != nil {
		return err
	}
	v.c, v.scanner, v.simulated = c, newScanner(), c.Now()
	v.moment = moment{World: v.World, c: c, errors: newOdometryError(c.Rand())}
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
	v.mendLink = spoilLink(c.Bus(), v.World.Faults)
	topic.SimSetFaults.Subscribe(c, v.setFaults)
	c.Every(time.Second, v.publishFaults)
	return nil
}

// Stop leaves the bus as it found it.
func (v *Verticle) Stop(*runtime.Context) error {
	v.mendLink()
	return nil
}

func (v *Verticle) setFaults(m bus.Message[topic.Faults]) {
	if err := v.World.Car.CheckFaults(m.Body); err != nil {
		m.Fail(0, err.Error())
		return
	}
	v.mendLink()
	v.World.Faults, v.mendLink = m.Body, spoilLink(v.c.Bus(), m.Body)
	v.publishFaults()
	m.Reply(m.Body)
}

func (v *Verticle) publishFaults() { _ = topic.SimFaults.Publish(v.c, v.World.Faults) } // consumers keep the latest

func (v *Verticle) catchUp() {
	now := v.c.Now()
	for v.simulated = max(v.simulated, now-maxCatchUp); v.simulated+Step <= now; {
		v.simulated += Step
		v.moment.before = v.World.motion
		v.World.Step(Pulses{Steering: v.steering.read(), Throttle: v.throttle.read()})
		v.publish(topic.TickAt(v.simulated))
	}
}

// publish cannot be refused: every topic here keeps the latest.
func (v *Verticle) publish(tick topic.Tick) {
	w := v.World
	if w.elapsed%topic.Period == 0 {
		truth := w.Truth()
		truth.Tick = tick
		_ = topic.SimTruth.Publish(v.c, truth)
	}
	if v.Devices != nil {
		v.Devices.step(&v.moment)
		return
	}
	if w.elapsed%topic.Period == 0 && !droppedOut(w.Faults, topic.Encoder) {
		_ = topic.SensorOdometry.Publish(v.c, v.moment.errors.measure(w.Motion(), tick, v.c.Rand()))
	}
	if w.elapsed%gymScanEvery == 0 && !droppedOut(w.Faults, topic.Lidar) {
		_ = topic.SensorScan.Publish(v.c, v.scanner.scan(w, tick, v.c.Rand()))
	}
}
