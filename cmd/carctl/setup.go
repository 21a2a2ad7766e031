package main

// setupCommands make and change a car's settings.
type setupCommands struct {
	Calibrate calibrateCommand `cmd:"" help:"Calibrate the real car in this terminal. Its page can do the same."`
	Import    struct {
		Donkey importDonkeyCommand `cmd:"" help:"Convert a Donkeycar calibration to a car.toml."`
		Tub    importTubCommand    `cmd:"" help:"Convert a Donkeycar tub to a recording."`
	} `cmd:"" help:"Convert files from other programs."`
}
