// Echo puts a service on the bus behind HTTP.
//
//	go run ./examples/echo
//	curl -d hello localhost:8080/echo
package main

import (
	"net/http"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/examples/internal/web"
	"github.com/carctl/carctl/node/launch"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

var echoes = bus.NewTopic[string]("echo")

var app = launch.App{Verticles: []launch.Verticle{
	{Spec: runtime.Spec{Name: "echo"}, New: runtime.Use(runtime.Func(echo))},
	{Spec: runtime.Spec{Name: "front"}, New: runtime.Use(runtime.Func(front))},
}}

func main() { launch.Main(app) }

func echo(c *runtime.Context) error {
	echoes.Subscribe(c, func(m bus.Message[string]) {
		if m.Body == "" {
			m.Fail(http.StatusBadRequest, "say something")
			return
		}
		m.Reply(m.Body)
	})
	return nil
}

func front(c *runtime.Context) error {
	return web.Serve(c, map[string]func(*network.Request){
		"POST /echo": func(r *network.Request) { network.Answer(r, runtime.Ask[string](c, echoes, string(r.Body))) },
	})
}
