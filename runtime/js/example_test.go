package js_test

import (
	"context"
	"fmt"
	"log"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/js"
)

// greeter.js is:
//
//	const { bus, config } = require("carctl");
//	bus.consumer("greet", (message) => message.reply(`${config.greeting}, ${message.body}`));
func Example() {
	rt := runtime.New(runtime.Options{})
	spec := runtime.Spec{Name: "greeter", OwnLoop: true, Config: map[string]string{"greeting": "Hello"}}
	if _, err := rt.Deploy(spec, js.New(js.Options{Path: "testdata/greeter.js"})); err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	me := rt.Bus().Endpoint(bus.EndpointOptions{Name: "main"})
	reply, err := bus.Call[string](context.Background(), me, bus.At[string]("greet"), "Ada")
	fmt.Println(reply.Body, err)
	// Output: Hello, Ada <nil>
}
