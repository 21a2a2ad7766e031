// Fibonacci computes in workers, so that the loop which serves HTTP stays free.
//
//	go run ./examples/fibonacci
//	curl localhost:8080/fibonacci/40
package main

import (
	"net/http"
	"strconv"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/examples/internal/web"
	"github.com/carctl/carctl/node/launch"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

var jobs = bus.NewTopic[string]("fibonacci", bus.Mailbox(16)) // a worker with more waiting answers 503

var app = launch.App{Verticles: []launch.Verticle{
	{Spec: runtime.Spec{Name: "fibonacci", Worker: true, Instances: 4}, New: runtime.Use(runtime.Func(worker))},
	{Spec: runtime.Spec{Name: "front"}, New: runtime.Use(runtime.Func(front))},
}}

func main() { launch.Main(app) }

func worker(c *runtime.Context) error {
	jobs.Subscribe(c, func(m bus.Message[string]) {
		n, err := strconv.Atoi(m.Body)
		if err != nil || n < 0 || n > 45 {
			m.Fail(http.StatusBadRequest, "give a whole number from 0 to 45")
			return
		}
		m.Reply(fibonacci(n))
	})
	return nil
}

// fibonacci is slow on purpose.
func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func front(c *runtime.Context) error {
	return web.Serve(c, map[string]func(*network.Request){
		"GET /fibonacci/{n}": func(r *network.Request) { network.Answer(r, runtime.Ask[int](c, jobs, r.PathValue("n"))) },
	})
}
