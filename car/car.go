// Package car reads car.toml, and assembles verticles into a car.
package car

import (
	"errors"
	"maps"
	"net/http"

	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/safety"
	"github.com/carctl/carctl/safety/guard"
	"github.com/carctl/carctl/servo"
	"github.com/carctl/carctl/topic"
)

// Options say what a car is made of.
type Options struct {
	Config Config
	// Path is the car.toml in which changes are saved. Without one they last until the car stops.
	Path  string
	Board gpio.Board
	// Guard needs all but its Motor, which comes from Config. A physical board must have one.
	Guard *guard.Verticle

	Sensing  SensingOptions
	Piloting PilotingOptions
}

// Car is an assembled car.
type Car struct {
	// Routes are HTTP patterns to serve to paired clients.
	Routes map[string]http.Handler

	gate              *safety.Gate
	inbound, outbound []bridge.Permit
}

// Assemble deploys a car's verticles. They stop in the opposite order, so the
// guard watches until the motor has stopped.
func Assemble(rt *runtime.Runtime, o Options) (*Car, error) {
	if o.Board.Physical() && o.Guard == nil {
		return nil, errors.New("car: real outputs need a guard")
	}
	config := o.Config
	gate := &safety.Gate{Config: safety.Config{
		Limit: config.Throttle.ThrottleLimit(), Needs: []topic.Part{topic.Throttle},
		MotorsSteer: config.Throttle.Steers(), ForwardOnly: !config.Throttle.Reverses(),
	}}
	drivetrain := &motor.Verticle{Config: config.Throttle, Board: o.Board}

	var parts []part
	if o.Guard != nil {
		o.Guard.Motor, drivetrain.Guard = config.Stop(), o.Guard
		gate.Config.Needs = append(gate.Config.Needs, topic.Guard)
		parts = append(parts, part{runtime.Spec{Name: "guard", Worker: true}, o.Guard})
	}
	parts = append(parts, part{runtime.Spec{Name: "motor", Worker: true}, drivetrain})
	if !config.Throttle.Steers() {
		gate.Config.Needs = append(gate.Config.Needs, topic.Steering)
		steering := &servo.Verticle{Config: config.Steering, Board: o.Board, Unconfirmed: !config.Throttle.Confirmed()}
		parts = append(parts, part{runtime.Spec{Name: "servo", Worker: true}, steering})
	}
	parts = append(parts,
		part{runtime.Spec{Name: "settings"}, &settings{config: config, path: o.Path, simulated: !o.Board.Physical()}},
		part{runtime.Spec{Name: "gate", OwnLoop: true}, gate},
	)
	c := &Car{gate: gate, Routes: map[string]http.Handler{}}
	for _, build := range []func(Options) (feature, error){driving, sensing, piloting, mapping} {
		f, err := build(o)
		if err != nil {
			return nil, err
		}
		parts = append(parts, f.parts...)
		c.inbound, c.outbound = append(c.inbound, f.inbound...), append(c.outbound, f.outbound...)
		maps.Copy(c.Routes, f.routes)
	}
	for _, p := range parts {
		if _, err := rt.Deploy(p.spec, runtime.Use(p.verticle)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

type part struct {
	spec     runtime.Spec
	verticle runtime.Verticle
}

// feature is one side of the car: its verticles, and what it opens to paired clients.
type feature struct {
	parts             []part
	inbound, outbound []bridge.Permit
	routes            map[string]http.Handler
}

func driving(Options) (feature, error) {
	return feature{
		inbound: permits(
			topic.DriveManual, topic.DriveProbe,
			topic.CarArm, topic.CarCalibrate, topic.CarMode, topic.CarStop,
			topic.CarInfo, topic.CarTrim, topic.Ping,
			topic.SimTrack, topic.SimReset,
		),
		outbound: permits(
			topic.CarState, topic.DriveOut, topic.SteeringTrim,
			topic.SensorScan, topic.SensorOdometry, topic.SimTruth,
		),
	}, nil
}

// Bridge returns what the car's page, and any other paired client, may do.
func (c *Car) Bridge() bridge.Options {
	return bridge.Options{
		Inbound:         c.inbound,
		Outbound:        c.outbound,
		Authorize:       c.gate.Authorize,
		MaxConnections:  1024,
		MaxMessageBytes: 64 << 10,
		MaxQueuedBytes:  1 << 20,
		MaxRate:         5000,
	}
}

func permits(topics ...interface{ Address() string }) []bridge.Permit {
	all := make([]bridge.Permit, len(topics))
	for i, t := range topics {
		all[i].Address = t.Address()
	}
	return all
}
