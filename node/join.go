package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/cluster"
	"github.com/carctl/carctl/discovery"
)

// The keys of a hub's announcement.
const (
	textCluster = "cluster" // see tagOf
	textForming = "forming" // a random name, if the node would give way to another
	textHost    = "host"    // if it listens on one address only
)

const (
	joinTime = 4 * time.Second // which leaves a slow machine a second to start
	// browseRounds is how many times one look asks the network.
	browseRounds = 2
)

// tagOf spares nodes from calling on other clusters. It is too short to test a guess of the secret with.
func tagOf(token string) string { return derive(token, "announcement")[:4] }

// Credential is a hub that this machine may join.
type Credential struct {
	// Name and Address are where it was last seen, if that is known.
	Name, Address string
	// Secret is the hub's secret, or its browsers' token.
	Secret string
}

func (c Credential) opens(s discovery.Service) bool {
	return slices.Contains([]string{tagOf(c.Secret), tagOf(BrowserToken(c.Secret))}, s.Text[textCluster])
}

// JoinOptions configure [Join].
type JoinOptions struct {
	Identity
	// Target is a NAME or HOST:PORT. If it is empty, exactly one of the known hubs must be on the network.
	Target string
	// Known defaults to the secret that [LoadSecret] returns.
	Known []Credential
}

// Join makes the bus part of a hub's cluster, with no server of its own. It
// fails within 5 s if it cannot. Afterwards the node rejoins by itself.
func Join(ctx context.Context, b *bus.Bus, o JoinOptions) (*cluster.Cluster, error) {
	if len(o.Known) == 0 {
		secret, err := LoadSecret()
		if err != nil {
			return nil, err
		}
		o.Known = []Credential{{Secret: secret}}
	}
	joining, cancel := context.WithTimeout(ctx, joinTime)
	defer cancel()
	s := &search{directory: o.directory(), target: o.Target, known: o.Known}
	var several error
	c, err := cluster.Join(joining, b, o.options(""), func(ctx context.Context, try func(cluster.Target)) error {
		err := s.find(ctx, try)
		if errors.Is(err, errSeveral) && joining.Err() == nil {
			several = err
			cancel()
		}
		return err
	})
	if err != nil {
		return nil, cmp.Or(several, err)
	}
	return c, nil
}

var errSeveral = errors.New("there is more than one to join")

// search finds hubs for one node, one look at a time.
type search struct {
	directory Directory
	target    string
	known     []Credential
	self      string
	log       *slog.Logger
	reported  bool
}

func (s *search) find(ctx context.Context, try func(cluster.Target)) error {
	if address, ok := addressIn(s.target); ok {
		for _, c := range s.known {
			try(cluster.Target{Address: address, Secret: c.Secret})
		}
		return nil
	}
	if s.target == "" {
		return s.choose(ctx, try)
	}
	named := func(name string) bool {
		return strings.EqualFold(name, strings.TrimSuffix(strings.ToLower(strings.TrimSuffix(s.target, ".")), ".local"))
	}
	for _, c := range s.known {
		if named(c.Name) && c.Address != "" {
			try(cluster.Target{Address: c.Address, Secret: c.Secret})
		}
	}
	if _, err := netip.ParseAddr(s.target); err == nil {
		return fmt.Errorf("%s needs the port of its page, as in %s", s.target, net.JoinHostPort(s.target, "8080"))
	}
	found, others := s.browse(ctx, func(service discovery.Service) bool { return named(service.Name) })
	if ours := slices.DeleteFunc(slices.Clone(found), func(service discovery.Service) bool { return !s.opens(service) }); len(ours) > 0 {
		found = ours // a neighbour's may have the same name
	}
	if s.call(found, try); len(found) == 0 {
		return notFound(fmt.Sprintf("%q was not found", s.target), others)
	}
	return nil
}

// choose takes the one known hub, and from then on only that.
func (s *search) choose(ctx context.Context, try func(cluster.Target)) error {
	ours := func(service discovery.Service) bool { return service.Text[textForming] == "" && s.opens(service) }
	found, others := s.browse(ctx, ours)
	if len(found) == 1 { // look again, since one lost packet must not choose between two cars
		first := addressesOf(found[0])
		again, _ := s.browse(ctx, ours)
		found = append(found, slices.DeleteFunc(again, func(service discovery.Service) bool {
			return slices.ContainsFunc(addressesOf(service), func(address string) bool { return slices.Contains(first, address) })
		})...)
	}
	switch len(found) {
	case 0:
		if seen := slices.DeleteFunc(slices.Clone(s.known), func(c Credential) bool { return c.Address == "" }); len(seen) == 1 {
			try(cluster.Target{Address: seen[0].Address, Secret: seen[0].Secret})
		}
		return notFound("nothing that this machine is paired with was found", others)
	case 1:
		s.target = found[0].Name
		s.call(found, try)
		return nil
	default:
		return fmt.Errorf("%w; give one's name or address: %s", errSeveral, listed(found))
	}
}

// findPeers offers every other hub that has this node's secret.
func (s *search) findPeers(ctx context.Context, try func(cluster.Target)) error {
	found, others := s.browse(ctx, func(service discovery.Service) bool { return service.Text[textForming] != s.self && s.opens(service) })
	s.call(found, try)
	others = slices.DeleteFunc(others, func(service discovery.Service) bool {
		return slices.Contains([]string{"", s.self}, service.Text[textForming])
	})
	if len(others) > 0 && !s.reported {
		s.reported = true
		s.log.Info("other nodes have another secret; to form a cluster with them, give all the same CARCTL_TOKEN", "nodes", listed(others))
	}
	return nil
}

// browse stops at the first round that has a wanted service.
func (s *search) browse(ctx context.Context, wanted func(discovery.Service) bool) (found, others []discovery.Service) {
	round := 0
	for services := range s.directory.Browse(ctx) {
		others = nil
		for _, service := range services {
			if wanted(service) {
				found = append(found, service)
			} else {
				others = append(others, service)
			}
		}
		if round++; len(found) > 0 || round == browseRounds {
			break
		}
	}
	return found, others
}

func (s *search) opens(service discovery.Service) bool {
	return slices.ContainsFunc(s.known, func(c Credential) bool { return c.opens(service) })
}

// call tries every address of each service. If no secret fits, it still tries
// one, so that the user hears that the secret is wrong.
func (s *search) call(services []discovery.Service, try func(cluster.Target)) {
	for _, service := range services {
		fitting := slices.DeleteFunc(slices.Clone(s.known), func(c Credential) bool { return !c.opens(service) })
		if len(fitting) == 0 {
			fitting = s.known[:1]
		}
		for _, address := range addressesOf(service) {
			for _, c := range fitting {
				try(cluster.Target{Address: address, Secret: c.Secret})
			}
		}
	}
}

func addressesOf(service discovery.Service) (addresses []string) {
	if host, err := netip.ParseAddr(service.Text[textHost]); err == nil {
		return []string{net.JoinHostPort(host.String(), strconv.Itoa(service.Port))}
	}
	for _, a := range service.Addresses {
		addresses = append(addresses, a.String())
	}
	return addresses
}

// addressIn reads HOST:PORT, also from the URL of a page.
func addressIn(target string) (string, bool) {
	address, _, _ := strings.Cut(strings.TrimPrefix(target, "http://"), "/")
	host, port, err := net.SplitHostPort(address)
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), err == nil
}

func notFound(what string, others []discovery.Service) error {
	const cure = "join by the address of its page, HOST:PORT, which needs no multicast"
	if len(others) > 0 {
		return fmt.Errorf("%s; this network has %s. Pair with one of those, or %s", what, listed(others), cure)
	}
	return fmt.Errorf("%s: nothing answers by mDNS. If it is running, this network blocks multicast, as phone hotspots often do; %s", what, cure)
}

func listed(services []discovery.Service) string {
	var names []string
	for _, service := range services {
		names = append(names, fmt.Sprintf("%q at %s", service.Name, strings.Join(addressesOf(service), " or ")))
	}
	return strings.Join(names, ", ")
}
