package main

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"

	"github.com/carctl/carctl/bus/cluster"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
)

const track = "meadow"

func simulate(rt *runtime.Runtime) (car.Options, *sim.World) {
	world := sim.NewWorld(got(sim.CarNamed("hobby")), got(sim.LoadTrack(track)))
	course := race.CourseOf(world, rand.New(rand.NewPCG(1, 0)))
	o := got(car.Simulate(rt, world))
	o.Piloting.Course = course
	return o, world
}

// simulatedCar is `carctl sim`, with two differences: its pulses also go to
// CARCTL_SYSFS, where they can be seen, and it can be joined without mDNS.
func simulatedCar(string) (string, trials) {
	rt := runtime.New(runtime.Options{})
	o, _ := simulate(rt)
	var joined atomic.Pointer[cluster.Cluster]
	o.Links = func() []placement.Link { return placement.LinksOf(joined.Load()) }
	o.Recorder = got(car.Record(rt))
	o.Board = mirroredBoard{o.Board, gpio.Open(gpio.SysfsRoot())}
	assembled := got(car.Assemble(rt, o))
	must(assembled.Problem)
	n := startNode(rt, node.Options{Name: o.Config.Name, Bridge: assembled.Bridge(), Routes: assembled.Routes, Cluster: &node.ClusterOptions{}})
	joined.Store(n.Cluster())
	return n.Address(), nil
}

// parkedCar has no sensors and no real outputs. So it needs no guard, which would take a car under valgrind for frozen.
func parkedCar(config string) (string, trials) {
	rt := runtime.New(runtime.Options{})
	board := mirroredBoard{new(sim.Board), gpio.Open(gpio.SysfsRoot())}
	assembled := got(car.Assemble(rt, car.Options{Config: got(car.Load(config)), Board: board, Recorder: got(car.Record(rt))}))
	must(assembled.Problem)
	return startNode(rt, node.Options{Bridge: assembled.Bridge()}).Address(), nil
}

type mirroredBoard struct {
	gpio.Board
	files gpio.Board
}

func (b mirroredBoard) Pulse(a gpio.Address) (gpio.Pulse, error) {
	simulated, simulatedErr := b.Board.Pulse(a)
	file, fileErr := b.files.Pulse(a)
	return mirroredPulse{simulated, file}, errors.Join(simulatedErr, fileErr)
}

type mirroredPulse [2]gpio.Pulse

func (p mirroredPulse) Set(width gpio.Micros) error {
	return errors.Join(p[0].Set(width), p[1].Set(width))
}

func (p mirroredPulse) Off() error { return errors.Join(p[0].Off(), p[1].Off()) }
