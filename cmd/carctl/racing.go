package main

// racingCommands are for pilots.
type racingCommands struct {
	Race raceCommand `cmd:"" help:"Time a pilot round a simulated track."`
	Plan planCommand `cmd:"" help:"Plan a racing line for a map."`
	Join joinCommand `cmd:"" help:"Lend this machine to a car, for its pilots and mapping."`
}
