//go:build system && linux

package netns

import (
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// distantHost adds a machine whose packets take delay ± jitter each way. They pass through
// this process, between two TAP devices, because not every kernel has netem.
func (n *network) distantHost(name string, delay, jitter time.Duration) *host {
	h := n.newHost(name)
	near, far := n.openTAP(h.port), h.openTAP("eth0")
	var relays sync.WaitGroup
	relays.Go(func() { relay(near, far, delay, jitter) })
	relays.Go(func() { relay(far, near, delay, jitter) })
	n.t.Cleanup(func() {
		_, _ = near.Close(), far.Close()
		relays.Wait()
	})
	n.plugIn(h)
	h.comeOnline()
	return h
}

func (m *machine) openTAP(name string) (tap *os.File) {
	m.inside(func() {
		fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
		must(m.t, err)
		request, err := unix.NewIfreq(name)
		must(m.t, err)
		request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
		must(m.t, unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
		tap = os.NewFile(uintptr(fd), name)
	})
	return tap
}

// relay copies frames until from is closed. Like Wi-Fi, it keeps them in order.
func relay(from, to *os.File, delay, jitter time.Duration) {
	type frame struct {
		bytes []byte
		due   time.Time
	}
	inFlight := make(chan frame, 4096)
	go func() {
		defer close(inFlight)
		for {
			bytes := make([]byte, 2048)
			n, err := from.Read(bytes)
			if err != nil {
				return
			}
			inFlight <- frame{bytes[:n], time.Now().Add(delay - jitter + rand.N(2*jitter+1))}
		}
	}()
	for f := range inFlight {
		time.Sleep(time.Until(f.due))
		_, _ = to.Write(f.bytes) // an interface that is down loses it
	}
}
