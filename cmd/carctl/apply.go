package main

import (
	"context"
	"fmt"

	"github.com/carctl/carctl/internal/pi/paired"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/module"
)

type applyCommand struct {
	Files []string `arg:"" name:"file" help:"A deployment file, or a module's folder or zip. Together they list all that the nodes are to run."`
	Node  string   `default:"127.0.0.1:8080" placeholder:"NAME|HOST:PORT" help:"A node of \"carctl run\" with --listen or --cluster. Default: ${default}."`
	Only  bool     `help:"Leave the rest of that node's cluster alone."`
}

func (a applyCommand) Run(ctx context.Context) error {
	var plan module.Plan
	for _, file := range a.Files {
		if err := plan.Add(file, nil); err != nil {
			return err
		}
	}
	address, _, err := paired.Reach(ctx, nil, a.Node) // which refuses a stranger, unless CARCTL_TOKEN is set for it
	if err != nil {
		return err
	}
	secret, err := node.LoadSecret()
	if err != nil {
		return err
	}
	outcomes, err := module.Send(ctx, address, secret, plan, a.Only)
	for _, outcome := range outcomes {
		for _, change := range outcome.Changes {
			fmt.Printf("%s: %s\n", outcome.Node, change)
		}
		if outcome.Note != "" {
			fmt.Printf("%s: %s\n", outcome.Node, outcome.Note)
		} else if len(outcome.Changes) == 0 {
			fmt.Printf("%s: runs no modules\n", outcome.Node)
		}
	}
	return err
}
