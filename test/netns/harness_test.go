//go:build system && linux

package netns

import (
	"io"
	"net"
	"testing"
	"time"
)

// These show that the faults are real, so that the tests which survive them mean something.

// echo returns a socket on from whose datagrams come back from to.
func echo(from, to *host) (conn net.Conn) {
	var server net.PacketConn
	var err error
	to.inside(func() { server, err = net.ListenPacket("udp4", to.address+":0") })
	must(to.t, err)
	from.inside(func() { conn, err = net.Dial("udp4", server.LocalAddr().String()) })
	must(to.t, err)
	to.t.Cleanup(func() { _, _ = server.Close(), conn.Close() })
	go func() {
		packet := make([]byte, 2048)
		for n, sender, err := server.ReadFrom(packet); err == nil; n, sender, err = server.ReadFrom(packet) {
			_, _ = server.WriteTo(packet[:n], sender)
		}
	}()
	eventually(to.t, "an echo comes", func() bool { return bounces(conn, time.Second) })
	return conn
}

func bounces(conn net.Conn, patience time.Duration) bool {
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _ = conn.Write([]byte("?"))
	_, err := conn.Read(make([]byte, 1))
	return err == nil
}

func TestTheRelayDelays(t *testing.T) {
	onlyLong(t)
	t.Parallel()
	n := newNetwork(t)
	conn := echo(n.host("near"), n.distantHost("far", 50*time.Millisecond, 30*time.Millisecond))
	const trips = 10
	start := time.Now()
	for range trips {
		if !bounces(conn, 10*time.Second) {
			t.Fatal("a packet was lost")
		}
	}
	if mean := time.Since(start) / trips; mean < 60*time.Millisecond {
		t.Errorf("a round trip takes %v, want about 100 ms", mean)
	}
}

func TestTheSwitchLosesPackets(t *testing.T) {
	onlyLong(t)
	t.Parallel()
	n := newNetwork(t)
	laptop := n.host("laptop")
	conn := echo(n.host("pi"), laptop)
	laptop.lose(10)
	lost := 0
	for range 200 {
		if !bounces(conn, 20*time.Millisecond) {
			lost++
		}
	}
	if lost < 10 || lost > 120 {
		t.Errorf("%d of 200 round trips failed, want about 38", lost)
	}
}

func TestTheRateIsLimited(t *testing.T) {
	onlyLong(t)
	t.Parallel()
	n := newNetwork(t)
	pi, laptop := n.host("pi"), n.host("laptop")
	laptop.limitRate("5mbit")
	var listener net.Listener
	var sender net.Conn
	var err error
	laptop.inside(func() { listener, err = net.Listen("tcp4", laptop.address+":0") })
	must(t, err)
	defer listener.Close()
	pi.inside(func() { sender, err = net.Dial("tcp4", listener.Addr().String()) })
	must(t, err)
	start := time.Now()
	go func() { _, _ = sender.Write(make([]byte, 5_000_000/8)); _ = sender.Close() }()
	receiver, err := listener.Accept()
	must(t, err)
	defer receiver.Close()
	_, err = io.Copy(io.Discard, receiver)
	must(t, err)
	if took := time.Since(start); took < 900*time.Millisecond {
		t.Errorf("5 Mbit took %v", took)
	}
}
