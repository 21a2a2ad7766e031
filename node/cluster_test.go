package node_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/cluster"
	"github.com/carctl/carctl/discovery"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/node"
)

// noticeBoard is a network's mDNS, with no multicast.
type noticeBoard struct{ notices sync.Map }

func (n *noticeBoard) Announce(ctx context.Context, s discovery.Service) error {
	s.Instance, s.Addresses = rand.Text(), []netip.AddrPort{netip.MustParseAddrPort(fmt.Sprint("127.0.0.1:", s.Port))}
	n.notices.Store(s.Instance, s)
	<-ctx.Done()
	n.notices.Delete(s.Instance)
	return nil
}

func (n *noticeBoard) Browse(ctx context.Context) iter.Seq[[]discovery.Service] {
	return func(yield func([]discovery.Service) bool) {
		for more := true; more && ctx.Err() == nil; {
			more = yield(n.read())
		}
	}
}

func (n *noticeBoard) read() (services []discovery.Service) {
	for _, s := range n.notices.Range {
		services = append(services, s.(discovery.Service))
	}
	return services
}

func (n *noticeBoard) identity(name string) node.Identity {
	return node.Identity{Name: name, Directory: n, Log: slog.New(slog.DiscardHandler)}
}

func (n *noticeBoard) start(t *testing.T, name, secret string, o node.ClusterOptions) (*node.Node, error) {
	b := bus.New(bus.Options{})
	t.Cleanup(b.Close)
	o.Identity = n.identity(name)
	started, err := node.Start(b, node.Options{Listen: "127.0.0.1:0", Secret: secret, Cluster: &o})
	if err == nil {
		t.Cleanup(func() { _ = started.Close() })
	}
	return started, err
}

func (n *noticeBoard) hub(t *testing.T, name, secret string) *node.Node {
	before := len(n.read())
	hub, err := n.start(t, name, secret, node.ClusterOptions{Announce: true})
	if err != nil {
		t.Fatal(err)
	}
	bridgetest.Eventually(t, "it is announced", func() bool { return len(n.read()) > before })
	return hub
}

// join returns the name of the hub that it joined, or else why it did not.
func (n *noticeBoard) join(t *testing.T, target string, secrets ...string) string {
	b := bus.New(bus.Options{})
	defer b.Close()
	o := node.JoinOptions{Identity: n.identity("laptop"), Target: target}
	for _, secret := range secrets {
		o.Known = append(o.Known, node.Credential{Secret: secret})
	}
	joined, err := node.Join(t.Context(), b, o)
	if err != nil {
		return err.Error()
	}
	defer joined.Close()
	for _, m := range joined.Members() {
		if m.Hub {
			return "joined " + m.Name
		}
	}
	return "no hub"
}

func TestJoinTakesTheOneKnownHubOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	board := new(noticeBoard)
	buggy := board.hub(t, "Buggy", "ours")
	board.hub(t, "truck", "theirs")
	for _, c := range []struct {
		target  string
		secrets []string
		want    string
	}{
		{"", []string{"ours"}, "joined Buggy"},
		{"", []string{"old", node.BrowserToken("theirs")}, "joined truck"},
		{"buggy.local", []string{"theirs", "ours"}, "joined Buggy"},
		{"http://" + buggy.Address() + "/", []string{"theirs", "ours"}, "joined Buggy"},
		{"", []string{"ours", "theirs"}, "more than one to join"},
		{"truck", []string{"ours"}, "wrong secret"},
	} {
		if got := board.join(t, c.target, c.secrets...); !strings.Contains(got, c.want) {
			t.Errorf("%q with %q: got %q, want %q", c.target, c.secrets, got, c.want)
		}
	}
	if shown := fmt.Sprint(board.read()); strings.Contains(shown, "ours") || strings.Contains(shown, node.BrowserToken("ours")) {
		t.Errorf("the announcements give a secret away: %s", shown)
	}
	if _, err := board.start(t, "desk", "theirs", node.ClusterOptions{Join: buggy.Address()}); !errors.Is(err, cluster.ErrSecret) {
		t.Errorf("starting with a wrong secret gave %v", err)
	}
}

func TestNodesFormOneClusterForEachSecret(t *testing.T) {
	t.Parallel()
	board, nodes := new(noticeBoard), make([]*node.Node, 6)
	var starting sync.WaitGroup
	for i := range nodes {
		starting.Go(func() {
			var err error
			if nodes[i], err = board.start(t, "node", fmt.Sprint("secret ", i%2), node.ClusterOptions{Form: true}); err != nil {
				t.Error(err)
			}
		})
	}
	if starting.Wait(); t.Failed() {
		return
	}
	bridgetest.Eventually(t, "only two hubs are left", func() bool { return len(board.read()) == 2 })
	for _, n := range nodes {
		bridgetest.Eventually(t, "each sees two others", func() bool { return len(n.Cluster().Members()) == 2 })
	}
}

func TestFirstStartsAtOnceMakeOneSecret(t *testing.T) {
	t.Setenv("CARCTL_TOKEN", "")
	t.Setenv("CARCTL_HOME", t.TempDir())
	secrets := make(chan string)
	for range 8 {
		go func() {
			secret, _ := node.LoadSecret()
			secrets <- secret
		}()
	}
	first := <-secrets
	for range 7 {
		if other := <-secrets; other != first || other == "" {
			t.Errorf("one start has the secret %q, and another %q", first, other)
		}
	}
}
