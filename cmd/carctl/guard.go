package main

import (
	"errors"
	"time"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/safety/guard"
)

// guardCommand is the second process of `carctl drive`.
type guardCommand struct {
	MainPID int `arg:""`
}

func (g guardCommand) Run() error { return guard.Watch(g.MainPID) }

// haltCommand writes the motor's stop, for a service manager: as a stop hook, and early in boot.
type haltCommand struct {
	File   string        `arg:"" optional:"" help:"The stop.json that drive keeps in its RUNTIME_DIRECTORY."`
	Config string        `placeholder:"FILE" help:"Take the stop from this car.toml instead."`
	Wait   time.Duration `help:"With --config, keep trying for this long, while devices appear."`
}

func (h haltCommand) Validate() error {
	if (h.File == "") == (h.Config == "") {
		return errors.New("give either a stop.json or --config")
	}
	return nil
}

func (h haltCommand) Run() error {
	if h.File != "" {
		return guard.StopFromFile(h.File)
	}
	config, err := car.Load(h.Config)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(h.Wait); ; time.Sleep(20 * time.Millisecond) {
		if err := config.Stop().Apply(gpio.SysfsRoot()); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
