package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
)

type runCommand struct {
	Listen listenAddress `required:"" placeholder:"HOST:PORT" help:"Open a Vert.x bridge at /eventbus on this address."`
	Permit []string      `sep:"none" placeholder:"REGEX" help:"Allow the addresses that this matches whole, both ways. May be repeated."`
}

func (r runCommand) Validate() error {
	var errs error
	for _, pattern := range r.Permit {
		if _, err := regexp.Compile(pattern); err != nil {
			errs = errors.Join(errs, fmt.Errorf("--permit: %w", err))
		} else if pattern == "" {
			errs = errors.Join(errs, errors.New("--permit is empty; to allow every address, give '.*'"))
		}
	}
	return errs
}

func (r runCommand) Run(ctx context.Context) error {
	var permits []bridge.Permit
	for _, pattern := range r.Permit {
		permits = append(permits, bridge.Permit{Regex: pattern})
	}
	options := node.Options{Name: node.MachineName(), Listen: string(r.Listen), Bridge: bridge.Options{Inbound: permits, Outbound: permits}}
	return withRuntime(func(rt *runtime.Runtime) error {
		return serve(ctx, rt, options, func(n *node.Node) {
			if onTerminal() {
				fmt.Printf("The bridge is at %s\n", n.BridgeURL())
			} else {
				fmt.Printf("The bridge is at http://%s/eventbus (add ?token= and the secret, which `carctl pair` shows).\n", n.Address())
			}
		})
	})
}
