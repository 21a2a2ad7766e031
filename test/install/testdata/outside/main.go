// Outside uses the bus and the runtime from a module of its own.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

var greet = bus.NewTopic[string]("greet")

func greeter(c *runtime.Context) error {
	greet.Subscribe(c, func(m bus.Message[string]) { m.Reply("Hello, " + m.Body) })
	return nil
}

func main() {
	rt := runtime.New(runtime.Options{})
	defer rt.Close()
	if _, err := rt.Deploy(runtime.Spec{Name: "greeter"}, runtime.Use(runtime.Func(greeter))); err != nil {
		log.Fatal(err)
	}
	answer, err := bus.Call[string](context.Background(), rt.Bus().Endpoint(bus.EndpointOptions{Name: "main"}), greet, "Ada")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Body)
}
