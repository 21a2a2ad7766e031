package discovery

import (
	"io"
	"log"
	"net"
	"net/netip"
	"slices"
)

var (
	group = &net.UDPAddr{IP: net.IPv4(224, 0, 0, 251), Port: 5353}

	// The library logs an error for every odd packet of every other host.
	quiet = log.New(io.Discard, "", 0)
)

// link is a network interface that can carry mDNS, with its IPv4 addresses.
type link struct {
	net.Interface
	prefixes []netip.Prefix
}

// currentLinks lists the links that work now. One that vanishes meanwhile is left out.
func currentLinks() []link {
	interfaces, _ := net.Interfaces() // callers ask again within a second
	var links []link
	for _, candidate := range interfaces {
		if !carriesMulticast(candidate.Flags) {
			continue
		}
		addresses, _ := candidate.Addrs()
		found := link{Interface: candidate}
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil && isOfNetwork(prefix.Addr()) {
				found.prefixes = append(found.prefixes, prefix)
			}
		}
		if len(found.prefixes) > 0 {
			links = append(links, found)
		}
	}
	return links
}

// carriesMulticast leaves out loopback, and tunnels such as a VPN's.
func carriesMulticast(flags net.Flags) bool {
	const needed = net.FlagUp | net.FlagRunning | net.FlagMulticast
	return flags&needed == needed && flags&(net.FlagLoopback|net.FlagPointToPoint) == 0
}

// isOfNetwork reports whether another machine could have this IPv4 address.
func isOfNetwork(address netip.Addr) bool {
	return address.Is4() && (address.IsGlobalUnicast() || address.IsLinkLocalUnicast())
}

func (l link) equal(other link) bool {
	return l.Index == other.Index && slices.Equal(l.prefixes, other.prefixes)
}

func addressesOf(links ...link) []netip.Addr {
	var addresses []netip.Addr
	for _, l := range links {
		for _, prefix := range l.prefixes {
			addresses = append(addresses, prefix.Addr())
		}
	}
	return addresses
}
