// Package node is what a running process shows the network: an HTTP server with
// the bridge, pairing, metrics and health, closed to anyone without its secret.
package node

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/bus/cluster"
)

// Options configure a [Node].
type Options struct {
	// Name makes the node answer to NAME.local, beside IP addresses, localhost
	// and the machine's own .local name.
	Name string
	// Hosts lists any other names that it answers to.
	Hosts []string
	// Listen is HOST:PORT. Port 0 picks a free one. A node that forms or joins a
	// cluster may leave it empty.
	Listen string
	// Secret is required. See [LoadSecret].
	Secret string
	Bridge bridge.Options
	// Routes are more HTTP patterns, which need the secret.
	Routes map[string]http.Handler
	// Page, if set, serves every other path, without the secret: static files only.
	Page http.Handler
	// Cluster, if set, lets other nodes share the bus.
	Cluster *ClusterOptions
	// PagesSeeAll lets a paired page look at every address, as the secret's holder may. See package inspect.
	PagesSeeAll bool
}

// Node is a running server.
type Node struct {
	bus      *bus.Bus
	machine  string
	access   *access
	bridge   *bridge.Bridge
	routes   *http.ServeMux
	server   *http.Server
	listener netip.AddrPort
	failed   chan error
	cluster  *cluster.Cluster
	// leave ends the announcement and the cluster.
	leave func()

	stopInspection func()
}

// Start listens, and serves in the background until [Node.Close].
func Start(b *bus.Bus, o Options) (*Node, error) {
	if o.Secret == "" {
		return nil, errors.New("node: a secret is required")
	}
	n := &Node{bus: b, machine: MachineName(), routes: http.NewServeMux(), failed: make(chan error, 1), leave: func() {}}
	n.access = newAccess(o.Secret, append([]string{"localhost", o.Name + ".local", n.machine + ".local"}, o.Hosts...))
	var err error
	if n.bridge, err = bridge.New(b, o.Bridge); err != nil {
		return nil, err
	}
	eventbus := http.StripPrefix("/eventbus", n.bridge)
	n.routes.Handle("GET /eventbus/info", eventbus)
	n.routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	n.Handle("/eventbus/", eventbus)
	n.Handle("/eventbus", http.RedirectHandler("/eventbus/", http.StatusTemporaryRedirect))
	n.Handle("POST /pair", http.HandlerFunc(n.servePair))
	n.Handle("GET /pair", http.HandlerFunc(n.serveInvitation))
	for pattern, h := range o.Routes {
		n.Handle(pattern, h)
	}
	if o.Page != nil {
		n.routes.Handle("/", o.Page)
	}

	listener, err := net.Listen("tcp", cmp.Or(o.Listen, o.Cluster.defaultListen()))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen HOST:PORT", err)
	}
	n.listener = listener.Addr().(*net.TCPAddr).AddrPort()
	n.server = newServer(n.access.checkHost(n.routes), n.access.paired)
	n.stopInspection = n.openToInspection(o)
	if o.Cluster != nil {
		n.startCluster(o)
	}
	go func() { n.failed <- n.server.Serve(listener) }()
	if err := n.awaitCluster(o.Cluster); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// MachineName returns the host name without its domain, as mDNS announces it.
func MachineName() string {
	name, _ := os.Hostname()
	name, _, _ = strings.Cut(name, ".")
	return name
}

// Handle adds a route that needs the secret.
func (n *Node) Handle(pattern string, h http.Handler) { n.routes.Handle(pattern, n.access.protect(h)) }

// Address returns the HOST:PORT at which the node can be reached now.
func (n *Node) Address() string { return Reachable(n.listener, n.machine) }

// Loopback reports whether only this machine can reach the node.
func (n *Node) Loopback() bool { return n.listener.Addr().IsLoopback() }

// Link returns the pairing link. It holds the secret, so keep it out of logs.
func (n *Node) Link() string { return PairingLink(n.Address(), n.access.secret) }

// Failed yields the error that ended the server.
func (n *Node) Failed() <-chan error { return n.failed }

// Close ends the server and every connection.
func (n *Node) Close() error {
	n.leave()
	err := n.server.Close()
	n.bridge.Close()
	n.stopInspection()
	return err
}

// BridgeURL returns what the official Vert.x client connects to. It holds the secret too.
func (n *Node) BridgeURL() string {
	return "http://" + n.Address() + "/eventbus?token=" + url.QueryEscape(n.access.secret)
}
