// Package discovery finds carctl nodes on the local network by multicast DNS, as the DNS-SD
// service _carctl._tcp. Anybody on that network can read or forge what is announced, so a
// [Service] holds nothing secret, and is only a hint of where to connect.
//
// It leaves NAME.local to the system's own responder, such as Avahi, and runs beside it.
package discovery

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	serviceType   = "_carctl._tcp"
	serviceSuffix = "." + serviceType + ".local."

	// The library's client keeps one address of a host, and does not undo the escapes in an
	// instance's name, so both also travel as text.
	nameKey      = "name"
	addressesKey = "addresses"

	maxAddresses  = 15  // as many as fit in one TXT string
	maxFieldBytes = 255 // the limit of a TXT string
	maxTextBytes  = 800 // with the other records, an answer fits in one Ethernet frame
)

var validKey = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// Service is a node as the network sees it.
type Service struct {
	// Name is what people call the node. Two nodes may have the same one.
	Name string
	// Port is the TCP port that the node listens on.
	Port int
	// Text holds a few public facts: 255 bytes each and 800 in all, after URL escaping.
	// Keys are lower-case words other than "name" and "addresses".
	Text map[string]string

	// Instance tells announcements apart, even those of one name. [Browse] sets it.
	Instance string
	// Addresses are the node's IPv4 addresses with its port, those on a network of this
	// machine first. [Browse] sets them, and gives at least one.
	Addresses []netip.AddrPort
}

// fields checks the service, and gives its name and text as TXT strings.
func (s Service) fields() ([]string, error) {
	if s.Name == "" {
		return nil, errors.New("discovery: the service needs a name")
	}
	if s.Port < 1 || s.Port > 65535 {
		return nil, fmt.Errorf("discovery: port %d is not between 1 and 65535; listen first, and announce the listener's port", s.Port)
	}
	fields := []string{nameKey + "=" + url.PathEscape(s.Name)}
	for _, key := range slices.Sorted(maps.Keys(s.Text)) {
		if !validKey.MatchString(key) || key == nameKey || key == addressesKey {
			return nil, fmt.Errorf("discovery: %q cannot be a key; use a lower-case word other than %q and %q", key, nameKey, addressesKey)
		}
		fields = append(fields, key+"="+url.PathEscape(s.Text[key]))
	}
	total := 0
	for _, field := range fields {
		if total += len(field); len(field) > maxFieldBytes || total > maxTextBytes {
			key, _, _ := strings.Cut(field, "=")
			return nil, fmt.Errorf("discovery: %s is too long; mDNS carries %d bytes for each field and %d in all", key, maxFieldBytes, maxTextBytes)
		}
	}
	return fields, nil
}

func addressesField(addresses []netip.Addr) string {
	var texts []string
	for _, address := range addresses[:min(len(addresses), maxAddresses)] {
		texts = append(texts, address.String())
	}
	return addressesKey + "=" + strings.Join(texts, ",")
}

// parseService reads an answer from the network. It reports false for one that is about
// another kind of service, or gives nowhere to connect.
func parseService(fullName string, port int, host netip.Addr, fields []string) (Service, bool) {
	instance, ours := strings.CutSuffix(strings.ToLower(fullName), serviceSuffix)
	if !ours || instance == "" || port < 1 || port > 65535 {
		return Service{}, false
	}
	s := Service{Name: instance, Instance: instance, Port: port, Text: map[string]string{}}
	for _, field := range fields {
		key, escaped, _ := strings.Cut(field, "=")
		if value, err := url.PathUnescape(escaped); err == nil && key != "" {
			s.Text[strings.ToLower(key)] = value
		}
	}
	if name := s.Text[nameKey]; name != "" {
		s.Name = name
	}
	for text := range strings.SplitSeq(s.Text[addressesKey], ",") {
		if address, err := netip.ParseAddr(text); err == nil {
			s.addAddress(address)
		}
	}
	s.addAddress(host)
	delete(s.Text, nameKey)
	delete(s.Text, addressesKey)
	return s, len(s.Addresses) > 0
}

func (s *Service) addAddress(address netip.Addr) {
	withPort := netip.AddrPortFrom(address.Unmap(), uint16(s.Port)) //nolint:gosec // parseService checks the range
	if isOfNetwork(withPort.Addr()) && len(s.Addresses) < maxAddresses && !slices.Contains(s.Addresses, withPort) {
		s.Addresses = append(s.Addresses, withPort)
	}
}
