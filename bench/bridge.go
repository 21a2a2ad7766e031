package main

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"
)

// vertxOneLoop always has a socket and its consumer on one thread. With more loops that is left to chance.
const vertxOneLoop = vertx + ", one loop"

// bridgeWork loads the bare WebSocket endpoint with the same clients, from this process.
func bridgeWork(r *run) {
	var names, addresses []string
	programs := r.withVertx(r.goProgram(carctl, "carctl"))
	if r.hasVertx() {
		programs = append(programs, r.vertxOnLoops(vertxOneLoop, 1))
	}
	for _, start := range programs {
		server := start("bridge")
		names, addresses = append(names, server.name), append(addresses, server.address())
	}
	for _, work := range []struct {
		name string
		unit unit
		load load
	}{
		{"Bridge, from one client", thousands, inbound{size: 100, burst: 500}},
		{"Bridge, from one client, 1 MB", singles, inbound{size: 1_000_000, burst: 1}},
		{"Bridge, to one client", thousands, outbound{clients: 1, burst: 500}},
		{"Bridge, to 1000 clients, 100 at a time", thousands, outbound{clients: 1000, burst: 100}},
		{"Bridge, to 1000 clients, singly", thousands, outbound{clients: 1000, burst: 1}},
	} {
		var entrants []entrant
		var hangUps []func()
		for i, address := range addresses {
			trial, hangUp := work.load.connect(r, address)
			entrants, hangUps = append(entrants, entrant{names[i], trial}), append(hangUps, hangUp)
		}
		r.add(row{work: work.name, unit: work.unit, ratios: map[string]float64{vertx: 2, vertxOneLoop: 2}}, r.interleave(r.warmed(entrants)))
		for _, hangUp := range hangUps {
			hangUp()
		}
	}
}

type load interface {
	connect(r *run, address string) (trial func(time.Duration) []float64, hangUp func())
}

func note(n, size int) string {
	return fmt.Sprintf(`{"n":%d,"pad":"%s"}`, n, strings.Repeat("x", size))
}

// count reads the answer to a request on bench.in: how many messages have arrived there.
func (s socket) count() int { return got(strconv.Atoi(string(got(s.next()).Body))) }

func (s socket) askCount() int {
	s.post("send", "bench.in", note(0, 0), "count")
	return s.count()
}

// inbound ends each burst with a request, whose answer lets another burst go.
type inbound struct{ size, burst int }

func (l inbound) connect(r *run, address string) (func(time.Duration) []float64, func()) {
	const mostInFlight = 4
	s := r.dialBridge(address)
	plain, request := encode("send", "bench.in", note(1, l.size), ""), encode("send", "bench.in", note(1, l.size), "count")
	return func(length time.Duration) []float64 {
		before, start := s.askCount(), time.Now()
		var sent, arrived int
		for ; time.Since(start) < length; sent += l.burst {
			if sent >= l.burst*mostInFlight {
				s.count()
			}
			for range l.burst - 1 {
				s.write(plain)
			}
			s.say(request)
		}
		for range min(sent/l.burst, mostInFlight) {
			arrived = s.count() - before
		}
		if arrived != sent {
			panic(fmt.Sprintf("%d of %d messages arrived", arrived, sent))
		}
		return perSecond(sent, start)
	}, func() { s.Close() }
}

// outbound has a verticle publish a burst of 100-byte bodies, and waits until every client has read it. It counts deliveries.
type outbound struct{ clients, burst int }

func (l outbound) connect(r *run, address string) (func(time.Duration) []float64, func()) {
	control, order := r.dialBridge(address), encode("send", "bench.burst", note(l.burst, 100), "")
	sockets, read := make([]socket, l.clients), make(chan error, l.clients)
	var reading sync.WaitGroup
	for i := range sockets {
		s := r.dialBridge(address)
		s.post("register", "bench.out", "null", "")
		s.askCount()
		sockets[i] = s
		reading.Go(func() { l.read(s, read) })
	}
	trial := func(length time.Duration) []float64 {
		for _, s := range sockets {
			s.keepAlive()
			must(s.SetReadDeadline(time.Now().Add(patience)))
		}
		control.askCount()
		delivered, start := 0, time.Now()
		for ; time.Since(start) < length; delivered += l.clients * l.burst {
			control.say(order)
			for range l.clients {
				must(<-read)
			}
		}
		return perSecond(delivered, start)
	}
	return trial, func() {
		for _, s := range append(sockets, control) {
			s.Close()
		}
		reading.Wait()
	}
}

// read reports each whole burst, and then why it can read no more.
func (l outbound) read(s socket, report chan<- error) {
	var text bytes.Buffer
	for count := 1; ; count++ {
		_, message, err := s.NextReader()
		if text.Reset(); err == nil {
			_, err = io.Copy(&text, message)
		}
		if err == nil && !bytes.Contains(text.Bytes(), []byte(`"pad"`)) {
			err = fmt.Errorf("a client got %s", &text)
		}
		if err != nil || count%l.burst == 0 {
			report <- err
		}
		if err != nil {
			return
		}
	}
}
