package sensor

import (
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Options say which sensors a car has, and where their signals come from.
type Options struct {
	Config  Config // must be valid
	Chassis topic.Chassis
	// Devices is nil where something else publishes the readings, and the sensors are taken to work.
	Devices Devices
	// CameraOnDemand keeps the camera off while nothing consumes its frames.
	CameraOnDemand bool
}

// Part is a verticle for an event loop, with a name to deploy it under.
type Part struct {
	Name     string
	Verticle runtime.Verticle
}

// Parts returns a car's sensing, to be deployed once and in order.
func Parts(o Options) []Part {
	c, devices := o.Config.WithDefaults(), o.Devices
	summary := &status{sensors: []topic.SensorState{}}
	parts := []Part{{"sensors", summary}}
	add := func(s topic.Sensor, driver func() *supervisor) {
		if !c.Has(s) {
			return
		}
		state := topic.SensorState{Sensor: s, Model: "simulated", Condition: topic.Working}
		if devices != nil {
			v := driver()
			state.Model, state.Condition = c.model(s), topic.Starting
			v.state = state
			if s == topic.Camera && o.CameraOnDemand {
				v.demand = topic.SensorFrame.Address()
			}
			parts = append(parts, Part{string(s), v})
		}
		summary.sensors = append(summary.sensors, state)
	}
	add(topic.Lidar, func() *supervisor { return lidarDriver(*c.Lidar, devices) })
	add(topic.Camera, func() *supervisor { return cameraDriver(*c.Camera, devices) })
	add(topic.Sonar, func() *supervisor { return sonarDriver(*c.Sonar, devices) })
	add(topic.Gyro, func() *supervisor { return imuDriver(*c.IMU, devices) })
	add(topic.Encoder, func() *supervisor { return encoderDriver(*c.Encoder, o.Chassis.WithDefaults(), devices) })
	add(topic.BatteryMonitor, func() *supervisor { return batteryDriver(*c.Battery, devices) })
	if devices != nil {
		parts = append(parts, Part{"board", &boardMonitor{devices: devices}})
	}
	return parts
}
