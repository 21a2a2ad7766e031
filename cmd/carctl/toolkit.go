package main

// toolkitCommands need no car.
type toolkitCommands struct {
	Run   runCommand   `cmd:"" help:"Run scripts and modules on an event bus, with no car."`
	Apply applyCommand `cmd:"" help:"Change the modules that running nodes run."`
	Types typesCommand `cmd:"" help:"Write the declarations with which an editor checks scripts."`
}
