package car

// ScriptsConfig is the [scripts] table of car.toml.
type ScriptsConfig struct{}

func (c Config) validateScripts() error { return nil }

func scripting(Options) (feature, error) { return feature{}, nil }
