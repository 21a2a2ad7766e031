package car

// RecordConfig is the [record] table of car.toml.
type RecordConfig struct{}

func (c Config) validateRecord() error { return nil }

func recording(Options) (feature, error) { return feature{}, nil }
