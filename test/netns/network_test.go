//go:build system && linux

package netns

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// network is a switch, in a namespace of its own, with the addresses 10.77.0.0/24.
type network struct {
	*machine
	hosts int
	rules map[string]string // nftables rules, by what they are for
}

func newNetwork(t testing.TB) *network {
	n := &network{machine: newMachine(t, "switch"), rules: map[string]string{}}
	n.ip("link add br0 type bridge mcast_snooping 0", "link set br0 up")
	return n
}

// host is a machine whose eth0 leads to the switch.
type host struct {
	*machine
	network *network
	port    string // its interface on the switch
	address string
}

// host adds a machine that is ready for use.
func (n *network) host(name string) *host {
	h := n.offlineHost(name)
	h.comeOnline()
	return h
}

// offlineHost adds a machine whose eth0 is down and has no address.
func (n *network) offlineHost(name string) *host {
	h := n.newHost(name)
	n.ip(fmt.Sprintf("link add %s type veth peer name eth0 netns %s", h.port, h.path()))
	n.plugIn(h)
	return h
}

func (n *network) newHost(name string) *host {
	n.hosts++
	return &host{newMachine(n.t, name), n, fmt.Sprint("port", n.hosts), fmt.Sprint("10.77.0.", 10+n.hosts)}
}

func (n *network) plugIn(h *host) { n.ip("link set " + h.port + " master br0 up") }

func (h *host) comeOnline() {
	h.ip("link set eth0 up", "address add "+h.address+"/24 dev eth0", "route add default via 10.77.0.1")
}

func (h *host) moveTo(address string) {
	h.ip("address del " + h.address + "/24 dev eth0")
	h.address = address
	h.comeOnline()
}

// addDeadEnd gives the host an interface that leads nowhere, as a container engine or a VPN does.
func (h *host) addDeadEnd(name, prefix string) {
	nowhere := newMachine(h.t, "nowhere")
	h.ip("link add "+name+" type veth peer name far netns "+nowhere.path(), "address add "+prefix+" dev "+name, "link set "+name+" up")
	nowhere.ip("link set far up")
}

// filter sets a rule of the switch, where a drop is as silent to the sender as one in the air.
func (n *network) filter(purpose, rule string) {
	n.rules[purpose] = rule
	rules := strings.Join(slices.Collect(maps.Values(n.rules)), "\n")
	n.feed("flush ruleset\ntable bridge faults {\nchain forward {\ntype filter hook forward priority 0\n"+rules+"\n}\n}", "nft", "-f", "-")
}

func (n *network) blockMulticast() {
	n.filter("multicast", "udp dport 5353 drop")
}

// lose drops that share of the host's packets, in each direction.
func (h *host) lose(percent int) {
	h.dropBothWays(fmt.Sprintf("numgen random mod 100 < %d", percent))
}

func (h *host) cutOff() { h.dropBothWays("") }
func (h *host) heal()   { h.network.filter(h.port, "") }

func (h *host) dropBothWays(when string) {
	h.network.filter(h.port, fmt.Sprintf("iifname %[1]s %[2]s drop\noifname %[1]s %[2]s drop", h.port, when))
}

// limitRate slows the host's link in each direction, to a rate such as "5mbit".
func (h *host) limitRate(rate string) {
	const shape = "qdisc add dev %s root tbf rate %s burst 4kb latency 50ms"
	h.feed(fmt.Sprintf(shape, "eth0", rate), "tc", "-batch", "-")
	h.network.feed(fmt.Sprintf(shape, h.port, rate), "tc", "-batch", "-")
}
