package node

import (
	"cmp"
	"context"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/carctl/carctl/discovery"
	"github.com/carctl/carctl/node/inspect"
)

// Locate returns the HOST:PORT of the node that announces a name and has the
// secret, or "" if there is none. A nil directory is multicast DNS.
func Locate(ctx context.Context, d Directory, name, secret string) string {
	s := &search{directory: Identity{Directory: d}.directory()}
	found, _ := s.browse(ctx, func(service discovery.Service) bool {
		return strings.EqualFold(service.Name, name) && Credential{Secret: secret}.opens(service) && len(addressesOf(service)) > 0
	})
	if len(found) == 0 {
		return ""
	}
	return addressesOf(found[0])[0]
}

// openToInspection adds the routes that show what goes on inside, and returns what ends their work.
func (n *Node) openToInspection(o Options) (stop func()) {
	server := inspect.New(n.bus, inspect.Options{
		Name:      func() string { return cmp.Or(o.Name, n.machine) },
		Bridge:    n.bridge,
		AllMaySee: o.PagesSeeAll,
		Owner: func(r *http.Request) bool {
			return subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+o.Secret)) == 1
		},
	})
	ctx, cancel := context.WithCancel(context.Background())
	n.Handle("/metrics", n.metrics(ctx))
	n.Handle(inspect.Prefix, server)
	return func() {
		cancel()
		server.Close()
	}
}
