// Package laptop lends this machine to a car. It is all that `carctl join` is,
// and what your own main calls to offer the car a pilot of yours.
package laptop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus/cluster"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/pi/paired"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
)

// Options configure [Join]. The zero value lends the registered pilots and mapping
// to the one paired car on the network.
type Options struct {
	node.Identity
	// Car is a NAME, or the HOST:PORT of the car's page, which needs no multicast.
	Car string
	// Pilots are offered beside those of [autonomy.Register], and in place of their namesakes.
	Pilots []autonomy.Definition
	// Stdout is told what runs here. The default is [os.Stdout].
	Stdout io.Writer
}

// Join works for the car until ctx ends, and rejoins it whenever the link comes
// back. It fails within 5 s if it cannot join at all.
func Join(ctx context.Context, o Options) (err error) {
	known, err := credentials()
	if err != nil {
		return err
	}
	rt := runtime.New(runtime.Options{Log: o.Log})
	joined, err := node.Join(ctx, rt.Bus(), node.JoinOptions{Identity: o.Identity, Target: o.Car, Known: known})
	if err != nil {
		if ctx.Err() != nil {
			err = nil // interrupted while it looked
		}
		return errors.Join(err, rt.Close())
	}
	// The lender stops first, so that the car hears its farewell.
	defer joined.Close()
	defer func() { err = errors.Join(err, rt.Close()) }()

	out := cmp.Or[io.Writer](o.Stdout, os.Stdout)
	fmt.Fprintf(out, "Joined %q as %q. Press Ctrl-C to leave; the car carries on alone.\n", hubOf(joined), joined.Self())
	lender := &placement.Lender{Kinds: car.Lendable(o.Pilots...), Told: func(t placement.Terms) { report(out, t) }}
	if _, err := rt.Deploy(runtime.Spec{Name: "lender", OwnLoop: true}, runtime.Use(lender)); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// credentials are the paired cars', and this machine's own secret or CARCTL_TOKEN.
// Trying a wrong one gives nothing away, since a secret never crosses the wire.
func credentials() ([]node.Credential, error) {
	cars, err := paired.Load()
	if err != nil {
		return nil, err
	}
	var known []node.Credential
	for _, c := range cars {
		known = append(known, node.Credential{Name: c.Name, Address: c.Address, Secret: c.Token})
	}
	own, err := node.LoadSecret()
	return append(known, node.Credential{Secret: own}), err
}

func hubOf(c *cluster.Cluster) string {
	members := c.Members()
	if i := slices.IndexFunc(members, func(m cluster.Member) bool { return m.Hub }); i >= 0 {
		return members[i].Name
	}
	return "the car"
}

func report(out io.Writer, t placement.Terms) {
	fmt.Fprintln(out, "Running here:", cmp.Or(strings.Join(t.Running, ", "), "nothing"))
	for _, note := range t.Notes {
		fmt.Fprintln(out, "Note:", note)
	}
}
