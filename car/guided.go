package car

import (
	"github.com/carctl/carctl/autonomy/line"
	"github.com/carctl/carctl/autonomy/speedcurve"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// guided is what leads an owner to the pilots' settings: the line's colour, and the speed curve.
func guided(o Options) (feature, error) {
	curve := &speedcurve.Verticle{Chassis: o.Config.Chassis, Save: o.Save}
	if o.Config.Sensors.Has(topic.Encoder) {
		curve.Sensor = topic.Encoder
	} else if o.Config.Sensors.Has(topic.Lidar) {
		curve.Sensor = topic.Lidar
	}
	return feature{
		parts: []part{
			{runtime.Spec{Name: "speed-curve", Worker: true}, curve},
			{runtime.Spec{Name: "line-preview", Worker: true}, new(line.Preview)},
		},
		inbound:  permits(topic.CurveAct, topic.LineWatch),
		outbound: permits(topic.CurveStatus, topic.LineSeen),
	}, nil
}
