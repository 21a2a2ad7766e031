package main

import (
	"encoding/gob"
	"os"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/localise"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

// drive is what the simulated car sensed in the first seconds of a lap.
type drive struct {
	Chassis  topic.Chassis
	Start    grid.Pose
	Scans    []topic.Scan
	Odometry []topic.Odometry
	Frames   []topic.Frame
}

// capture saves a drive, so that counting its instructions leaves the simulator's out.
func capture(path string) (string, trials) {
	rt := runtime.New(runtime.Options{Lockstep: true})
	o, world := simulate(rt)
	d := drive{Chassis: o.Config.Chassis.WithDefaults(), Start: world.Motion().Pose}
	got(car.Assemble(rt, o))
	got(rt.Deploy(runtime.Spec{}, runtime.Use(&race.StandIn{Pilot: "line"})))
	deploy(rt, 1, func(c *runtime.Context) {
		keep(c, topic.SensorScan, &d.Scans)
		keep(c, topic.SensorOdometry, &d.Odometry)
		keep(c, topic.SensorFrame, &d.Frames)
	})
	rt.Advance(8 * time.Second)
	file := got(os.Create(path))
	must(gob.NewEncoder(file).Encode(d))
	must(file.Close())
	return "ready", nil
}

func keep[T any](c *runtime.Context, t bus.Topic[T], all *[]T) {
	t.Subscribe(c, func(m bus.Message[T]) { *all = append(*all, m.Body) })
}

// costs offers trials that each do a fixed amount of work, and return how many pieces that was.
func costs(path string) (string, trials) {
	var d drive
	must(gob.NewDecoder(got(os.Open(path))).Decode(&d))
	tables := localise.NewMap(got(sim.LoadTrack(track)).Map)
	return "ready", trials{
		"localise": func(time.Time) float64 { return d.localise(tables) },
		"line":     func(time.Time) float64 { return d.followLine() },
		"message":  func(time.Time) float64 { return passMessages() },
	}
}

func (d drive) localise(tables *localise.Map) float64 {
	filter := localise.New(tables, d.Start, localise.Options{Wheelbase: d.Chassis.Wheelbase})
	for _, scan := range d.Scans {
		for ; len(d.Odometry) > 0 && d.Odometry[0].Tick <= scan.Tick; d.Odometry = d.Odometry[1:] {
			filter.Move(d.Odometry[0])
		}
		filter.See(scan)
	}
	if filter.Estimate(d.Scans[len(d.Scans)-1].Tick).State != localise.Found {
		panic("the filter lost the car")
	}
	return float64(len(d.Scans))
}

func (d drive) followLine() float64 {
	definition := got(autonomy.Lookup("line"))
	pilot, frames := got(definition.New(autonomy.Setup{Chassis: d.Chassis})), d.Frames[len(d.Frames)-20:]
	for _, frame := range frames {
		got(pilot.Drive(autonomy.Input{Frame: frame, Seconds: 0.05, Params: definition.Defaults()}))
	}
	return float64(len(frames))
}

// passMessages has two verticles send to and fro, so that no message shares a batch, as few do in a car.
func passMessages() float64 {
	const count = 100_000
	rt, done := runtime.New(runtime.Options{}), make(chan struct{})
	defer rt.Close()
	sides := [2]bus.Topic[int]{bus.At[int]("ping"), bus.At[int]("pong")}
	deploy(rt, len(sides), func(c *runtime.Context) {
		sides[c.Instance()].Subscribe(c, func(m bus.Message[int]) {
			if m.Body == count {
				close(done)
			} else {
				must(sides[1-c.Instance()].Send(c, m.Body+1))
			}
		})
	})
	must(sides[0].Send(rt.Bus().Endpoint(bus.EndpointOptions{}), 1))
	<-done
	return count
}
