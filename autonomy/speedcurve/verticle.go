// Package speedcurve leads the drive that measures a car's speed at each throttle.
//
// It never commands the car. It names a throttle, which the driver's page sends
// as a manual command while a person holds the control, and it measures only
// while the gate lets exactly that through.
package speedcurve

import (
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const statusPeriod = 500 * time.Millisecond

// Verticle puts the guided drive on the bus. Deploy it as a worker.
type Verticle struct {
	Chassis topic.Chassis
	// Sensor is [topic.Encoder], [topic.Lidar], or empty for a car that must be timed.
	Sensor topic.Sensor
	// Save writes keys of car.toml, and calls done on any goroutine.
	Save func(values map[string]any, done func(error))

	c     *runtime.Context
	guide guide
	scans scanSpeed
	shown topic.Curve
}

// Start waits for the owner to begin.
func (v *Verticle) Start(c *runtime.Context) error {
	v.c, v.guide = c, guide{chassis: v.Chassis.WithDefaults(), sensor: v.Sensor, phase: topic.CurveIdle}
	topic.CarState.Tap(c, func(m bus.Message[topic.State]) {
		v.guide.follow(m.Body)
		v.publishChange()
	})
	if v.Sensor == topic.Lidar {
		topic.SensorScan.Tap(c, v.scan)
	} else {
		topic.SensorOdometry.Tap(c, func(m bus.Message[topic.Odometry]) { v.guide.read(m.Body.Tick, m.Body.Speed) })
	}
	topic.CurveAct.Subscribe(c, v.act)
	c.Every(statusPeriod, v.publish)
	return nil
}

func (v *Verticle) scan(m bus.Message[topic.Scan]) {
	if g := &v.guide; g.phase == topic.CurveIdle || g.phase == topic.CurveDone || g.metres > 0 {
		v.scans = scanSpeed{}
	} else if at, speed, measured := v.scans.feed(m.Body, g.chassis); measured {
		g.read(at, speed)
	}
}

func (v *Verticle) act(m bus.Message[topic.CurveRequest]) {
	if driver := v.guide.state.Driver; driver != 0 && driver != m.Origin().ID {
		m.Fail(0, "someone else is driving")
		return
	}
	if err := v.guide.act(m.Body); err != nil {
		m.Fail(0, err.Error())
		return
	}
	v.publish()
	curve := v.shown
	if m.Body.Action != topic.CurveSave {
		m.Reply(curve)
		return
	}
	keys := map[string]any{"chassis.speed_curve": curve.Points}
	if curve.Lag > 0 {
		keys["chassis.lag"] = curve.Lag
	}
	if curve.Coasting > 0 {
		keys["chassis.coasting"] = curve.Coasting
	}
	v.Save(keys, func(err error) {
		if err != nil {
			m.Fail(0, "the curve was not saved: "+err.Error())
			return
		}
		m.Reply(curve)
	})
}

func (v *Verticle) publishChange() {
	if g := &v.guide; g.phase != v.shown.Phase || g.throttle() != v.shown.Throttle || g.note != v.shown.Note {
		v.publish()
	}
}

func (v *Verticle) publish() {
	v.shown = v.guide.status()
	_ = topic.CurveStatus.Publish(v.c, v.shown) // it is repeated
}
