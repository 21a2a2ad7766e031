// Combine calls two services at once, and hands both answers to a third.
//
//	go run ./examples/combine
//	curl localhost:8080/quote/tyre
package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/examples/internal/web"
	"github.com/carctl/carctl/node/launch"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

type offer struct {
	Part         string
	Cents, Stock int
}

var (
	prices = bus.NewTopic[string]("prices")
	stocks = bus.NewTopic[string]("stocks")
	quotes = bus.NewTopic[offer]("quotes")
)

var app = launch.App{Verticles: []launch.Verticle{
	{Spec: runtime.Spec{Name: "prices"}, New: runtime.Use(table(prices, map[string]int{"tyre": 450, "servo": 1200}))},
	{Spec: runtime.Spec{Name: "stocks"}, New: runtime.Use(table(stocks, map[string]int{"tyre": 16, "servo": 3}))},
	{Spec: runtime.Spec{Name: "quotes"}, New: runtime.Use(runtime.Func(writeQuotes))},
	{Spec: runtime.Spec{Name: "front"}, New: runtime.Use(runtime.Func(front))},
}}

func main() { launch.Main(app) }

func quote(c *runtime.Context, part string) runtime.Future[string] {
	price, stock := runtime.Ask[int](c, prices, part), runtime.Ask[int](c, stocks, part)
	both := runtime.Zip(price, stock, func(cents, count int) (offer, error) { return offer{part, cents, count}, nil })
	return runtime.Then(both, func(o offer) runtime.Future[string] { return runtime.Ask[string](c, quotes, o) })
}

func front(c *runtime.Context) error {
	return web.Serve(c, map[string]func(*network.Request){
		"GET /quote/{part}": func(r *network.Request) { network.Answer(r, quote(c, r.PathValue("part"))) },
	})
}

// table is a service that takes 100 ms to look a part up.
func table(topic bus.Topic[string], rows map[string]int) runtime.Func {
	return func(c *runtime.Context) error {
		topic.Subscribe(c, func(m bus.Message[string]) {
			if value, known := rows[m.Body]; known {
				c.After(100*time.Millisecond, func() { m.Reply(value) })
			} else {
				m.Fail(http.StatusNotFound, "no such part")
			}
		})
		return nil
	}
}

func writeQuotes(c *runtime.Context) error {
	quotes.Subscribe(c, func(m bus.Message[offer]) {
		m.Reply(fmt.Sprintf("%s: %d in stock at %.2f\n", m.Body.Part, m.Body.Stock, float64(m.Body.Cents)/100))
	})
	return nil
}
