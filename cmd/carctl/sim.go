package main

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"strings"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
)

// worldFlags choose what is simulated.
type worldFlags struct {
	Track string `default:"meadow" placeholder:"TRACK" help:"meadow (the default), harbour, ribbon, or a ROS map's YAML file."`
	Car   string `default:"hobby" placeholder:"CAR" help:"hobby (the default) or f1tenth."`
}

func (w worldFlags) load() (sim.Car, *sim.Track, error) {
	hardware, err := sim.CarNamed(w.Car)
	if err != nil {
		return hardware, nil, err
	}
	track, err := sim.LoadTrack(w.Track)
	return hardware, track, err
}

type simCommand struct {
	worldFlags
	Pilot  *pilotName    `placeholder:"PILOT" help:"Start lapping at once, with gap, line or raceline."`
	Listen listenAddress `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to serve the page. Default: ${default}."`
}

func (s simCommand) Run(ctx context.Context) error {
	hardware, track, err := s.load()
	if err != nil {
		return err
	}
	return withRuntime(func(rt *runtime.Runtime) error {
		world := sim.NewWorld(hardware, track)
		course := race.CourseOf(world, rand.New(rand.NewPCG(rand.Uint64(), 0)))
		options, err := car.Simulate(rt, world)
		if err != nil {
			return err
		}
		options.Piloting.Course = course
		if err := s.deployCrew(rt); err != nil {
			return err
		}
		return serveCar(ctx, rt, options, s.Listen, func(n *node.Node) { announce(n, !underService()) })
	})
}

func (s simCommand) deployCrew(rt *runtime.Runtime) error {
	if _, err := rt.Deploy(runtime.Spec{Name: "marshal"}, runtime.Use(runtime.Func(race.Marshal))); err != nil || s.Pilot == nil {
		return err
	}
	standIn := &race.StandIn{Pilot: strings.ToLower(string(*s.Pilot)), Waiting: func(reason string) { slog.Warn("not lapping yet", "reason", reason) }}
	_, err := rt.Deploy(runtime.Spec{Name: "stand-in", OwnLoop: true}, runtime.Use(standIn))
	return err
}
