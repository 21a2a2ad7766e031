// Package web holds the few lines with which the examples open their port. The hello example spells them out.
package web

import (
	"net/http"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

// Serve serves routes at the config's "listen", which is 127.0.0.1:8080 by default. They run on the verticle's loop.
func Serve(c *runtime.Context, routes map[string]func(*network.Request)) error {
	config := struct{ Listen string }{"127.0.0.1:8080"}
	if err := c.Config(&config); err != nil {
		return err
	}
	mux := http.NewServeMux()
	for pattern, handle := range routes {
		mux.Handle(pattern, network.Handler(c, handle))
	}
	server, err := network.ServeHTTP(c, config.Listen, mux, network.Options{})
	if err == nil {
		c.Log().Info("serving", "url", "http://"+server.Addr().String())
	}
	return err
}
