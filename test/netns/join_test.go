//go:build system && linux

package netns

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (m *machine) carctlWith(token string, args ...string) *process {
	return m.start([]string{"CARCTL_TOKEN=" + token}, binary, args...)
}

func TestACarIsSeenByAvahiAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	pi, laptop := n.host("pi"), n.host("laptop")
	pi.startAvahi()
	laptop.startAvahi()
	car := pi.parkCar()
	independent := laptop.avahiBrowse()
	independent.awaitLine("=;eth0;IPv4;", ";"+pi.address+";8080;", `"name=`+car.sight().cluster.Self+`"`)
	if seen := independent.text(); strings.Contains(seen, secret) {
		t.Errorf("mDNS shows the secret: %s", seen)
	}
	laptop.carctl("join")
	car.awaitNodes("laptop")
}

func TestACarIsJoinedOnALateNetworkAndAtANewAddress(t *testing.T) {
	onlyLong(t)
	t.Parallel()
	n := newNetwork(t)
	pi, laptop := n.offlineHost("pi"), n.host("laptop")
	car := pi.parkCar()
	pi.comeOnline()
	laptop.carctl("join")
	car.takeover(func() { pi.moveTo("10.77.0.99") })
	car.awaitOffload()
}

func TestTwoCarsNeverHearEachOther(t *testing.T) {
	t.Parallel()
	const otherSecret = "the-secret-of-the-neighbours"
	n := newNetwork(t)
	ours, neighbour := n.host("ours").parkCar(), n.host("theirs")
	theirs := neighbour.watchCar(neighbour.carctlWith(otherSecret, "sim", "--cluster", "--listen", listen), otherSecret, "raceline")
	n.host("mine").carctl("join")
	n.host("yours").carctlWith(otherSecret, "join")
	ours.awaitNodes("mine")
	theirs.awaitNodes("yours")

	stranger := n.host("stranger").carctlWith(otherSecret, "join", ours.address+listen)
	stranger.awaitLine("wrong secret")
	if code := stranger.exitCode(); code != 1 {
		t.Errorf("exit status %d with a wrong secret", code)
	}
	ours.awaitNodes("mine")
	theirs.awaitNodes("yours")
}

// This one runs alone, since both cars must answer within the first round of mDNS, which lasts 250 ms.
func TestTwoCarsOfOneOwnerStayApartAndAreListed(t *testing.T) {
	n := newNetwork(t)
	first, second, laptop := n.host("first").parkCar(), n.host("second").parkCar(), n.host("laptop")
	laptop.play("browse").awaitLine("heard 2:")
	undecided := laptop.carctl("join")
	undecided.awaitLine(first.address)
	undecided.awaitLine(second.address)
	if code := undecided.exitCode(); code == 0 {
		t.Error("it chose a car by itself")
	}
	laptop.carctl("join", second.address+listen)
	second.awaitNodes("laptop")
	first.awaitNodes()
}

func TestAHotspotThatBlocksMulticast(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	n.blockMulticast()
	car, laptop := n.host("pi").parkCar(), n.host("laptop")
	blind := laptop.carctl("join")
	blind.awaitLine("multicast")
	blind.awaitLine("HOST:PORT")
	t.Log("said after", time.Since(blind.started))
	blind.kill()

	laptop.carctl("join", car.address+listen)
	car.awaitNodes("laptop")
}

func TestALaptopWithAVPNAndContainers(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	pi, laptop := n.host("pi"), n.host("laptop")
	// The car's first address is on a network that the laptop also has, and leads nowhere.
	pi.ip("address del "+pi.address+"/24 dev eth0", "address add 172.17.0.5/16 dev eth0")
	pi.comeOnline()
	laptop.addDeadEnd("docker0", "172.17.0.1/16")
	laptop.addDeadEnd("vpn0", "10.8.0.2/24")
	laptop.ip("route replace default via 10.8.0.1")
	car := pi.parkCar()
	laptop.carctl("join").awaitLine("Joined")
	car.awaitNodes("laptop")
}

func TestAPeerThatOnlyAnswersMDNSIsNotJoined(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	n.filter("firewall", "tcp sport 8080 drop")
	car := n.host("pi").parkCar()
	join := n.host("laptop").carctl("join")
	join.awaitLine(car.address)
	if strings.Contains(join.text(), "Joined") || len(car.sight().cluster.Nodes) > 1 {
		t.Errorf("with no round trip, the nodes are %v", car.sight().cluster.Nodes)
	}
}

func TestIncompatibleVersionsAreRefusedByName(t *testing.T) {
	onlyLong(t)
	release := func(version string) string {
		path := filepath.Join(t.TempDir(), "carctl")
		if output, err := exec.Command("go", "build", "-o", path, "-ldflags", "-s -X main.version="+version, "../../cmd/carctl").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return path
	}
	older, newer := release("v1.4.0"), release("v2.0.1")
	n, env := newNetwork(t), []string{"CARCTL_TOKEN=" + secret}
	pi := n.host("pi")
	car := pi.watchCar(pi.start(env, older, "sim", "--cluster", "--listen", listen), secret, "raceline")
	join := n.host("laptop").start(env, newer, "join")
	join.awaitLine("v1.4.0", "v2.0.1")
	if code := join.exitCode(); code != 1 {
		t.Errorf("exit status %d", code)
	}
	car.awaitNodes()
}
