package main

// toolkitCommands need no car.
type toolkitCommands struct {
	Run runCommand `cmd:"" help:"Run an event bus with no car."`
}
