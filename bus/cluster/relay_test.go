package cluster_test

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// relay is a link to a hub that a test can watch, slow down and freeze.
type relay struct {
	address string
	frozen  atomic.Bool
	rate    atomic.Int64 // bytes a second each way, or 0 for no limit

	mu   sync.Mutex
	seen bytes.Buffer
}

func newRelay(t testing.TB, hub string) *relay {
	l := listen(t)
	r := &relay{address: l.Addr().String()}
	t.Cleanup(func() { r.frozen.Store(false) })
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			far, err := net.Dial("tcp", hub)
			if err != nil {
				_ = near.Close()
				continue
			}
			go r.carry(near, far)
			go r.carry(far, near)
		}
	}()
	return r
}

// carry holds back even the end of a connection while frozen, as a partition does.
func (r *relay) carry(from, to net.Conn) {
	defer to.Close()
	buffer := make([]byte, 8<<10)
	for {
		n, err := from.Read(buffer)
		for r.frozen.Load() {
			time.Sleep(time.Millisecond)
		}
		if rate := r.rate.Load(); rate > 0 {
			time.Sleep(time.Duration(n) * time.Second / time.Duration(rate))
		}
		r.mu.Lock()
		r.seen.Write(buffer[:n])
		r.mu.Unlock()
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
	}
}

// traffic is all that has passed, in both directions.
func (r *relay) traffic() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return bytes.Clone(r.seen.Bytes())
}

// relayed returns a hub, and a guest that has joined it through a relay.
func relayed(t testing.TB) (hub, guest *node, link *relay) {
	hub = host(t, options("hub"))
	link = newRelay(t, hub.address)
	guest = join(t, link.address, options("guest"))
	hub.awaitMembers(t, 1)
	t.Cleanup(func() { link.frozen.Store(false) }) // before the nodes say farewell
	return hub, guest, link
}
