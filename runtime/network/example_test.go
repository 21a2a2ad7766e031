package network_test

import (
	"fmt"
	"net/http"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
	"github.com/carctl/carctl/runtime/stream"
)

func Example() {
	rt := runtime.New(runtime.Options{})
	defer rt.Close()

	_, err := rt.Deploy(runtime.Spec{Name: "web"}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		visits := 0 // no lock: the handler runs on the verticle's loop
		mux := http.NewServeMux()
		mux.Handle("GET /hello/{name}", network.Handler(c, func(r *network.Request) {
			visits++
			r.Text(http.StatusOK, fmt.Sprintf("Hello, %s, visitor %d", r.PathValue("name"), visits))
		}))
		server, err := network.ServeHTTP(c, "127.0.0.1:0", mux, network.Options{})
		if err != nil {
			return err
		}

		started := c.Hold()
		client := network.NewClient(c, network.Options{})
		client.Get("http://" + server.Addr().String() + "/hello/world").OnDone(func(r network.Response, err error) {
			fmt.Println(r.Status, string(r.Body))
			started(err)
		})
		return nil
	})))
	if err != nil {
		panic(err)
	}
	// Output: 200 Hello, world, visitor 1
}

func ExampleServeTCP() {
	rt := runtime.New(runtime.Options{})
	defer rt.Close()

	var address string
	_, err := rt.Deploy(runtime.Spec{Name: "echo"}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		server, err := network.ServeTCP(c, "127.0.0.1:0", func(s *network.TCP) { stream.Pipe(c, s, s) }, network.Options{})
		if err == nil {
			address = server.Addr().String()
		}
		return err
	})))
	if err != nil {
		panic(err)
	}

	_, err = rt.Deploy(runtime.Spec{Name: "caller", Worker: true}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		s, err := network.NewClient(c, network.Options{}).TCP(address).Await()
		if err != nil {
			return err
		}
		s.Write([]byte("ping"))
		s.End()
		_, err = stream.Each(c, s, func(piece []byte) error {
			_, err := fmt.Print(string(piece))
			return err
		}).Await()
		return err
	})))
	if err != nil {
		panic(err)
	}
	// Output: ping
}

func ExampleWebSocketHandler() {
	rt := runtime.New(runtime.Options{})
	defer rt.Close()

	_, err := rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		greeter := network.WebSocketHandler(c, func(s *network.WebSocket, r *http.Request) {
			s.Write(network.Message{Data: []byte("Welcome to " + r.URL.Path)})
			s.Close()
		})
		server, err := network.ServeHTTP(c, "127.0.0.1:0", greeter, network.Options{})
		if err != nil {
			return err
		}

		started := c.Hold()
		opened := network.NewClient(c, network.Options{}).WebSocket("ws://"+server.Addr().String()+"/pits", nil)
		runtime.Then(opened, (*network.WebSocket).Read).OnDone(func(m network.Message, err error) {
			fmt.Println(string(m.Data))
			started(err)
		})
		return nil
	})))
	if err != nil {
		panic(err)
	}
	// Output: Welcome to /pits
}
