package main

import (
	"net/netip"

	"github.com/carctl/carctl/node"
)

type pairCommand struct {
	Port uint16 `default:"8080" help:"The port of the car's page."`
}

func (p pairCommand) Run() error {
	secret, err := node.LoadSecret()
	if err != nil {
		return err
	}
	address := node.Reachable(netip.AddrPortFrom(netip.IPv4Unspecified(), p.Port), node.MachineName())
	printLink(node.PairingLink(address, secret))
	return nil
}
