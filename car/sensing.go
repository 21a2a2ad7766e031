package car

import (
	"net/http"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
	"github.com/carctl/carctl/ui/video"
)

// SensorsConfig is the [sensors] table of car.toml.
type SensorsConfig = sensor.Config

// Outputs lists the outputs that a valid steering and throttle use.
func (c Config) Outputs() []gpio.Address {
	var outputs []gpio.Address
	for _, write := range c.Throttle.Stop() {
		outputs = append(outputs, write.Address)
	}
	if !c.Steering.Output.IsZero() {
		outputs = append(outputs, c.Steering.Output)
	}
	return outputs
}

// SensingOptions say where the sensors' signals come from. By default, that is this machine.
type SensingOptions struct {
	Devices sensor.Devices
	// Direct runs no drivers, because something else publishes the readings.
	Direct bool
}

func sensing(o Options) (feature, error) {
	if err := o.Config.Sensors.Validate(o.Config.Outputs()...); err != nil {
		return feature{}, within("sensors", err)
	}
	devices := o.Sensing.Devices
	if devices == nil && !o.Sensing.Direct {
		devices = sensor.Hardware{SysfsRoot: gpio.SysfsRoot()}
	}
	stream := new(video.Stream)
	f := feature{
		parts:    []part{{runtime.Spec{Name: "video"}, stream}},
		routes:   map[string]http.Handler{video.Route: stream},
		inbound:  permits(topic.SimSetFaults),
		outbound: permits(topic.SensorStatus, topic.SensorRange, topic.SensorIMU, topic.SensorBattery, topic.SensorBoard, topic.SimFaults),
	}
	// A real camera stays on: it takes seconds to start, and its faults should show before it is needed.
	for _, p := range sensor.Parts(sensor.Options{Config: o.Config.Sensors, Chassis: o.Config.Chassis, Devices: devices, CameraOnDemand: !o.Board.Physical()}) {
		f.parts = append(f.parts, part{runtime.Spec{Name: p.Name}, p.Verticle})
	}
	return f, nil
}
