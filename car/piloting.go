package car

// PilotsConfig is the [pilots] table of car.toml.
type PilotsConfig struct{}

func (Config) validatePilots() error { return nil }

// PilotingOptions say what the pilots are given.
type PilotingOptions struct{}

func piloting(Options) (feature, error) { return feature{}, nil }
