package main

import "github.com/carctl/carctl/safety/guard"

// guardCommand is the second process of `carctl drive`.
type guardCommand struct {
	MainPID int `arg:""`
}

func (g guardCommand) Run() error { return guard.Watch(g.MainPID) }

// haltCommand is for a service manager's stop hook.
type haltCommand struct {
	File string `arg:"" help:"The stop.json that drive keeps in its RUNTIME_DIRECTORY."`
}

func (h haltCommand) Run() error { return guard.StopFromFile(h.File) }
