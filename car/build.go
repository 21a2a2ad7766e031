package car

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/safety"
	"github.com/carctl/carctl/servo"
	"github.com/carctl/carctl/topic"
)

// settleTime keeps a new gate from arming until those who restrict the car have told it so again.
const settleTime = 1200 * time.Millisecond

// build is one way for the car to be put together.
type build struct {
	config  Config
	problem error // why config has only a name
	draft   bool  // config is that of a calibration under way
	rebuilt bool  // it takes another's place
}

type part struct {
	spec     runtime.Spec
	verticle runtime.Verticle
}

// feature is one side of the car: its verticles, and what it opens to paired
// clients. It is made afresh for each build. The server keeps the permits and
// route patterns of the first, so those must not depend on the config.
type feature struct {
	parts             []part
	inbound, outbound []bridge.Permit
	routes            map[string]http.Handler
}

var features = []func(Options) (feature, error){driving, sensing, piloting, mapping, guided, scripting, recording}

func (f *feature) add(other feature) {
	f.parts = append(f.parts, other.parts...)
	f.inbound, f.outbound = append(f.inbound, other.inbound...), append(f.outbound, other.outbound...)
	maps.Copy(f.routes, other.routes)
}

// body is every feature of a build, around its gate.
type body struct {
	feature
	gate *safety.Gate
}

func (b build) body(o Options, outputs gpio.Board) (*body, error) {
	o.Config = b.config
	whole := &body{feature{routes: map[string]http.Handler{}}, &safety.Gate{Config: b.gateConfig(o)}}
	whole.parts = append(b.outputs(o, outputs), part{runtime.Spec{Name: "gate", OwnLoop: true}, whole.gate})
	if b.restricted() {
		whole.parts = append(whole.parts, part{runtime.Spec{Name: "readiness"}, runtime.Func(b.reportReadiness)})
	}
	rest := feature{routes: map[string]http.Handler{}}
	for _, makeFeature := range features {
		f, err := makeFeature(o)
		if err != nil {
			return nil, err
		}
		rest.add(f)
	}
	whole.add(offloading(o, slices.Concat(whole.parts, rest.parts)))
	whole.add(rest)
	return whole, nil
}

func (b build) gateConfig(o Options) safety.Config {
	throttle := b.config.Throttle
	c := safety.Config{Limit: throttle.ThrottleLimit(), MotorsSteer: throttle.Steers(), ForwardOnly: !throttle.Reverses()}
	if b.problem == nil {
		c.Needs = append(c.Needs, topic.Throttle)
		if o.Guard != nil {
			c.Needs = append(c.Needs, topic.Guard)
		}
		if !throttle.Steers() {
			c.Needs = append(c.Needs, topic.Steering)
		}
	}
	if b.restricted() {
		c.Needs = append(c.Needs, topic.Settings)
	}
	return c
}

func (b build) outputs(o Options, board gpio.Board) []part {
	if b.problem != nil {
		return nil
	}
	throttle := b.config.Throttle
	drivetrain := &motor.Verticle{Config: throttle, Board: board}
	if b.draft {
		// The car cannot arm, and a probe that had to wait would arrive as a jump.
		drivetrain.Config = throttle.WithoutArming()
	}
	if o.Guard != nil {
		drivetrain.Guard = o.Guard
	}
	parts := []part{{runtime.Spec{Name: "motor", Worker: true}, drivetrain}}
	if !throttle.Steers() {
		steering := &servo.Verticle{Config: b.config.Steering, Board: board, Unconfirmed: !throttle.Confirmed()}
		parts = append(parts, part{runtime.Spec{Name: "servo", Worker: true}, steering})
	}
	return parts
}

// wires names each output, with the kind of write that it takes.
func (b build) wires() []gpio.Write {
	switch {
	case b.problem != nil:
		return nil
	case b.config.Throttle.Steers():
		return b.config.Throttle.Stop()
	default:
		return append(b.config.Throttle.Stop(), gpio.WriteOff(b.config.Steering.Output))
	}
}

func (b build) stop() gpio.Stop {
	if b.problem != nil {
		return nil
	}
	return b.config.Stop()
}

func (b build) restricted() bool { return b.problem != nil || b.draft || b.rebuilt }

func (b build) reportReadiness(c *runtime.Context) error {
	var lasting string
	if b.problem != nil {
		lasting = b.problem.Error()
	} else if b.draft {
		lasting = "a calibration is under way: finish it, or cancel it"
	}
	settled := c.Now() + settleTime
	report := func() {
		health := topic.Health{Part: topic.Settings, Fault: lasting, Uncalibrated: true}
		if c.Now() < settled {
			health.Fault = cmp.Or(lasting, "new settings are taking effect: wait a moment")
		}
		_ = topic.OutputHealth.Publish(c, health) // the gate takes silence for a fault
	}
	c.Every(topic.Period, report)
	report()
	return nil
}

func driving(Options) (feature, error) {
	ping := func(c *runtime.Context) error {
		topic.Ping.Subscribe(c, func(m bus.Message[topic.Empty]) { m.Reply(topic.Empty{}) })
		return nil
	}
	return feature{
		parts: []part{{runtime.Spec{Name: "ping"}, runtime.Func(ping)}},
		inbound: permits(
			topic.DriveManual, topic.DriveProbe,
			topic.CarArm, topic.CarCalibrate, topic.CarMode, topic.CarStop,
			topic.CarInfo, topic.CarTrim, topic.Ping,
			topic.SetupStatus, topic.SetupBegin, topic.SetupAnswer, topic.SetupCancel,
			topic.SimTrack, topic.SimReset,
		),
		outbound: permits(
			topic.CarState, topic.DriveOut, topic.SteeringTrim, topic.SetupChanged,
			topic.SensorScan, topic.SensorOdometry, topic.SimTruth,
		),
	}, nil
}

func permits(topics ...interface{ Address() string }) []bridge.Permit {
	all := make([]bridge.Permit, len(topics))
	for i, t := range topics {
		all[i].Address = t.Address()
	}
	return all
}
