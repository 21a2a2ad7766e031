package car

import (
	"github.com/pelletier/go-toml/v2"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// RecordConfig is the [record] table of car.toml.
type RecordConfig = record.Config

func (c Config) validateRecord() error {
	const mostMB, mostStops = 1_000_000, 500
	if c.Record.ReserveMB < 0 || c.Record.ReserveMB > mostMB {
		return gpio.BadKey("record.reserve_mb", "is %d, and must be in megabytes, from 1 to %d", c.Record.ReserveMB, mostMB)
	}
	if c.Record.Stops < 0 || c.Record.Stops > mostStops {
		return gpio.BadKey("record.stops", "is %d, and must be from 1 to %d", c.Record.Stops, mostStops)
	}
	return nil
}

// Record deploys a recorder for [Options]. It is no part of a build, so that a recording outlasts a change of settings.
func Record(rt *runtime.Runtime) (*record.Recorder, error) {
	home, err := node.Home()
	if err != nil {
		return nil, err
	}
	recorder := record.NewRecorder(home)
	_, err = rt.Deploy(runtime.Spec{Name: "recorder", OwnLoop: true}, runtime.Use(recorder))
	return recorder, err
}

func recording(o Options) (feature, error) {
	if o.Recorder == nil {
		return feature{}, nil
	}
	return feature{
		parts:    []part{{runtime.Spec{Name: "recorder.subject"}, runtime.Func(o.describeToRecorder)}},
		inbound:  permits(topic.RecordStart, topic.RecordStop, topic.RecordTrim, topic.RecordList, topic.RecordDelete, topic.RecordTimeline),
		outbound: permits(topic.RecordStatus, topic.RecordLaps),
		routes:   o.Recorder.Routes(),
	}, nil
}

// describeToRecorder tells the recorder of this build, and of each map that the pilots are given.
func (o Options) describeToRecorder(c *runtime.Context) error {
	subject := record.Subject{Config: o.Config.Record, Setup: record.Setup{Car: o.Config.Name, Simulated: !o.Board.Physical(), Chassis: o.Config.drivenChassis()}}
	if text, err := toml.Marshal(o.Config); err == nil { // a car with no valid settings is still recorded
		subject.Setup.Config = string(text)
	}
	for _, sensor := range []topic.Sensor{topic.Lidar, topic.Camera, topic.Sonar, topic.Encoder, topic.Gyro, topic.BatteryMonitor} {
		if o.Config.Sensors.Has(sensor) {
			subject.Setup.Sensors = append(subject.Setup.Sensors, sensor)
		}
	}
	use := func(course autonomy.Course) {
		subject.Map, subject.Centre, subject.Start = course.Map, course.Centre, course.Start
		subject.TrueMap = course.Map == o.Piloting.Course.Map
		o.Recorder.Describe(subject)
	}
	use(o.Piloting.Course)
	autonomy.NewCourse.Tap(c, func(m bus.Message[autonomy.Course]) { use(m.Body) }, bus.LocalOnly())
	if subject.Setup.Simulated {
		runtime.Ask[topic.Track](c, topic.SimTrack, topic.Empty{}).OnDone(func(track topic.Track, err error) {
			if err == nil {
				subject.Setup.Track = &track
				o.Recorder.Describe(subject)
			}
		})
	}
	return nil
}
