package paired_test

import (
	"context"
	"iter"
	"log/slog"
	"slices"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/discovery"
	"github.com/carctl/carctl/internal/pi/paired"
	"github.com/carctl/carctl/node"
)

// noticeboard is a directory of one node, which sends no multicast.
type noticeboard chan discovery.Service

func (n noticeboard) Announce(_ context.Context, s discovery.Service) error {
	n <- s
	return nil
}

func (n noticeboard) Browse(context.Context) iter.Seq[[]discovery.Service] {
	s := <-n
	n <- s
	return slices.Values([][]discovery.Service{{s}})
}

func TestReachKeepsTheSecretFromStrangers(t *testing.T) {
	t.Setenv("CARCTL_HOME", t.TempDir())
	t.Setenv("CARCTL_TOKEN", "")
	secret, err := node.LoadSecret()
	if err != nil {
		t.Fatal(err)
	}
	b := bus.New(bus.Options{})
	defer b.Close()
	for nodeSecret, reached := range map[string]bool{secret: true, "a neighbour's": false} {
		board := make(noticeboard, 1)
		identity := node.Identity{Directory: board, Log: slog.New(slog.DiscardHandler)}
		n, err := node.Start(b, node.Options{Name: "buggy", Listen: "127.0.0.1:0", Secret: nodeSecret, Cluster: &node.ClusterOptions{Identity: identity, Announce: true}})
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]bool{"Buggy": reached, "buggy.local": reached, "http://" + n.Address() + "/": true, "bugy": false, "car.invalid:80": false} {
			address, tokens, err := paired.Reach(t.Context(), board, name)
			if slices.Contains(tokens, secret) != want || (err == nil) != want || want && address != n.Address() {
				t.Errorf("%s gave %s, %d tokens and %v", name, address, len(tokens), err)
			}
		}
		_ = n.Close()
	}
}
