package discovery

import (
	"cmp"
	"context"
	"iter"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/hashicorp/mdns"
)

const (
	firstRound  = 250 * time.Millisecond
	longRound   = time.Second // sleepy Wi-Fi holds multicast back for several beacons
	maxServices = 256         // on one link, in one round
)

// Browse asks every network of this machine for services, round after round, until ctx ends or
// the caller leaves the loop. Each round yields all who answered it, sorted by name: maybe
// nobody, and maybe this process itself. A lost packet can hide a service for a round.
//
// Rounds take 250 ms, 500 ms, and then a second each. Nothing is sent while the loop's body runs.
func Browse(ctx context.Context) iter.Seq[[]Service] {
	return func(yield func([]Service) bool) {
		for window := firstRound; ctx.Err() == nil; window = min(2*window, longRound) {
			services := round(ctx, window)
			if ctx.Err() != nil || !yield(services) {
				return
			}
		}
	}
}

func round(ctx context.Context, window time.Duration) []Service {
	over := time.After(window) // a round with no network takes its time too
	links := currentLinks()
	answers := make(chan []Service, len(links))
	for _, l := range links {
		go func() { answers <- query(ctx, l, window) }()
	}
	var services []Service
	for range links {
		select {
		case <-ctx.Done(): // the library waits out its time even then
			return nil
		case found := <-answers:
			services = append(services, found...)
		}
	}
	select {
	case <-ctx.Done():
	case <-over:
	}
	return arrange(services, links)
}

func query(ctx context.Context, l link, window time.Duration) []Service {
	// The library writes to an entry after handing it over, so entries wait here until it returns.
	entries := make(chan *mdns.ServiceEntry, maxServices)
	overIPv4 := hasMulticastRoute()
	_ = mdns.QueryContext(ctx, &mdns.QueryParam{ // a link that has just gone has no services
		Service: serviceType, Interface: &l.Interface, Timeout: window, Entries: entries,
		DisableIPv4: !overIPv4, DisableIPv6: overIPv4, Logger: quiet,
	})
	close(entries)
	var services []Service
	for entry := range entries {
		host, _ := netip.AddrFromSlice(entry.AddrV4)
		if service, ok := parseService(entry.Name, entry.Port, host, entry.InfoFields); ok {
			services = append(services, service)
		}
	}
	return services
}

// hasMulticastRoute reports whether the library's client can use IPv4. It joins the group on the
// default interface, and a network with no router has none. Questions then go by link-local IPv6.
func hasMulticastRoute() bool {
	socket, err := net.ListenMulticastUDP("udp4", nil, group)
	return err == nil && socket.Close() == nil
}

// arrange lists each service once, with its nearest addresses first.
func arrange(services []Service, links []link) []Service {
	slices.SortFunc(services, func(a, b Service) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Instance, b.Instance))
	})
	services = slices.CompactFunc(services, func(a, b Service) bool { return a.Instance == b.Instance })
	for _, service := range services {
		slices.SortStableFunc(service.Addresses, func(a, b netip.AddrPort) int {
			return cmp.Compare(distance(a.Addr(), links), distance(b.Addr(), links))
		})
	}
	return services
}

// distance ranks an address. This machine's own comes after a neighbour's, because two machines
// often have the same private one, such as Docker's.
func distance(address netip.Addr, links []link) int {
	const neighbour, own, elsewhere = 0, 1, 2
	if slices.Contains(addressesOf(links...), address) {
		return own
	}
	for _, l := range links {
		if slices.ContainsFunc(l.prefixes, func(p netip.Prefix) bool { return p.Contains(address) }) {
			return neighbour
		}
	}
	return elsewhere
}
