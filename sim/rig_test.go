package sim

import (
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

// rig runs the real drivers on a world's twins, in lockstep, with the test holding the wires.
type rig struct {
	*runtime.Runtime
	t     testing.TB
	world *World
	board *Board
	me    *bus.Endpoint
}

func newRig(t testing.TB, car Car, track *Track, seed uint64) *rig {
	r := &rig{Runtime: runtime.New(runtime.Options{Lockstep: true, Seed: seed}), t: t, world: NewWorld(car, track), board: new(Board)}
	t.Cleanup(func() { r.Close() })
	r.me = r.Bus().Endpoint(bus.EndpointOptions{Name: "test"})
	simulator, options := &Verticle{World: r.world, Board: r.board}, sensor.Options{Config: car.Sensors, Chassis: car.Chassis, CameraOnDemand: true}
	if !car.Benchmark {
		simulator.Devices = NewDevices(r.world)
		options.Devices = simulator.Devices
	}
	for _, part := range append([]sensor.Part{{Name: "sim", Verticle: simulator}}, sensor.Parts(options)...) {
		if _, err := r.Deploy(runtime.Spec{Name: part.Name}, runtime.Use(part.Verticle)); err != nil {
			t.Fatal(err)
		}
	}
	if err := topic.DriveOut.Claim(r.me); err != nil {
		t.Fatal(err)
	}
	r.drive(2*time.Second, 0, 0)
	return r
}

func (r *rig) drive(d time.Duration, steer, throttle float64) {
	p := pulses(r.world, steer, throttle)
	_ = r.board.wire(r.world.Car.Steering.Output).Set(p.Steering)
	_ = r.board.wire(r.world.Car.Throttle.Output).Set(p.Throttle)
	_ = topic.DriveOut.Publish(r.me, topic.Output{Deadline: topic.TickAt(r.Now() + d + time.Second), Steer: steer, Throttle: throttle})
	r.Advance(d)
}

func (r *rig) fault(f topic.Faults) {
	if err := topic.SimSetFaults.Send(r.me, f); err != nil {
		r.t.Fatal(err)
	}
}

// record returns a list that grows with each message from now on.
func record[T any](r *rig, t bus.Topic[T]) *[]T {
	all := new([]T)
	t.Subscribe(r.me, func(m bus.Message[T]) { *all = append(*all, m.Body) }, bus.KeepLatest(64))
	return all
}

func last[T any](all *[]T) T { return (*all)[len(*all)-1] }

func pin(number int) gpio.Address { return gpio.Address{Kind: gpio.GPIO, Pin: number} }
