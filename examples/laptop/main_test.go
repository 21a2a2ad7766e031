package main

import (
	"context"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/laptop"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

func TestItDrivesACarThatLacksIt(t *testing.T) {
	const secret = "the-secret-of-this-test"
	t.Setenv("CARCTL_HOME", t.TempDir())
	t.Setenv("CARCTL_TOKEN", secret)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	quiet := node.Identity{Log: slog.New(slog.DiscardHandler)}
	rt := runtime.New(runtime.Options{Log: quiet.Log})
	defer rt.Close()
	hub, err := node.Start(rt.Bus(), node.Options{Listen: "127.0.0.1:0", Secret: secret, Cluster: &node.ClusterOptions{Identity: quiet}})
	must(err)
	defer hub.Close()

	hardware, err := sim.CarNamed("hobby")
	must(err)
	track, err := sim.LoadTrack("meadow")
	must(err)
	options, err := car.Simulate(rt, sim.NewWorld(hardware, track))
	must(err)
	options.Links = func() []placement.Link { return placement.LinksOf(hub.Cluster()) }
	_, err = car.Assemble(rt, options)
	must(err)
	_, err = rt.Deploy(runtime.Spec{}, runtime.Use(&race.StandIn{Pilot: middle.Name, Waiting: func(string) {}}))
	must(err)

	ctx, leave := context.WithTimeout(t.Context(), time.Minute)
	defer leave()
	watcher := rt.Bus().Endpoint(bus.EndpointOptions{Name: "watcher"})
	topic.CarState.Subscribe(watcher, func(m bus.Message[topic.State]) {
		if m.Body.Mode == middle.Name && m.Body.Throttle > 0 {
			leave()
		}
	})
	must(laptop.Join(ctx, laptop.Options{Identity: quiet, Car: hub.Address(), Pilots: []autonomy.Definition{middle}, Stdout: io.Discard}))
	if ctx.Err() != context.Canceled {
		t.Error("the pilot never drove")
	}
}
