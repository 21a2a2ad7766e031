package main

import (
	"errors"
	"math"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/localise"
)

func init() {
	autonomy.Register(autonomy.Definition{
		Name:    "waypoints",
		Summary: "Follows the middle of the track, at one speed.",
		Needs:   autonomy.Lidar | autonomy.Odometry | autonomy.TrackMap,
		Follows: true, // so that it knows where it is after a person has driven
		Params: []autonomy.Param{
			{Name: "speed", Help: "The same everywhere", Unit: "m/s", Min: 0.5, Max: 4, Default: 2},
			{Name: "lookahead", Help: "How far along the track it aims", Unit: "m", Min: 0.5, Max: 3, Default: 1},
		},
		New: newPilot,
	})
}

type pilot struct {
	autonomy.Setup
	filter *localise.Filter
}

func newPilot(s autonomy.Setup) (autonomy.Pilot, error) {
	if s.Centre == nil || s.Start == nil {
		return nil, errors.New("it needs the map's centre line, and a rough pose")
	}
	options := localise.Options{Wheelbase: s.Chassis.Wheelbase, Seed: s.Rand.Uint64()}
	return &pilot{s, localise.New(localise.NewMap(s.Map), *s.Start, options)}, nil
}

func (p *pilot) Drive(in autonomy.Input) (autonomy.Command, error) {
	if in.Hint != nil {
		p.filter.Reset(*in.Hint)
	}
	for _, reading := range in.Odometry {
		p.filter.Move(reading)
	}
	p.filter.See(in.Scan)
	here := p.filter.Estimate(in.Tick)
	p.Host.ShowPose(in.Tick, here.Pose)
	switch here.State {
	case localise.Searching:
		return autonomy.Command{}, autonomy.ErrNotReady
	case localise.Lost:
		return autonomy.Command{}, errors.New("its scans do not fit the map")
	}

	// Steer along the arc that meets the centre line a little way ahead.
	place, _ := p.Centre.Project(here.Point)
	aim := p.Centre.At(place + in.Params["lookahead"]).Sub(here.Point)
	curvature := 2 * math.Sin(aim.Angle()-here.Yaw) / aim.Norm()
	return autonomy.Command{Speed: in.Params["speed"], Steer: p.Chassis.WheelAngle(curvature)}, nil
}
