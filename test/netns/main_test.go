//go:build system && linux

// Package netns runs real processes on machines made of network namespaces, and breaks the
// network between them. It needs root, and iproute2, nftables, dbus, avahi-daemon and avahi-utils.
// No packet leaves the namespaces.
package netns

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/processtest"
)

const secret = "the-secret-of-this-car"

var (
	binary string
	long   = os.Getenv("CARCTL_LONG_TESTS") == "1"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		playRole(role)
		return
	}
	if os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "these tests make network namespaces, which needs root: add -exec 'sudo -E' to go test")
		os.Exit(1)
	}
	built, remove := processtest.Carctl()
	defer remove()
	binary = built
	m.Run()
}

func onlyLong(t *testing.T) {
	if !long {
		t.Skip("set CARCTL_LONG_TESTS=1")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually outlasts the 5, 10 and 20 s for which a car shuns a laptop that a busy machine has made late.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) { // which leaves the cores to the car
		if time.Now().After(end) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}
