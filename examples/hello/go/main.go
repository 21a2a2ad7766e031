// Hello answers HTTP from a verticle.
//
//	go run ./examples/hello/go --instances 2
//	curl localhost:8080/Ada
package main

import (
	"cmp"
	"net/http"

	"github.com/carctl/carctl/node/launch"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

var app = launch.App{Verticles: []launch.Verticle{
	{Spec: runtime.Spec{Name: "hello"}, New: runtime.Use(runtime.Func(hello))},
}}

func main() { launch.Main(app) }

func hello(c *runtime.Context) error {
	config := struct{ Listen string }{"127.0.0.1:8080"}
	if err := c.Config(&config); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{name...}", network.Handler(c, func(r *network.Request) {
		r.Text(http.StatusOK, "Hello, "+cmp.Or(r.PathValue("name"), "world")+"!\n")
	}))
	server, err := network.ServeHTTP(c, config.Listen, mux, network.Options{})
	if err != nil {
		return err
	}
	c.Log().Info("listening", "url", "http://"+server.Addr().String())
	return nil
}
