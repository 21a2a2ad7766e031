package sensor

import (
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	statusEvery = time.Second
	warningLife = statusEvery * 3 / 2
)

// protections lists each safeguard with the sensors of which it needs one.
var protections = []struct {
	name, needs string
	sensors     []topic.Sensor
}{
	{"automatic braking", "a lidar or a sonar", []topic.Sensor{topic.Lidar, topic.Sonar}},
	{"braking by measured speed", "a wheel encoder", []topic.Sensor{topic.Encoder}},
	{"low-battery stop", "a battery monitor", []topic.Sensor{topic.BatteryMonitor}},
}

// status is the verticle that gathers the drivers' reports, and warns the driver of failures.
type status struct {
	sensors []topic.SensorState
	latest  readings
	onPi    bool
}

func (v *status) Start(c *runtime.Context) error {
	topic.SensorReport.Subscribe(c, func(m bus.Message[topic.SensorState]) {
		if i := slices.IndexFunc(v.sensors, func(s topic.SensorState) bool { return s.Sensor == m.Body.Sensor }); i >= 0 {
			v.sensors[i].Condition, v.sensors[i].Problem = m.Body.Condition, m.Body.Problem
			v.publish(c)
		}
	})
	v.latest.follow(c)
	topic.SensorBoard.Tap(c, func(bus.Message[topic.Board]) { v.onPi = true })
	c.Every(statusEvery, func() { v.publish(c) })
	return nil
}

func (v *status) publish(c *runtime.Context) {
	sensors := slices.Clone(v.sensors)
	for i, s := range sensors {
		switch s.Condition {
		case topic.Working:
			sensors[i].Reading = v.latest.describe(s.Sensor)
		case topic.Failed:
			warn(c, "sensor "+string(s.Sensor), s.Problem)
		}
	}
	_ = topic.SensorStatus.Publish(c, topic.Sensors{Sensors: sensors, Lacks: v.lacks()}) // consumers keep the latest
}

func (v *status) lacks() []topic.Protection {
	lacks := []topic.Protection{}
	for _, p := range protections {
		reason, provided := "it needs "+p.needs, false
		for _, s := range v.sensors {
			if slices.Contains(p.sensors, s.Sensor) {
				reason, provided = "the "+string(s.Sensor)+" sensor is not working", provided || s.Condition == topic.Working
			}
		}
		if !provided {
			lacks = append(lacks, topic.Protection{Name: p.name, Reason: reason})
		}
	}
	if !v.onPi {
		lacks = append(lacks, topic.Protection{Name: "under-voltage warning", Reason: "it needs a Raspberry Pi"})
	}
	return lacks
}

func warning(name, reason string) topic.Limit {
	return topic.Limit{Name: name, Reason: reason, Seconds: warningLife.Seconds(), Forward: 1, Reverse: 1}
}

func warn(c *runtime.Context, name, reason string) {
	_ = topic.DriveLimit.Send(c, warning(name, reason)) // sent again for as long as it holds
}
