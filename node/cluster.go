package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"log/slog"
	"sync"
	"time"

	"github.com/carctl/carctl/bus/cluster"
	"github.com/carctl/carctl/discovery"
)

// settleTime is the longest that [Start] waits for its first look for a hub.
const settleTime = 2 * time.Second

// Identity is how a node shows itself to others.
type Identity struct {
	// Name defaults to the node's name, or else the machine's.
	Name string
	// Version and About are as in [cluster.Options].
	Version string
	About   map[string]string
	Log     *slog.Logger
	// Directory defaults to multicast DNS.
	Directory Directory
}

func (i Identity) options(fallbackName string) cluster.Options {
	return cluster.Options{Name: cmp.Or(i.Name, fallbackName, MachineName()), Version: i.Version, About: i.About, Log: i.Log}
}

func (i Identity) directory() Directory { return cmp.Or(i.Directory, Directory(multicast{})) }

// Directory is where nodes announce themselves and look for others, as in package discovery.
type Directory interface {
	Announce(context.Context, discovery.Service) error
	Browse(context.Context) iter.Seq[[]discovery.Service]
}

type multicast struct{}

func (multicast) Announce(ctx context.Context, s discovery.Service) error {
	return discovery.Announce(ctx, s)
}

func (multicast) Browse(ctx context.Context) iter.Seq[[]discovery.Service] {
	return discovery.Browse(ctx)
}

// ClusterOptions make a node part of a cluster. With no more than an [Identity]
// it is a hub that others join by address, and sends no multicast.
type ClusterOptions struct {
	Identity
	// Announce lets others find the hub by name.
	Announce bool
	// Form joins any hub on the network that has the same secret. Until there is
	// one, the node is a hub itself, and announces that.
	Form bool
	// Join is the NAME or HOST:PORT of a hub to join, now or whenever it starts.
	// An address needs no multicast.
	Join string
}

func (o *ClusterOptions) defaultListen() string {
	switch {
	case o == nil:
		return ""
	case o.Join != "":
		return "127.0.0.1:0"
	default:
		return ":0"
	}
}

// Cluster returns nil unless [Options] asked for one.
func (n *Node) Cluster() *cluster.Cluster { return n.cluster }

func (n *Node) startCluster(node Options) {
	o, settings := node.Cluster, node.Cluster.options(node.Name)
	settings.Secrets = []string{n.access.secret, n.access.token}
	s := &search{directory: o.directory(), target: o.Join, known: []Credential{{Secret: n.access.secret}}, self: rand.Text()}
	switch {
	case o.Join != "":
		n.cluster = cluster.Form(n.bus, settings, s.find, true)
	case o.Form:
		s.log = cmp.Or(o.Log, slog.Default())
		n.cluster = cluster.Form(n.bus, settings, s.findPeers, false)
	default:
		n.cluster = cluster.Host(n.bus, settings)
	}
	n.routes.Handle("GET "+cluster.Path, n.cluster)

	ctx, stop := context.WithCancel(context.Background())
	var announcing sync.WaitGroup
	n.leave = func() {
		stop()
		n.cluster.Close()
		announcing.Wait()
	}
	if o.Join != "" || !o.Announce && !o.Form {
		return
	}
	service := discovery.Service{Name: settings.Name, Port: int(n.listener.Port()), Text: map[string]string{textCluster: tagOf(n.access.token)}}
	if o.Form {
		service.Text[textForming] = s.self
	}
	if host := n.listener.Addr().Unmap(); !host.IsUnspecified() {
		service.Text[textHost] = host.String()
	}
	announcing.Go(func() {
		if err := s.directory.Announce(ctx, service); err != nil {
			cmp.Or(o.Log, slog.Default()).Warn("other nodes can join this one only by its address", "why", err)
		}
	})
	announcing.Go(func() {
		select {
		case <-n.cluster.Guest():
			stop()
		case <-ctx.Done():
		}
	})
}

// awaitCluster lets verticles start in the cluster, if it is there already. Only
// a refusal by the hub that was asked for is an error.
func (n *Node) awaitCluster(o *ClusterOptions) error {
	if o == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), settleTime)
	defer cancel()
	if err := n.cluster.Settled(ctx); o.Join != "" && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}
