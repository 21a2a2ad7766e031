package main

// setupCommands make and change a car's settings.
type setupCommands struct {
	Calibrate calibrateCommand `cmd:"" help:"Calibrate the real car here, as its page also can."`
	Import    struct {
		Donkey importDonkeyCommand `cmd:"" help:"Convert a Donkeycar calibration to a car.toml."`
		Tub    importTubCommand    `cmd:"" group:"recordings" help:"Convert a Donkeycar tub to a recording."`
	} `cmd:"" help:"Convert files from other programs."`
}
