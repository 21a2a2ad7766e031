package main

// replayCommands use recordings.
type replayCommands struct{}
