package main

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Bare NATS is embedded in the hub, as carctl's is. The guest reaches it over
// TLS, either through an embedded leaf node or as a plain client.

const subject = "count"

var uncompressed = server.CompressionOpts{Mode: server.CompressionOff}

// loopbackTLS suits both ends, with the standard library's certificate for tests.
func loopbackTLS() *tls.Config {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	config := s.Client().Transport.(*http.Transport).TLSClientConfig
	return &tls.Config{Certificates: s.TLS.Certificates, RootCAs: config.RootCAs, ServerName: "127.0.0.1"}
}

func embedNATS(o server.Options) (*server.Server, *nats.Conn) {
	o.Host, o.Port, o.NoSigs, o.NoLog = "127.0.0.1", server.RANDOM_PORT, true, true
	s := got(server.NewServer(&o))
	if s.Start(); !s.ReadyForConnections(patience) {
		panic("NATS did not start")
	}
	return s, got(nats.Connect("", nats.InProcessServer(s)))
}

func natsHub(o server.Options) *server.Varz {
	s, conn := embedNATS(o)
	var count tally
	got(conn.Subscribe(subject, func(m *nats.Msg) {
		if count++; m.Reply != "" {
			must(m.Respond(count.answer()))
		}
	}))
	must(conn.Flush())
	return got(s.Varz(nil))
}

func natsLeafHub(string) (string, trials) {
	leaves := server.LeafNodeOpts{Host: "127.0.0.1", Port: server.RANDOM_PORT, TLSConfig: loopbackTLS(), Compression: uncompressed}
	return net.JoinHostPort(leaves.Host, strconv.Itoa(natsHub(server.Options{LeafNode: leaves}).LeafNode.Port)), nil
}

func natsLeaf(hub string) (string, trials) {
	remote := &server.RemoteLeafOpts{URLs: []*url.URL{{Scheme: "tls", Host: hub}}, TLSConfig: loopbackTLS(), Compression: uncompressed}
	leaf, conn := embedNATS(server.Options{LeafNode: server.LeafNodeOpts{Remotes: []*server.RemoteLeafOpts{remote}}})
	for !leaf.GlobalAccount().SubscriptionInterest(subject) {
		time.Sleep(time.Millisecond)
	}
	return "ready", natsLink(conn).trials()
}

func natsClientHub(string) (string, trials) {
	state := natsHub(server.Options{TLSConfig: loopbackTLS()})
	return net.JoinHostPort(state.Host, strconv.Itoa(state.Port)), nil
}

func natsClient(hub string) (string, trials) {
	return "ready", natsLink(got(nats.Connect(hub, nats.Secure(loopbackTLS())))).trials()
}

func natsLink(conn *nats.Conn) link {
	inbox, askers := nats.NewInbox(), make(chan chan<- []byte, 64)
	got(conn.Subscribe(inbox, func(m *nats.Msg) { <-askers <- m.Data }))
	return link{
		send: func() { must(conn.Publish(subject, body)) },
		ask: func(answers chan<- []byte) {
			askers <- answers
			must(conn.PublishRequest(subject, inbox, body))
		},
		roundTrips: func(more func() bool) {
			for more() {
				got(conn.Request(subject, body, patience))
			}
		},
	}
}
