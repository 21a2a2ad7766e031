package race

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
)

// drive makes one run, which depends only on the options and its number.
func drive(ctx context.Context, o Options, number int) (run Run, err error) {
	if err := ctx.Err(); err != nil {
		return run, err
	}
	random := rand.New(rand.NewPCG(o.Seed, uint64(number)))
	world, centre := sim.NewWorld(o.Car, o.Track), o.Track.Centre
	start := centre.Length() * random.Float64()
	if o.Car.Benchmark && number == 0 {
		start = 0 // as in the benchmark
	}
	world.Place(centre.At(start))
	course := CourseOf(world, random)
	if o.Prepare != nil {
		o.Prepare(world, &course)
		start, _ = centre.Project(world.Motion().Point)
	}

	rt := runtime.New(runtime.Options{Lockstep: true, Seed: random.Uint64(), Log: slog.Default().With("run", number+1)})
	defer func() { err = errors.Join(err, rt.Close()) }()
	judge := newReferee(rt.Bus().Endpoint(bus.EndpointOptions{Name: "referee"}), world, o.Pilot.Name)
	if _, err := rt.Deploy(runtime.Spec{Name: "stand-in"}, runtime.Use(&StandIn{Pilot: o.Pilot.Name, Waiting: judge.waiting})); err != nil {
		return run, err
	}
	if o.Mishap != nil {
		if _, err := rt.Deploy(runtime.Spec{Name: "mishap"}, runtime.Use(o.Mishap)); err != nil {
			return run, err
		}
	}
	options, err := car.Simulate(rt, world)
	if err != nil {
		return run, err
	}
	options.Piloting = car.PilotingOptions{Pilots: []autonomy.Definition{o.Pilot}, Course: course}
	options.Config.Pilots = car.PilotsConfig{o.Pilot.Name: o.Values}
	if _, err := car.Assemble(rt, options); err != nil {
		return run, err
	}
	for !judge.watch() && ctx.Err() == nil {
		if o.Watch != nil {
			o.Watch(world)
		}
		rt.Advance(sim.Step)
	}
	run = judge.verdict()
	if run.Start = round(start); !o.Trace {
		run.trace = nil
	}
	return run, ctx.Err()
}
