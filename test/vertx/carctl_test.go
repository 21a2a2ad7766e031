//go:build system

package vertx

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/runtime"
)

// startCarctl serves what server/Server.java does.
func startCarctl(t *testing.T) server {
	rt := runtime.New(runtime.Options{})
	t.Cleanup(func() { must(t, rt.Close()) })
	_, err := rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(services)))
	must(t, err)
	shared := bridge.Permit{Regex: `both\..*`}
	br, err := bridge.New(rt.Bus(), bridge.Options{
		Inbound:      []bridge.Permit{shared, {Address: "matched", Match: map[string]any{"key": "right"}}, {Address: "inbound"}},
		Outbound:     []bridge.Permit{shared, {Address: "outbound"}},
		ReplyTimeout: 5 * time.Second,
		Authorize: func(_ bus.Origin, address string) error {
			if address == "both.forbidden" {
				return errors.New("forbidden")
			}
			return nil
		},
	})
	must(t, err)
	t.Cleanup(br.Close)
	web := httptest.NewServer(http.StripPrefix("/eventbus", br))
	t.Cleanup(web.Close)
	tcp, err := br.ListenTCP("127.0.0.1:0", "")
	must(t, err)
	return server{web.Listener.Addr().String(), tcp.String()}
}

func services(c *runtime.Context) error {
	type message = bus.Message[json.RawMessage]
	at := bus.At[json.RawMessage]
	for _, address := range []string{"both.echo", "matched", "inbound"} {
		at(address).Subscribe(c, func(m message) { m.Reply(m.Body, m.Headers()) })
	}
	at("both.fail").Subscribe(c, func(m message) { m.Fail(42, "out of tyres") })
	at("both.silent").Subscribe(c, func(message) {})
	at("both.announce").Subscribe(c, func(m message) {
		_ = at("outbound").Publish(c, m.Body, bus.Headers{"twice": {"1", "2"}}) // a loss shows in the answers
	})
	at("both.converse").Subscribe(c, func(m message) {
		bus.ReplyAndRequest(c, m, "and then?", func(next message, err error) {
			if err == nil {
				next.Reply(next.Body)
			}
		})
	})
	at("both.relay").Subscribe(c, func(m message) {
		bus.Request(c, at("outbound"), m.Body, func(reply message, err error) {
			if failure, ok := errors.AsType[*bus.Failure](err); ok {
				m.Fail(failure.Code, "relayed")
			} else if err != nil {
				m.Fail(-1, "relayed")
			} else {
				m.Reply(reply.Body)
			}
		})
	})
	return nil
}
