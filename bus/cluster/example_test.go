package cluster_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/cluster"
)

// Two buses become one. They would usually be in different processes.
func Example() {
	ctx, greetings := context.Background(), bus.At[string]("greetings")

	garage := bus.New(bus.Options{})
	defer garage.Close()
	greetings.Subscribe(garage.Endpoint(bus.EndpointOptions{}), func(m bus.Message[string]) {
		m.Reply(m.Body + ", " + m.Origin().Name)
	})
	hub := cluster.Host(garage, cluster.Options{Name: "garage", Secrets: []string{secret}})
	defer hub.Close()
	server := httptest.NewServer(hub) // any server will do that gives it cluster.Path
	defer server.Close()

	desk := bus.New(bus.Options{})
	defer desk.Close()
	joined, err := cluster.Join(ctx, desk, cluster.Options{Name: "desk"}, cluster.At(server.Listener.Addr().String(), secret))
	if err != nil {
		log.Print(err)
		return
	}
	defer joined.Close()

	reply, err := bus.Call[string](ctx, desk.Endpoint(bus.EndpointOptions{}), greetings, "hello")
	fmt.Println(reply.Body, err)
	// Output: hello, desk <nil>
}
