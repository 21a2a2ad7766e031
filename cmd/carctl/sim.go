package main

import (
	"context"
	"log/slog"
	"math/rand/v2"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
)

type simCommand struct {
	worldFlags
	Pilot   *pilotName    `placeholder:"PILOT" help:"Start lapping at once, with gap, line, raceline, or a .py or .js file."`
	Listen  listenAddress `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to serve the page. Default: ${default}."`
	Cluster bool          `help:"Announce the car by mDNS, and let laptops join it."`
}

func (s simCommand) Run(ctx context.Context) error {
	scene, err := s.load()
	if err != nil {
		return err
	}
	pilots, err := pilotsWith(ctx, s.Pilot, s.Python)
	if err != nil {
		return err
	}
	return withRuntime(func(rt *runtime.Runtime) error {
		world := sim.NewWorld(scene.hardware, scene.track)
		course := race.CourseOf(world, rand.New(rand.NewPCG(rand.Uint64(), 0)))
		options, err := car.Simulate(rt, world)
		if err != nil {
			return err
		}
		options.Piloting.Pilots, options.Piloting.Course, options.Config.Pilots = pilots, course, scene.pilots
		if options.Scripts, err = car.SimulatedScripts(s.Car, s.Python); err != nil {
			return err
		}
		for name, verticle := range s.crew(scene.track, scene.mishap) {
			if _, err := rt.Deploy(runtime.Spec{Name: name}, runtime.Use(verticle)); err != nil {
				return err
			}
		}
		return serveCar(ctx, rt, options, s.Listen, s.Cluster, func(n *node.Node) { announce(n, !isService()) })
	})
}

// crew returns the verticles that stand in for people at the track.
func (s simCommand) crew(track *sim.Track, mishap *race.Mishap) map[string]runtime.Verticle {
	crew := map[string]runtime.Verticle{"marshal": race.Marshal{Track: track}}
	if mishap != nil {
		crew["mishap"] = mishap
	}
	if s.Pilot != nil {
		waiting := func(reason string) { slog.Warn("not lapping yet", "reason", reason) }
		crew["stand-in"] = &race.StandIn{Pilot: s.Pilot.name(), Waiting: waiting}
	}
	return crew
}
