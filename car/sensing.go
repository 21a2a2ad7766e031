package car

import (
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/sensor"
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

// SensingOptions say where the sensors' signals come from.
type SensingOptions struct{}

func sensing(o Options) (feature, error) {
	return feature{}, within("sensors", o.Config.Sensors.Validate(o.Config.Outputs()...))
}
