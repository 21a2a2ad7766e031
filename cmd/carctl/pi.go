package main

import (
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/pi/service"
	"github.com/carctl/carctl/internal/pi/system"
	"github.com/carctl/carctl/runtime"
)

// piCommands set up and look after a Raspberry Pi.
type piCommands struct {
	Flash  flashCommand  `cmd:"" help:"Prepare a Raspberry Pi OS card for a car."`
	Pair   pairCommand   `cmd:"" help:"Remember a car, or show its pairing link and QR code."`
	Deploy deployCommand `cmd:"" help:"Update a running car through ssh."`

	// The updater calls these, on the old version and on the new.
	Service struct {
		Hold  holdCommand        `cmd:"" help:"Keep the car disarmed. Fails if it is armed."`
		Check checkConfigCommand `cmd:"" help:"Fail unless this version can read a car.toml."`
		Pilot listPilotCommand   `cmd:"" help:"List a script in a car.toml, if it loads as a pilot."`
	} `cmd:"" hidden:""`
}

// startPiServices tells systemd that the car is up, and answers for the Pi on the bus.
func startPiServices(rt *runtime.Runtime) error {
	watchdog, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		return err
	}
	// Only carctl's own unit sets this variable.
	return service.Deploy(rt, service.Options{Managed: os.Getenv("CARCTL_SERVICE") == "1", RuntimeFolder: system.RuntimeFolder, Watchdog: watchdog})
}

type holdCommand struct {
	For     time.Duration `help:"Hold for this long, and fail if the car's process ends meanwhile."`
	Command []string      `arg:"" optional:"" help:"Hold while this runs."`
}

func (h holdCommand) Run() error {
	ended, release, err := service.Hold(system.RuntimeFolder)
	if err != nil {
		return err
	}
	defer release()
	if len(h.Command) > 0 {
		command := exec.Command(h.Command[0], h.Command[1:]...)
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		return command.Run()
	}
	// An update outlives its ssh session, so a hang-up does not end the wait.
	select {
	case <-time.After(h.For):
		return nil
	case <-ended:
		return errors.New("the car's process ended")
	}
}

type checkConfigCommand struct {
	File string `arg:""`
}

func (c checkConfigCommand) Run() error {
	_, err := car.Load(c.File)
	return err
}
