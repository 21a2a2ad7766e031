package main

import (
	"context"
	"errors"

	"github.com/carctl/carctl/node/launch"
)

type runCommand struct{ launch.Flags }

func (r runCommand) Validate() error {
	if r.Idle() {
		return errors.New("there is nothing to run; give a script, a module or a deployment file, or --listen HOST:PORT for a bus alone")
	}
	return r.Flags.Validate()
}

func (r runCommand) Run(ctx context.Context) error {
	return launch.App{Version: release()}.Run(ctx, r.Flags)
}
