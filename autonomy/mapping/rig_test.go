package mapping_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

// rig is a simulated car that has no map, on the lockstep clock, with a page that drives it.
type rig struct {
	*testing.T
	rt    *runtime.Runtime
	world *sim.World
	page  *bus.Endpoint

	state   topic.State
	maps    topic.Maps
	refusal map[string]string // of each pilot
}

func newWorld(t *testing.T, carName, trackName string) *sim.World {
	t.Helper()
	hardware, err := sim.CarNamed(carName)
	if err != nil {
		t.Fatal(err)
	}
	track, err := sim.LoadTrack(trackName)
	if err != nil {
		t.Fatal(err)
	}
	return sim.NewWorld(hardware, track)
}

func newRig(t *testing.T, home string, world *sim.World, changes ...func(*car.Options)) *rig {
	t.Helper()
	t.Setenv("CARCTL_HOME", home)
	rt := runtime.New(runtime.Options{Lockstep: true, Seed: 1, Log: slog.New(slog.DiscardHandler)})
	r := &rig{T: t, rt: rt, world: world, page: rt.Bus().Endpoint(bus.EndpointOptions{Name: "page"}), refusal: map[string]string{}}
	t.Cleanup(func() { r.must(rt.Close()) })
	topic.CarState.Subscribe(r.page, func(m bus.Message[topic.State]) {
		r.state = m.Body
		_ = topic.DriveManual.Send(r.page, topic.Command{Tick: m.Body.Tick})
	})
	topic.MapStatus.Subscribe(r.page, func(m bus.Message[topic.Maps]) { r.maps = m.Body })
	topic.PilotStatus.Subscribe(r.page, func(m bus.Message[topic.Pilot]) { r.refusal[m.Body.Name] = m.Body.Refusal })
	options, err := car.Simulate(rt, world)
	r.must(err)
	for _, change := range changes {
		change(&options)
	}
	_, err = car.Assemble(rt, options)
	r.must(err)
	rt.Advance(time.Second)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// until runs the car until a condition holds. Any collision fails the test.
func (r *rig) until(what string, limit time.Duration, done func() bool) {
	r.Helper()
	for deadline := r.rt.Now() + limit; !done(); r.rt.Advance(sim.Step) {
		if truth := r.world.Truth(); r.rt.Now() > deadline || truth.Collisions > 0 {
			r.Fatalf("waiting for %s:\n%+v\n%+v\n%+v\n%q", what, truth, r.state, r.maps, r.refusal)
		}
	}
}

func ask[R, T any](r *rig, to bus.Topic[T], body T) (answer R, err error) {
	r.Helper()
	answered := false
	bus.Request(r.page, to, body, func(m bus.Message[R], failure error) { answer, err, answered = m.Body, failure, true })
	r.until("an answer on "+to.Address(), time.Second, func() bool { return answered })
	return answer, err
}

func mustAsk[R, T any](r *rig, to bus.Topic[T], body T) R {
	r.Helper()
	answer, err := ask[R](r, to, body)
	r.must(err)
	return answer
}

// engage lets a pilot drive, at up to a speed in m/s.
func (r *rig) engage(pilot string, speed float64) {
	r.Helper()
	r.until(pilot+" to be ready", 10*time.Second, func() bool { return r.refusal[pilot] == "" && (r.state.Blocked == "" || r.state.Driver != 0) })
	if r.state.Driver == 0 {
		mustAsk[topic.Seat](r, topic.CarArm, topic.Empty{})
	}
	share := min(speed/r.world.Car.Chassis.WithDefaults().SpeedAt(r.state.Limit), 1)
	mustAsk[topic.Seat](r, topic.CarMode, topic.Mode{Mode: pilot, Speed: &share})
}

// mapLap maps the track under the gap pilot, which is left driving.
func (r *rig) mapLap(name string) {
	r.Helper()
	mustAsk[topic.Maps](r, topic.MapStart, topic.MapName{Name: name})
	r.engage("gap", 2)
	length := r.world.Track.Centre.Length()
	r.until("the lap to close", time.Duration(length*1.2)*time.Second, func() bool { return r.maps.HasMap })
	r.Logf("after %.0f m of a lap of %.0f m: %s", r.world.Progress(), length, r.maps.Note)
}

// flyingLap returns the seconds of a whole lap under the raceline pilot.
func (r *rig) flyingLap() float64 {
	r.Helper()
	r.engage("raceline", 100)
	var started time.Duration
	from := r.world.Progress() + 20
	r.until("a flying lap", 3*time.Minute, func() bool {
		if r.world.Progress() < from {
			started = r.rt.Now()
		}
		return r.world.Progress() >= from+r.world.Track.Centre.Length() || r.state.Mode != "raceline"
	})
	if r.state.Mode != "raceline" {
		r.Fatalf("the pilot gave up after %.0f m: %s", r.world.Progress()-from+20, r.state.Reason)
	}
	return (r.rt.Now() - started).Seconds()
}
