//go:build system && linux

package netns

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// machine is a network namespace with a host name. Only open files and processes hold it,
// so it clashes with no other, and goes with the test even if that is killed.
type machine struct {
	t          testing.TB
	name       string
	namespaces namespaces
}

type namespaces struct{ net, uts *os.File }

func namespacesOfThread(t testing.TB) namespaces {
	net, err := os.Open("/proc/thread-self/ns/net")
	must(t, err)
	uts, err := os.Open("/proc/thread-self/ns/uts")
	must(t, err)
	return namespaces{net, uts}
}

func (n namespaces) enter() {
	for _, file := range []*os.File{n.net, n.uts} {
		if err := unix.Setns(int(file.Fd()), 0); err != nil {
			panic(err) // going on would use the wrong network
		}
	}
}

func (n namespaces) close() { _, _ = n.net.Close(), n.uts.Close() }

// awayFromHome runs f on one thread, and then puts that thread back in its own namespaces.
func awayFromHome(t testing.TB, f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home := namespacesOfThread(t)
	defer home.close()
	defer home.enter()
	f()
}

func newMachine(t testing.TB, name string) *machine {
	m := &machine{t: t, name: name}
	awayFromHome(t, func() {
		must(t, unix.Unshare(unix.CLONE_NEWNET|unix.CLONE_NEWUTS))
		must(t, unix.Sethostname([]byte(name)))
		m.namespaces = namespacesOfThread(t)
	})
	t.Cleanup(m.namespaces.close)
	m.ip("link set lo up")
	return m
}

// inside runs f, whose sockets and processes belong to the machine. Its goroutines' do not.
func (m *machine) inside(f func()) {
	awayFromHome(m.t, func() {
		m.namespaces.enter()
		f()
	})
}

// path names the machine to `ip`.
func (m *machine) path() string {
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), m.namespaces.net.Fd())
}

func (m *machine) feed(input, program string, args ...string) {
	m.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Stdin = strings.NewReader(input + "\n")
	m.inside(func() {
		if output, err := cmd.CombinedOutput(); err != nil {
			m.t.Fatalf("%s on %s: %v\n%s\n%s", program, m.name, err, input, output)
		}
	})
}

func (m *machine) ip(commands ...string) {
	m.t.Helper()
	m.feed(strings.Join(commands, "\n"), "ip", "-batch", "-")
}
