package launch_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/node/launch"
	"github.com/carctl/carctl/runtime"
)

var greetings = bus.At[string]("greet")

func greeter(c *runtime.Context) error {
	var config struct{ Greeting string }
	greetings.Subscribe(c, func(m bus.Message[string]) { m.Reply(config.Greeting + ", " + m.Body) })
	return c.Config(&config)
}

var app = launch.App{Verticles: []launch.Verticle{{
	Spec: runtime.Spec{Name: "greeter", Config: map[string]string{"greeting": "Hello"}},
	New:  runtime.Use(runtime.Func(greeter)),
}}}

// A program's main is launch.Main(app). Its tests start the same app with flags of their own.
func ExampleApp_Start() {
	running, err := app.Start(launch.Flags{Instances: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer running.Close()

	me := running.Runtime.Bus().Endpoint(bus.EndpointOptions{Name: "main"})
	answer, err := bus.Call[string](context.Background(), me, greetings, "world")
	fmt.Println(answer.Body, err)
	// Output: Hello, world <nil>
}

// The bridge is an ordinary handler, so it can go in a server of your own, behind
// your own login. Here guests get a bridge whose hook refuses one address.
func Example_ownServer() {
	running, err := app.Start(launch.Flags{})
	if err != nil {
		log.Fatal(err)
	}
	defer running.Close()

	guests, err := bridge.New(running.Runtime.Bus(), bridge.Options{
		Inbound: []bridge.Permit{{Regex: ".*"}},
		Authorize: func(_ bus.Origin, address string) error {
			if strings.HasPrefix(address, "admin.") {
				return errors.New("log in first")
			}
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer guests.Close()
	mux := http.NewServeMux()
	mux.Handle("/guests/", http.StripPrefix("/guests", guests))
	server := httptest.NewServer(mux)
	defer server.Close()

	socket, _, err := websocket.DefaultDialer.Dial("ws://"+server.Listener.Addr().String()+"/guests/websocket", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer socket.Close()
	for _, address := range []string{"greet", "admin.reset"} {
		var answer struct{ Type, Body, Message string }
		_ = socket.WriteJSON(map[string]string{"type": "send", "address": address, "body": "guest", "replyAddress": "1"})
		_ = socket.ReadJSON(&answer)
		fmt.Printf("%s: %s\n", answer.Type, cmp.Or(answer.Message, answer.Body))
	}
	// Output:
	// rec: Hello, guest
	// err: log in first
}
