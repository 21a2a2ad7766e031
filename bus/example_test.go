package bus_test

import (
	"context"
	"fmt"

	"github.com/carctl/carctl/bus"
)

var greet = bus.NewTopic[string]("greet")

func Example() {
	b := bus.New(bus.Options{})
	defer b.Close()

	server := b.Endpoint(bus.EndpointOptions{Name: "server"})
	greet.Subscribe(server, func(m bus.Message[string]) {
		m.Reply("hello, " + m.Body + ", says the server to " + m.Origin().Name)
	})

	client := b.Endpoint(bus.EndpointOptions{Name: "main"})
	reply, err := bus.Call[string](context.Background(), client, greet, "world")
	fmt.Println(reply.Body, err)
	// Output: hello, world, says the server to main <nil>
}
