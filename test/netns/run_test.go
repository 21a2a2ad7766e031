//go:build system && linux

package netns

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
)

// chat runs a script that says who it hears on the bus, and who is in a cluster-wide set.
func (h *host) chat(me string, flags ...string) *process {
	script, err := filepath.Abs("testdata/chat.js")
	must(h.t, err)
	conf := filepath.Join(h.t.TempDir(), "conf.json")
	must(h.t, os.WriteFile(conf, fmt.Appendf(nil, `{"me": %q}`, me), 0o600))
	return h.carctl(append([]string{"run", script, "--conf", conf}, flags...)...)
}

func awaitOneBus(a, b *process) {
	a.t.Helper()
	a.forget()
	b.forget()
	a.awaitLine("heard b")
	b.awaitLine("heard a")
	a.awaitLine("present: a and b.")
	b.awaitLine("present: a and b.")
}

func TestRunClusterTwiceFormsOneBus(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(first, second *host) (a, b *process){
		"at once": func(first, second *host) (a, b *process) {
			return first.chat("a", "--cluster"), second.chat("b", "--cluster")
		},
		"in order": func(first, second *host) (a, b *process) {
			a = first.chat("a", "--cluster")
			a.awaitLine("heard a")
			return a, second.chat("b", "--cluster")
		},
		"in the other order": func(first, second *host) (a, b *process) {
			b = second.chat("b", "--cluster")
			b.awaitLine("heard b")
			return first.chat("a", "--cluster"), b
		},
		"on one machine": func(first, _ *host) (a, b *process) {
			return first.chat("a", "--cluster"), first.chat("b", "--cluster")
		},
		"by address, the joiner first": func(first, second *host) (a, b *process) {
			first.network.blockMulticast()
			b = second.chat("b", "--join", first.address+listen)
			b.awaitLine("heard b")
			return first.chat("a", "--listen", listen), b
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNetwork(t)
			awaitOneBus(start(n.host("first"), n.host("second")))
		})
	}
}

func TestTheHubGoesAndReturns(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	first, second := n.host("first"), n.host("second")
	hub := first.chat("a", "--cluster")
	hub.awaitLine("heard a")
	member := second.chat("b", "--cluster")
	awaitOneBus(hub, member)

	hub.signal(syscall.SIGKILL)
	member.awaitLine("hub cannot be reached")
	member.forget()
	member.awaitLine("heard b")
	first.moveTo("10.77.0.99")
	awaitOneBus(first.chat("a", "--cluster"), member)
}

func TestAfterAPartitionHealsAllAreBack(t *testing.T) {
	onlyLong(t)
	t.Parallel()
	n := newNetwork(t)
	first, second := n.host("first"), n.host("second")
	hub := first.chat("a", "--cluster")
	hub.awaitLine("heard a")
	member := second.chat("b", "--cluster")
	awaitOneBus(hub, member)

	second.cutOff()
	member.awaitLine("hub cannot be reached", "no handlers") // the link has been given up
	second.heal()
	awaitOneBus(hub, member)
}

func TestAGoProgramJoinsButCannotPublishDriveOut(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	car := n.host("pi").parkCar()
	n.host("laptop").play("usurp").awaitLine("answered:", bus.ErrExclusive.Error())
	car.drive(300 * time.Millisecond)
	if s := car.sight(); s.truth.Speed != 0 || s.powered {
		t.Errorf("the car moves at %v m/s; throttle on drive.out: %v", s.truth.Speed, s.powered)
	}
}
