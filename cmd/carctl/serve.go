package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/bus/cluster"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
	"github.com/carctl/carctl/ui"
)

// listenAddress is a --listen flag, checked as usage.
type listenAddress string

func (a listenAddress) Validate() error {
	if _, _, err := net.SplitHostPort(string(a)); err != nil {
		return errors.New("give HOST:PORT, such as 127.0.0.1:8080, or :8080 for every interface")
	}
	return nil
}

// withRuntime closes the runtime whatever run returns, so that a motor that started is stopped.
func withRuntime(run func(*runtime.Runtime) error) error {
	rt := runtime.New(runtime.Options{})
	return errors.Join(run(rt), rt.Close())
}

// serve runs a node until ctx ends.
func serve(ctx context.Context, rt *runtime.Runtime, o node.Options, announce func(*node.Node)) (err error) {
	if o.Secret, err = node.LoadSecret(); err != nil {
		return err
	}
	n, err := node.Start(rt.Bus(), o)
	if err != nil {
		return err
	}
	defer n.Close()
	announce(n)
	select {
	case <-ctx.Done():
		return nil
	case err := <-n.Failed():
		return err
	}
}

// serveCar assembles a car and serves its page, which may also send to the addresses in more.
func serveCar(ctx context.Context, rt *runtime.Runtime, o car.Options, listen listenAddress, clustered bool, announce func(*node.Node), more ...string) error {
	if err := car.Journal(rt); err != nil {
		return err
	}
	recorder, err := car.Record(rt)
	if err != nil {
		return err
	}
	o.Recorder = recorder
	var joined atomic.Pointer[cluster.Cluster] // the car starts before its node does
	o.Links = func() []placement.Link { return placement.LinksOf(joined.Load()) }
	assembled, err := car.Assemble(rt, o)
	if err != nil {
		return err
	}
	if assembled.Problem != nil {
		fmt.Fprintln(os.Stderr, "carctl: the car will not arm:", assembled.Problem)
	}
	// The car stops at the signal, not after whatever else has to be shut down.
	shutdown := rt.Bus().Endpoint(bus.EndpointOptions{Name: "shutdown"})
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		_ = topic.CarStop.Send(shutdown, topic.Stop{Reason: "the car's program was told to quit"}) // the gate also stops as it goes
		stopServing()
	})
	permitted := assembled.Bridge()
	for _, address := range more {
		permitted.Inbound = append(permitted.Inbound, bridge.Permit{Address: address})
	}
	settings := node.Options{
		Name: o.Config.Name, Hosts: o.Config.Hosts, Listen: string(listen), Bridge: permitted, Page: ui.Handler(),
		Routes: assembled.Routes, PagesSeeAll: true,
	}
	if clustered {
		settings.Cluster = &node.ClusterOptions{Identity: node.Identity{Version: release()}, Announce: true}
	}
	return serve(serving, rt, settings, func(n *node.Node) {
		joined.Store(n.Cluster())
		announce(n)
	})
}
