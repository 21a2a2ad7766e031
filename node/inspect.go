package node

import (
	"cmp"
	"context"
	"crypto/subtle"
	"net/http"

	"github.com/carctl/carctl/node/inspect"
)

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
