package topic

import "github.com/carctl/carctl/bus"

// ScriptStatus is published twice a second for each script that car.toml lists.
var ScriptStatus = bus.NewTopic[Script]("script.status", bus.KeepLatest(32))

// Script is how one script is doing.
type Script struct {
	File    string `json:"file"`  // as car.toml has it
	Pilot   string `json:"pilot"` // its name, if it is one
	Running bool   `json:"running"`
	// Version counts the times that it has been loaded.
	Version int `json:"version"`
	// Error is the latest since then, with its file and line. It may have several lines.
	Error string `json:"error"`
	// Outdated means that Error kept a saved version from replacing the one that runs.
	Outdated bool `json:"outdated"`
}
