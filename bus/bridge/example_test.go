package bridge_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
)

// A message from a client must pass a permit, and then the hook.
func Example() {
	b := bus.New(bus.Options{})
	defer b.Close()
	bus.At[string]("shop.greet").Subscribe(b.Endpoint(bus.EndpointOptions{}), func(m bus.Message[string]) {
		m.Reply("Hello, " + m.Body)
	})

	br, err := bridge.New(b, bridge.Options{
		Inbound: []bridge.Permit{{Regex: `shop\..*`}},
		Authorize: func(_ bus.Origin, address string) error {
			if address == "shop.order" {
				return errors.New("the shop is closed")
			}
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer br.Close()
	server := httptest.NewServer(http.StripPrefix("/eventbus", br))
	defer server.Close()

	client, _, err := websocket.DefaultDialer.Dial("ws://"+server.Listener.Addr().String()+"/eventbus/websocket", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	for _, address := range []string{"shop.greet", "shop.order", "till.open"} {
		var answer struct{ Type, Body string }
		_ = client.WriteJSON(map[string]string{"type": "send", "address": address, "body": "Ada", "replyAddress": "1"})
		_ = client.ReadJSON(&answer)
		fmt.Println(answer.Type, answer.Body)
	}
	// Output:
	// rec Hello, Ada
	// err rejected
	// err access_denied
}
