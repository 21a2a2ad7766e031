//go:build system && linux

package netns

import (
	"testing"
)

func TestDiscoveryBesideAvahi(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	pi, laptop := n.host("pi"), n.host("laptop")
	pi.startAvahi()
	announcer := pi.play("announce", "Zoë's buggy")
	laptop.startAvahi()
	laptop.play("announce", "desk") // its sockets take the unicast that is meant for Avahi
	independent := laptop.avahiBrowse()

	laptop.play("browse").awaitLine("Zoë's buggy map[role:car] [" + pi.address + ":8080];")
	independent.awaitLine("=;eth0;IPv4;zo-s-buggy-", ";"+pi.address+";8080;", `"role=car"`)
	independent.awaitLine("=;eth0;IPv4;desk-", ";"+laptop.address+";8080;")
	laptop.start([]string{dbusAddress}, "avahi-resolve", "-4", "--name", "pi.local").awaitLine("pi.local", pi.address)

	announcer.interrupt()
	independent.awaitLine("-;eth0;IPv4;zo-s-buggy-")
}

func TestAvahiIsAnsweredLongAfterTheAnnouncement(t *testing.T) {
	onlyLong(t)
	t.Parallel()
	n := newNetwork(t)
	pi, laptop := n.host("pi"), n.host("laptop")
	laptop.cutOff()
	pi.play("announce", "buggy")
	witness := n.host("witness")
	witness.startAvahi().awaitLine("Server startup complete") // which takes longer than the announcements
	laptop.startAvahi().awaitLine("Server startup complete")
	laptop.play("announce", "desk").awaitLine("started")
	laptop.heal()
	laptop.avahiBrowse().awaitLine("=;eth0;IPv4;buggy-", ";"+pi.address+";8080;")
}

func TestDiscoveryFollowsALateNetworkAndANewAddress(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	pi, laptop := n.offlineHost("pi"), n.offlineHost("laptop")
	pi.play("announce", "buggy").awaitLine("started")
	browser := laptop.play("browse")
	browser.awaitLine("heard 0:")

	pi.comeOnline()
	laptop.comeOnline()
	browser.awaitLine("heard 1: buggy", "["+pi.address+":8080]")
	pi.moveTo("10.77.0.99")
	browser.awaitLine("heard 1: buggy", "[10.77.0.99:8080]")
}

func TestDiscoveryUsesEveryInterface(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	pi, laptop := n.host("pi"), n.host("laptop")
	for _, h := range []*host{pi, laptop} {
		h.addDeadEnd("docker0", "172.17.0.1/16")
		h.ip("route replace default via 172.17.0.2")
	}
	pi.addDeadEnd("usb0", "192.168.7.2/24")
	pi.play("announce", "buggy")
	laptop.play("browse").awaitLine("heard 1: buggy", "["+pi.address+":8080 172.17.0.1:8080 192.168.7.2:8080]")
}

func TestDiscoveryNeedsNoRouter(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	pi, laptop := n.host("pi"), n.host("laptop")
	pi.ip("route del default")
	laptop.ip("route del default")
	pi.play("announce", "buggy")
	laptop.play("browse").awaitLine("heard 1: buggy", "["+pi.address+":8080]")
}

func TestNamesakesAreBothFound(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	first, second := n.host("raspberrypi"), n.host("raspberrypi")
	first.play("announce", "buggy")
	second.play("announce", "buggy")
	first.play("browse").awaitLine("heard 2:", first.address, second.address)
}
