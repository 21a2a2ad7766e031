package car

// SensorsConfig is the [sensors] table of car.toml.
type SensorsConfig struct{}

// Validate reports the first key that is wrong.
func (SensorsConfig) Validate() error { return nil }

// SensingOptions say where the sensors' signals come from.
type SensingOptions struct{}

func sensing(Options) (feature, error) { return feature{}, nil }
