package main

import (
	"context"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
)

type simCommand struct {
	Track  string        `default:"meadow" placeholder:"TRACK" help:"meadow (the default), harbour, ribbon, or a ROS map's YAML file."`
	Car    string        `default:"hobby" placeholder:"CAR" help:"hobby (the default) or f1tenth."`
	Listen listenAddress `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to serve the page. Default: ${default}."`
}

func (s simCommand) Run(ctx context.Context) error {
	hardware, err := sim.CarNamed(s.Car)
	if err != nil {
		return err
	}
	track, err := sim.LoadTrack(s.Track)
	if err != nil {
		return err
	}
	return withRuntime(func(rt *runtime.Runtime) error {
		options, err := car.Simulate(rt, sim.NewWorld(hardware, track))
		if err != nil {
			return err
		}
		return serveCar(ctx, rt, options, s.Listen, func(n *node.Node) { announce(n, !underService()) })
	})
}
