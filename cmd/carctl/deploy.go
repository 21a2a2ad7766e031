package main

import (
	"context"
	"os"

	"golang.org/x/term"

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
	Destination string `arg:"" help:"The car as ssh names it, such as user@buggy.local."`
	binaryFlag
}

func (d deployCommand) Run(ctx context.Context) error {
	return deploy.Run(ctx, deploy.Options{Destination: d.Destination, Program: d.finder(ctx), Terminal: canAsk(), Progress: os.Stdout})
}
