package main

import (
	"io"
	"net"
	"net/http"
	goruntime "runtime"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

func serveBare(string) (string, trials) {
	listener := got(net.Listen("tcp", anyPort))
	go func() {
		must(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			_, _ = io.WriteString(w, "hello") // the client checks it
		})))
	}()
	return listener.Addr().String(), nil
}

func serveVerticles(string) (string, trials) {
	instances := goruntime.GOMAXPROCS(0)
	addresses := make(chan net.Addr, instances)
	deploy(runtime.New(runtime.Options{}), instances, func(c *runtime.Context) {
		hello := network.Handler(c, func(r *network.Request) { r.Text(http.StatusOK, "hello") })
		addresses <- got(network.ServeHTTP(c, anyPort, hello, network.Options{})).Addr()
	})
	return (<-addresses).String(), nil
}

type note struct {
	N   int    `json:"n"`
	Pad string `json:"pad"`
}

var (
	// notesIn counts its messages, and answers a request with the count.
	notesIn = bus.NewTopic[note]("bench.in")
	// bursts asks for N messages with this Pad on notesOut.
	bursts   = bus.NewTopic[note]("bench.burst")
	notesOut = bus.NewTopic[note]("bench.out")
)

func serveBridge(string) (string, trials) {
	rt := runtime.New(runtime.Options{})
	deploy(rt, 1, func(c *runtime.Context) {
		count := 0
		notesIn.Subscribe(c, func(m bus.Message[note]) {
			if count++; m.WantsReply() {
				m.Reply(count)
			}
		})
		bursts.Subscribe(c, func(m bus.Message[note]) {
			for next := m.Body; next.N > 0; next.N-- {
				must(notesOut.Publish(c, next))
			}
		})
	})
	permitted := []bridge.Permit{{Regex: `bench\..*`}}
	return startNode(rt, node.Options{Bridge: bridge.Options{Inbound: permitted, Outbound: permitted}}).Address(), nil
}

func startNode(rt *runtime.Runtime, o node.Options) *node.Node {
	o.Listen, o.Secret = anyPort, got(node.LoadSecret())
	return got(node.Start(rt.Bus(), o))
}
