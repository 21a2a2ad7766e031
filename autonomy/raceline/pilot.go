// Package raceline is the pilot that races on a map. It localises with package
// localise, plans with package plan, and follows the line, leaving it only to
// join it or to go round something that is not on the map.
package raceline

import (
	"errors"
	"fmt"
	"math"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/localise"
	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

func init() {
	autonomy.Register(autonomy.Definition{
		Name:    "raceline",
		Summary: "Finds itself on a map, plans a racing line and follows it.",
		Needs:   autonomy.Lidar | autonomy.Odometry | autonomy.TrackMap,
		Follows: true,
		Movable: true,
		Params: []autonomy.Param{
			{Name: "grip", Help: "Share of the car's grip to use", Min: 0.1, Max: 1, Default: plan.DefaultGrip},
			{Name: "margin", Help: "Gap to keep between the body and the walls", Unit: "m", Min: 0.05, Max: 1, Default: plan.DefaultMargin},
			{Name: "response", Help: "How quickly to steer back to the line; lower it if the car weaves", Unit: "1/s", Min: 1, Max: 8, Default: 4.5},
			{Name: "delay", Help: "Time from a scan until the wheels have turned; raise it if the car turns in late", Unit: "s", Min: 0, Max: 0.25, Default: 0.035},
			{Name: "passing", Help: "Speed beside an obstacle; 0 stops for it instead", Unit: "m/s", Min: 0, Max: 8, Default: 1.5},
		},
		New: newPilot,
	})
}

var (
	errNoPose  = errors.New("it does not know where the car is; show it on the map")
	errBlocked = errors.New("something that is not on the map blocks the way; clear the track")
)

type pilot struct {
	host     autonomy.Host
	circuit  *circuit
	filter   *localise.Filter
	placed   bool       // it has been told roughly where the car is
	found    topic.Tick // when the car was last not lost
	around   surroundings
	route    route // has no line until the car has joined one
	steering steering
	pace     pace
	wariness wariness
}

func newPilot(setup autonomy.Setup) (autonomy.Pilot, error) {
	tables := localise.NewMap(setup.Map)
	circuit, err := newCircuit(tables.Field, setup)
	if err != nil {
		return nil, err
	}
	return &pilot{
		host:     setup.Host,
		circuit:  circuit,
		filter:   localise.New(tables, grid.Pose{}, localise.Options{Wheelbase: setup.Chassis.Wheelbase, Seed: setup.Rand.Uint64()}),
		around:   surroundings{field: tables.Field, car: setup.Chassis},
		steering: steering{car: setup.Chassis, understeer: usualUndersteer},
	}, nil
}

func (p *pilot) Drive(in autonomy.Input) (autonomy.Command, error) {
	car, err := p.locate(in)
	if err == nil {
		err = p.keepRoute(in, car)
	}
	if err != nil || !in.Engaged {
		p.route, p.pace = route{}, pace{}
		return autonomy.Command{}, err
	}
	if car.Speed*math.Abs(car.YawRate) > p.around.limits.Sideways/4 {
		p.wariness.update(car.Sub(p.route.ahead(0).Point.Point).Norm(), in.Seconds)
	}
	outlook := p.lookAhead(in, car)
	p.pace.update(outlook, &p.route, car.Speed, p.steering.curvature, in.Seconds)
	if outlook.stop < stride && !in.Moving() && !car.Doubtful() {
		return autonomy.Command{}, errBlocked
	}
	command := autonomy.Command{
		Speed:        p.pace.speed,
		Acceleration: p.pace.accel,
		Steer:        p.steering.angle(&p.route, car, p.pace.accel, in.Params["response"], in.Seconds),
		Path:         p.route.seenFrom(p.filter.Estimate(in.Tick).Pose, outlook.reach),
	}
	if command.Acceleration > 0 {
		command.Speed = max(command.Speed, 0.1) // a speed of 0 means stop
	}
	if !p.around.car.Governed { // the throttle is worked by the speed as it is measured
		command.Speed /= car.Scale
	}
	return command, nil
}

// locate returns where the car will be by the time that a command takes effect.
func (p *pilot) locate(in autonomy.Input) (localise.Estimate, error) {
	for _, reading := range in.Odometry {
		p.filter.Move(reading)
	}
	if in.Hint != nil {
		p.filter.Reset(*in.Hint)
		p.placed, p.route = true, route{}
	}
	if !p.placed {
		return localise.Estimate{}, errNoPose
	}
	p.filter.See(in.Scan)
	p.host.ShowPose(in.Tick, p.filter.Estimate(in.Tick).Pose)
	car := p.filter.Estimate(in.Tick + topic.Tick(1000*in.Params["delay"]))
	if car.State != localise.Lost {
		p.found = in.Tick
	}
	const blindBraking = 1000 // ms
	switch {
	case car.State == localise.Searching:
		return car, autonomy.ErrNotReady
	// Braking along the line by odometry is safer than braking with the wheels held.
	case car.State == localise.Lost && (p.route.line == nil || p.pace.speed < rolling || in.Tick-p.found > blindBraking):
		return car, fmt.Errorf("only %.0f%% of what the lidar sees is on the map; show where the car is, or map the track again", 100*car.Fit)
	}
	return car, nil
}

// keepRoute moves along the route, or finds a new one if the car is not on it.
func (p *pilot) keepRoute(in autonomy.Input, car localise.Estimate) (err error) {
	if p.circuit.retune(optionsFrom(in.Params)) {
		p.route = route{}
	}
	p.around.limits, p.around.margin = p.wariness.temper(p.circuit.limits, in.MaxSpeed), in.Params["margin"]
	if p.route.line != nil {
		if p.route.follow(car.Point, in.Moved.Norm()); p.route.holds(course(car), strayMetres, strayRadians) {
			return nil
		}
	}
	p.around.obstacles = nil
	if p.route, err = p.around.join(p.circuit.lines, course(car), car.Speed); err == nil {
		p.circuit.show(p.route.line)
	}
	return err
}

// course is the car's position and the way that it is going.
func course(car localise.Estimate) grid.Pose {
	if car.Speed < rolling {
		return car.Pose
	}
	return grid.Pose{Point: car.Point, Yaw: car.Yaw + car.Slip}
}

// lookAhead swerves round what is in the way, or else plans to stop short of it.
func (p *pilot) lookAhead(in autonomy.Input, car localise.Estimate) outlook {
	// Stopping this far short leaves room to steer round after all.
	standoff := 4 * p.around.car.Wheelbase
	o := outlook{surroundings: &p.around, stop: math.Inf(1), passing: in.Params["passing"]}
	o.unsure = 2 * car.Spread
	o.reach = 4 + o.unsure + car.Speed*car.Speed/o.limits.Braking
	if car.Doubtful() {
		o.stop = 0
		return o
	}
	p.around.notice(p.filter.Points(), p.filter.Estimate(in.Tick).Pose, o.reach+1)
	from, to, blocked := p.around.blockage(&p.route, o.reach)
	if blocked && o.passing > 0 {
		if way, ok := p.around.goRound(p.route, course(car), car.Speed, from, to); ok {
			p.route = way
			from, _, blocked = p.around.blockage(&p.route, o.reach)
		}
	}
	if blocked {
		o.stop = from - standoff
	}
	return o
}
