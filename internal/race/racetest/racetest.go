// Package racetest puts a test in the driver's seat of a whole simulated car, on the lockstep clock.
package racetest

import (
	"log/slog"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

// HallLength is the metres from the origin to either end of a [Hall].
const HallLength = 20

// Hall returns a bare floor round the origin, 8 m wide, with a post 30 cm thick at each place given.
func Hall(posts ...grid.Point) *sim.Track {
	const cell, halfWidth = 0.05, 4
	m := grid.New(2*HallLength/cell, 2*halfWidth/cell, cell, grid.Pose{Point: grid.Point{X: -HallLength, Y: -halfWidth}})
	m.FillDisc(grid.Point{}, 2*HallLength, grid.Free)
	for _, post := range posts {
		m.FillDisc(post, 0.15, grid.Occupied)
	}
	centre, err := grid.NewPath([]grid.Point{{}, {X: 15}, {X: 15, Y: 2}, {X: -15, Y: 2}, {X: -15}})
	if err != nil {
		panic(err)
	}
	return &sim.Track{Name: "hall", Map: m, Field: grid.NewField(m), Caster: grid.NewCaster(m), Centre: centre}
}

// Car returns a built-in car.
func Car(t testing.TB, name string) sim.Car {
	t.Helper()
	hardware, err := sim.CarNamed(name)
	if err != nil {
		t.Fatal(err)
	}
	return hardware
}

// Seat is a driver, who answers every state with Stick.
type Seat struct {
	bus.Party
	World  *sim.World
	Stick  topic.Command
	State  topic.State            // the latest
	Pilots map[string]topic.Pilot // likewise

	t  testing.TB
	rt *runtime.Runtime
}

// Sit assembles a car that has no pilots, lets each change alter it, and arms it.
func Sit(t testing.TB, world *sim.World, changes ...func(*car.Options)) *Seat {
	t.Helper()
	rt := runtime.New(runtime.Options{Lockstep: true, Seed: 1, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { _ = rt.Close() })
	s := &Seat{Party: rt.Bus().Endpoint(bus.EndpointOptions{Name: "test"}), World: world, Pilots: map[string]topic.Pilot{}, t: t, rt: rt}
	topic.PilotStatus.Subscribe(s, func(m bus.Message[topic.Pilot]) { s.Pilots[m.Body.Name] = m.Body })
	topic.CarState.Subscribe(s, func(m bus.Message[topic.State]) {
		s.State, s.Stick.Tick = m.Body, m.Body.Tick
		_ = topic.DriveManual.Send(s, s.Stick)
	})
	options, err := car.Simulate(rt, world)
	if err != nil {
		t.Fatal(err)
	}
	options.Piloting.Pilots = []autonomy.Definition{}
	for _, change := range changes {
		change(&options)
	}
	if _, err := car.Assemble(rt, options); err != nil {
		t.Fatal(err)
	}
	s.Wait(2 * time.Second) // for the ESC and the sensors
	if _, err := Ask[topic.Seat](s, topic.CarArm, topic.Empty{}); err != nil {
		t.Fatal(err)
	}
	s.Wait(2 * topic.Period)
	return s
}

// With is a change for [Sit] that adds a pilot.
func With(pilot autonomy.Definition) func(*car.Options) {
	return func(o *car.Options) { o.Piloting.Pilots = append(o.Piloting.Pilots, pilot) }
}

// Now returns the time on the car's clock.
func (s *Seat) Now() time.Duration { return s.rt.Now() }

// Consumers lists the addresses in use.
func (s *Seat) Consumers() []bus.AddressStats { return s.rt.Bus().Stats() }

// Wait lets time pass.
func (s *Seat) Wait(d time.Duration) { s.rt.Advance(d) }

// Until lets time pass until done reports true, and fails the test if that takes too long.
func (s *Seat) Until(within time.Duration, what string, done func() bool) {
	s.t.Helper()
	for end := s.Now() + within; !done(); s.Wait(sim.Step) {
		if s.Now() > end {
			s.t.Fatalf("waited %v for %s: %+v, %+v", within, what, s.State, s.World.Truth())
		}
	}
}

// Engage hands the car to a pilot, and fails the test if that is refused.
func (s *Seat) Engage(mode topic.Mode) {
	s.t.Helper()
	if _, err := Ask[topic.Seat](s, topic.CarMode, mode); err != nil {
		s.t.Fatal(err)
	}
}

// Ask makes a request as the driver, and waits for its answer.
func Ask[R, T any](s *Seat, to bus.Topic[T], body T) (reply R, err error) {
	s.t.Helper()
	answered := false
	bus.Request(s, to, body, func(m bus.Message[R], failure error) { reply, err, answered = m.Body, failure, true })
	s.Until(time.Second, "an answer from "+to.Address(), func() bool { return answered })
	return reply, err
}
