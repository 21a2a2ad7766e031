package car

import (
	"maps"
	"slices"

	"github.com/carctl/carctl/autonomy"
	_ "github.com/carctl/carctl/autonomy/gap"      // registers itself
	_ "github.com/carctl/carctl/autonomy/line"     // likewise
	_ "github.com/carctl/carctl/autonomy/raceline" // likewise
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/safety/brake"
	"github.com/carctl/carctl/topic"
)

// PilotsConfig is the [pilots] table of car.toml: a table of parameters for each pilot.
type PilotsConfig map[string]autonomy.Values

func (c Config) validatePilots() error {
	for _, name := range slices.Sorted(maps.Keys(c.Pilots)) {
		d, err := autonomy.Lookup(name)
		if err != nil && c.Scripts.hasPilot(name) {
			continue // its parameters are known once it is loaded
		} else if err != nil {
			return gpio.BadKey("pilots."+name, "is wrong: %v, or list its script under [scripts]", err)
		}
		for _, key := range slices.Sorted(maps.Keys(c.Pilots[name])) {
			if _, err := d.Tune(d.Defaults(), autonomy.Values{key: c.Pilots[name][key]}); err != nil {
				return gpio.BadKey("pilots."+name+"."+key, "is wrong: %v", err)
			}
		}
	}
	return validateChassis(c.Chassis)
}

func validateChassis(c topic.Chassis) error {
	for _, field := range []struct {
		key         string
		value, most float64
		unit        string
	}{
		{"length", c.Length, 3, "m"}, {"width", c.Width, 2, "m"}, {"wheelbase", c.Wheelbase, 2, "m"},
		{"max_steer", c.MaxSteer, 1.2, "rad"}, {"top_speed", c.TopSpeed, 60, "m/s"}, {"lag", c.Lag, 10, "s"},
		{"grip", c.Grip, 50, "m/s²"}, {"braking", c.Braking, 50, "m/s²"}, {"coasting", c.Coasting, 50, "m/s²"},
	} {
		if !(field.value >= 0 && field.value <= field.most) {
			return gpio.BadKey("chassis."+field.key, "is %v, and must be in %s, from 0 to %v", field.value, field.unit, field.most)
		}
	}
	last := [2]float64{-1, 0}
	for _, p := range c.SpeedCurve {
		if !(p[0] >= 0 && p[0] > last[0] && p[0] <= 1 && p[1] >= last[1] && p[1] <= 60) {
			return gpio.BadKey("chassis.speed_curve", "has %v; write pairs of a throttle up to 1 and its m/s, both rising, such as [[0.1, 0.9], [0.3, 3.5]]", p)
		}
		last = p
	}
	return nil
}

// PilotingOptions say what the pilots are given.
type PilotingOptions struct {
	// Pilots takes the place of the registered pilots, if it is not nil.
	Pilots []autonomy.Definition
	// Course is the map that they start with. See also [autonomy.NewCourse].
	Course autonomy.Course
}

func piloting(o Options) (feature, error) {
	f := feature{
		// Pilots come and go with laptops and scripts.
		inbound:  append(permits(topic.PilotHint), bridge.Permit{Regex: topic.PilotRequests}),
		outbound: permits(topic.PilotStatus, topic.PilotPose),
	}
	chassis := o.Config.drivenChassis()
	if o.Config.Sensors.Has(topic.Lidar) || o.Config.Sensors.Has(topic.Sonar) {
		f.parts = append(f.parts, part{runtime.Spec{Name: "brake", OwnLoop: true}, &brake.Verticle{Chassis: chassis}})
	}
	pilots := o.Piloting.Pilots
	if pilots == nil {
		pilots = autonomy.Registered()
	}
	for _, d := range pilots {
		v := &autonomy.Verticle{
			Definition: d, Chassis: chassis, Fitted: fitted(o.Config), Course: o.Piloting.Course,
			Values: o.Config.Pilots[d.Name], Save: saveTuning(o.Path, d.Name),
		}
		f.parts = append(f.parts, part{runtime.Spec{Name: d.VerticleName(), Worker: true}, v})
	}
	return f, nil
}

// drivenChassis counts on no brake where the motor controller cannot give one.
func (c Config) drivenChassis() topic.Chassis {
	chassis, kind := c.Chassis.WithDefaults(), c.Throttle.Kind
	if !chassis.Governed && (kind == motor.ESCForward || kind == motor.ESCDirect && !c.Sensors.Has(topic.Encoder)) {
		chassis.Braking = chassis.Coasting
	}
	chassis.BrakeFrom = c.Throttle.BrakeFrom()
	return chassis
}

func fitted(c Config) (needs autonomy.Needs) {
	if c.Sensors.Has(topic.Camera) {
		needs |= autonomy.Camera
	}
	if c.Sensors.Has(topic.Lidar) {
		needs |= autonomy.Lidar
	}
	if c.Sensors.Has(topic.Encoder) {
		needs |= autonomy.Odometry
	}
	return needs
}

func saveTuning(path, pilot string) func(autonomy.Values) error {
	if path == "" {
		return nil
	}
	return func(values autonomy.Values) error {
		keys := map[string]any{}
		for name, value := range values {
			keys["pilots."+pilot+"."+name] = value
		}
		_, err := edit(path, keys)
		return err
	}
}
