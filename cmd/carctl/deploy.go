package main

import (
	"context"
	"errors"
	"os"

	"golang.org/x/term"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/pi/binary"
	"github.com/carctl/carctl/internal/pi/deploy"
)

// binaryFlag chooses the carctl that a car gets.
type binaryFlag struct {
	Binary string `type:"path" placeholder:"FILE" help:"The carctl to install. Default: a release's beside this one, or else a build of the checkout."`
}

func (b binaryFlag) finder(ctx context.Context) func(binary.Target) ([]byte, error) {
	return func(t binary.Target) ([]byte, error) { return binary.Find(ctx, t, b.Binary, os.Stderr) }
}

func canAsk() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

type deployCommand struct {
	Destination string   `arg:"" help:"The car as ssh names it, such as user@buggy.local."`
	Pilot       string   `placeholder:"SCRIPT" help:"Copy this .py or .js pilot too, with the files that it imports, and list it in the car's settings."`
	With        []string `sep:"none" placeholder:"PATH" help:"Another file or folder that the pilot needs, such as a model. May be repeated."`
	Map         []string `sep:"none" placeholder:"YAML" help:"Copy this ROS map too, with its centre line. May be repeated."`
	binaryFlag
}

func (d deployCommand) Validate() error {
	if len(d.With) > 0 && d.Pilot == "" {
		return errors.New("--with names what a pilot needs; add --pilot SCRIPT")
	}
	return nil
}

func (d deployCommand) Run(ctx context.Context) error {
	cargo, err := deploy.Pack(d.Pilot, d.With, d.Map)
	if err != nil {
		return err
	}
	return deploy.Run(ctx, deploy.Options{Destination: d.Destination, Program: d.finder(ctx), Cargo: cargo, Terminal: canAsk(), Progress: os.Stdout})
}

type listPilotCommand struct {
	Config string `arg:""`
	Script string `arg:""`
}

func (l listPilotCommand) Run() error { return car.ListPilot(l.Config, l.Script) }
