package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// httpWork asks for "hello" on 64 connections, one request at a time on each.
func httpWork(r *run) {
	var entrants []entrant
	for _, start := range r.withVertx(r.goProgram(carctl, "carctl"), r.goProgram(bareHTTP, "bare")) {
		server := start("http")
		address := server.address()
		entrants = append(entrants, entrant{server.name, func(length time.Duration) []float64 { return loadHTTP(address, length) }})
	}
	r.add(row{work: "HTTP hello", unit: thousands, ratios: map[string]float64{bareHTTP: 0.8}}, r.interleave(r.warmed(entrants)))
}

func loadHTTP(address string, length time.Duration) []float64 {
	const connections = 64
	var clients errgroup.Group
	var answered atomic.Int64
	start := time.Now()
	for range connections {
		clients.Go(func() error {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			defer conn.Close()
			err = conn.SetDeadline(start.Add(length + patience))
			for in := bufio.NewReader(conn); err == nil && time.Since(start) < length; answered.Add(1) {
				err = getHello(conn, in)
			}
			return err
		})
	}
	must(clients.Wait())
	return perSecond(int(answered.Load()), start)
}

var helloRequest, helloEnding = []byte("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"), []byte("\r\n\r\nhello")

// getHello does as little as it can, so that the time is the server's. So short an answer comes in one piece.
func getHello(conn net.Conn, in *bufio.Reader) error {
	if _, err := conn.Write(helloRequest); err != nil {
		return err
	}
	if _, err := in.Peek(1); err != nil {
		return err
	}
	answer, _ := in.Peek(in.Buffered())
	if !bytes.HasSuffix(answer, helloEnding) {
		return fmt.Errorf("the answer was %q", answer)
	}
	_, err := in.Discard(len(answer))
	return err
}
