package bridge_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/internal/bridgetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type state struct {
	N   int    `json:"n"`
	Pad string `json:"pad,omitempty"`
}

var (
	states = bus.NewTopic[state]("demo.state", bus.KeepLatest(1))
	demo   = []bridge.Permit{{Regex: `demo\..*`}}
	open   = bridge.Options{Inbound: demo, Outbound: demo}
)

type rig struct {
	t      testing.TB
	bus    *bus.Bus
	bridge *bridge.Bridge
	local  *bus.Endpoint
	url    string
}

func newRig(t testing.TB, o bridge.Options) *rig {
	b := bus.New(bus.Options{})
	br, err := bridge.New(b, o)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(br)
	t.Cleanup(func() { br.Close(); server.Close(); b.Close() })
	return &rig{t, b, br, b.Endpoint(bus.EndpointOptions{}), "ws" + strings.TrimPrefix(server.URL, "http")}
}

func (r *rig) dial() *bridgetest.Client { return bridgetest.Dial(r.t, r.url+"/websocket") }

func expectRefusal(t *testing.T, e bridgetest.Envelope, code string) {
	t.Helper()
	if e.Type != "err" || string(e.Body) != `"`+code+`"` || e.Message == "" {
		t.Errorf("want %s, got %s %s: %s", code, e.Type, e.Body, e.Message)
	}
}

func TestClosedByDefault(t *testing.T) {
	c := newRig(t, bridge.Options{}).dial()
	for _, kind := range []string{"register", "unregister", "publish", "send"} {
		c.Do(kind, "demo.a", "1")
		expectRefusal(t, c.Next(), "access_denied")
	}
	expectRefusal(t, c.Request("demo.a", "1"), "access_denied")
}

func TestInboundPermits(t *testing.T) {
	c := newRig(t, bridge.Options{
		Inbound: []bridge.Permit{
			{Address: "exact", Regex: ".*"},
			{Regex: "a|b.c"},
			{Address: "db", Match: map[string]any{"action": "find", "page": map[string]any{"size": 10}}},
			{Address: "vetoed"},
		},
		Authorize: func(_ bus.Origin, address string) error {
			return map[string]error{"vetoed": errors.New("not you")}[address]
		},
	}).dial()
	for _, test := range []struct {
		address, body string
		permitted     bool
	}{
		{"exact", "1", true}, {"exactly", "1", false},
		{"a", "1", true}, {"b.c", "1", true}, {"ax", "1", false}, {"xb.c", "1", false}, {"a\n", "1", false},
		{"db", `{"action":"find","page":{"size":10.0,"n":2},"more":1}`, true},
		{"db", `{"action":"drop","page":{"size":10}}`, false},
		{"db", `{"action":"find","Action":"drop","page":{"size":10}}`, false},
		{"db", `{"action":"find"}`, false}, {"db", `null`, false}, {"db", ``, false}, {"db", `"find"`, false},
	} {
		if e := c.Request(test.address, test.body); (e.FailureType == "NO_HANDLERS") != test.permitted {
			t.Errorf("%q %s: got %s", test.address, test.body, e.Message)
		}
	}
	if e := c.Request("vetoed", "1"); e.Message != "not you" {
		t.Errorf("got %+v", e)
	}
	if _, err := bridge.New(nil, bridge.Options{Inbound: []bridge.Permit{{Regex: "a)|(.*"}}}); err == nil {
		t.Error("a regex escaped its anchors")
	}
}

func TestOutboundBodyMatch(t *testing.T) {
	r := newRig(t, bridge.Options{Outbound: []bridge.Permit{{Address: "demo.state", Match: map[string]any{"n": 2}}}})
	c := r.dial()
	c.Register("demo.state")
	_ = errors.Join(states.Publish(r.local, state{N: 1}), states.Publish(r.local, state{N: 2}), states.Publish(r.local, state{N: 3}))
	if e := c.Next(); string(e.Body) != `{"n":2}` {
		t.Errorf("got %s", e.Body)
	}
}

func TestGoAndClientsCallEachOther(t *testing.T) {
	r := newRig(t, open)
	c := r.dial()
	states.Subscribe(r.local, func(m bus.Message[state]) {
		if m.Body.N < 0 {
			m.Fail(7, "negative")
		} else if m.Origin().Kind == bus.Connection {
			m.Reply(state{N: m.Body.N + 1}, m.Headers())
		}
	})
	c.Post(bridgetest.Envelope{Type: "send", Address: "demo.state", ReplyAddress: "r", Body: []byte(`{"n":1}`), Headers: map[string]any{"x-One": 7, "Many": []any{"a", true}}})
	if e := c.Next(); string(e.Body) != `{"n":2}` || fmt.Sprintf("%q", e.Headers) != `map["Many":["a" "true"] "x-One":"7"]` {
		t.Errorf("got %s %q", e.Body, e.Headers)
	}
	if e := c.Request("demo.state", `{"n":-1}`); e.FailureType != "RECIPIENT_FAILURE" || *e.FailureCode != 7 || e.Message != "negative" {
		t.Errorf("got %+v", e)
	}

	c.Register("demo.ask")
	outcome := make(chan string, 1)
	ask := func() bridgetest.Envelope {
		bus.Request(r.local, bus.At[state]("demo.ask"), state{N: 5}, func(m bus.Message[state], err error) { outcome <- fmt.Sprint(m.Body.N, " ", err) })
		return c.Next()
	}
	request := ask()
	expectRefusal(t, r.dial().Request(request.ReplyAddress, `{"n":666}`), "access_denied")
	c.Do("send", request.ReplyAddress, `{"n":6}`)
	if got := <-outcome; got != "6 <nil>" {
		t.Errorf("got %s", got)
	}
	expectRefusal(t, c.Request(request.ReplyAddress, `{"n":7}`), "access_denied")

	c.Post(bridgetest.Envelope{Type: "send", Address: ask().ReplyAddress, FailureCode: new(3), Message: "no"})
	if got := <-outcome; got != "0 no" {
		t.Errorf("got %s", got)
	}
	ask()
	_ = c.Conn.Close()
	if got := <-outcome; !strings.Contains(got, "disconnected") {
		t.Errorf("got %s", got)
	}
}

func TestEveryRequestEnds(t *testing.T) {
	o := open
	o.ReplyTimeout = 10 * time.Millisecond
	r := newRig(t, o)
	states.Subscribe(r.local, func(bus.Message[state]) {})
	if e := r.dial().Request("demo.state", "{}"); e.FailureType != "TIMEOUT" {
		t.Errorf("got %+v", e)
	}
}

func TestBadInputIsRefusedAndTheSocketSurvives(t *testing.T) {
	o := open
	o.MaxMessageBytes = 1000
	r := newRig(t, o)
	states.Tap(r.local, func(m bus.Message[state]) { t.Errorf("%+v got through", m.Body) })
	c := r.dial()
	c.Register("demo.twice")
	send := func(body string) string { return `{"type":"send","address":"demo.state","body":` + body + `}` }
	for text, code := range map[string]string{
		`{"type":"send"`:           "invalid_json",
		`[]`:                       "invalid_json",
		`{"type":7}`:               "invalid_json",
		send(`{"n":NaN}`):          "invalid_json",
		send("{\"pad\":\"\xff\"}"): "invalid_json",
		send(strings.Repeat("[", 101) + strings.Repeat("]", 101)): "invalid_json",
		send(`{"n":"1"}`): "invalid_body",
		send(`{"pad":"` + strings.Repeat("x", 5000) + `"}`): "message_too_large",
		`{}`:                                  "missing_type",
		`{"type":"send"}`:                     "missing_address",
		`{"type":"shout","address":"demo.a"}`: "invalid_type",
		`{"type":"register","address":"demo.twice"}`:                                          "address_already_registered",
		`{"type":"publish","address":"demo.` + strings.Repeat("a", 200) + `"}`:                "max_address_length_reached",
		`{"type":"send","address":"demo.a","replyAddress":"` + strings.Repeat("r", 37) + `"}`: "invalid_reply_address",
	} {
		c.Write(`{"type":"ping"}`)
		c.Write(text)
		expectRefusal(t, c.Next(), code)
	}
	brackets := `"` + strings.Repeat(`\"[`, 200) + `"`
	c.Do("publish", "demo.twice", brackets)
	if e := c.Next(); string(e.Body) != brackets {
		t.Errorf("brackets in a string: got %s", e.Body)
	}
	for i := range bridge.MaxHandlers {
		c.Do("register", fmt.Sprint("demo.", i), "")
	}
	expectRefusal(t, c.Next(), "max_handlers_reached")
}

func TestSockJSFraming(t *testing.T) {
	c := bridgetest.Dial(t, newRig(t, open).url+"/123/abc/websocket")
	read := func() string { _, text, _ := c.Conn.ReadMessage(); return string(text) }
	if got := read(); got != "o" {
		t.Fatalf("opened with %q", got)
	}
	both, _ := json.Marshal([]string{`{"type":"register","address":"demo.a"}`, `{"type":"publish","address":"demo.a","body":false}`})
	single, _ := json.Marshal(`{"type":"publish","address":"demo.a","body":false}`)
	for _, frame := range [][]byte{both, single} {
		c.Write("")
		c.Write(string(frame))
		if got := read(); got != `a["{\"type\":\"rec\",\"address\":\"demo.a\",\"body\":false}"]` {
			t.Errorf("got %s", got)
		}
	}
}

func TestASlowClientGetsTheNewestAndDelaysNobody(t *testing.T) {
	const last = 3000
	pad := strings.Repeat("x", 10_000)
	for _, topic := range []bus.Topic[state]{states, bus.At[state]("demo.undeclared")} {
		o := open
		o.MaxQueuedBytes = 100_000
		r := newRig(t, o)
		slow, quick := r.dial(), r.dial()
		slow.Register(topic.Address())
		quick.Register(topic.Address())
		numberOf := func(e bridgetest.Envelope) int {
			var s state
			_ = json.Unmarshal(e.Body, &s)
			return s.N
		}
		for n := 1; n <= last; n++ {
			if err := topic.Publish(r.local, state{n, pad}); err != nil || numberOf(quick.Next()) != n {
				t.Fatalf("the quick client missed %d: %v", n, err)
			}
		}
		received := 0
		for n := 0; n != last; received++ {
			previous := n
			if n = numberOf(slow.Next()); n <= previous {
				t.Fatalf("%d came after %d", n, previous)
			}
		}
		if dropped := int(r.bus.Dropped()); received > last/4 || received+dropped != last {
			t.Errorf("%s: received %d, dropped %d", topic.Address(), received, dropped)
		}
	}
}

func TestAClientThatNeverReadsItsErrorsIsClosed(t *testing.T) {
	r := newRig(t, bridge.Options{MaxQueuedBytes: 10_000})
	c := r.dial()
	bridgetest.Eventually(t, "it is closed", func() bool {
		for range 1000 {
			c.Write("junk")
		}
		return r.bridge.Connections() == 0
	})
}

func TestPongsAloneKeepASocketAndSilenceEndsIt(t *testing.T) {
	o := open
	o.IdleTimeout = 600 * time.Millisecond
	r := newRig(t, o)
	gone := make(chan bus.Origin, 2)
	bus.Disconnected.Subscribe(r.local, func(m bus.Message[struct{}]) { gone <- m.Origin() })
	listening, silent := r.dial(), r.dial()
	listening.Register("demo.a")
	silent.Register("demo.b")
	received := make(chan bridgetest.Envelope)
	go func() { e, _ := listening.Read(); received <- e }() // reading answers pings

	if who := <-gone; who.Name != silent.Conn.LocalAddr().String() {
		t.Errorf("%v was closed", who)
	}
	if err := bus.At[int]("demo.b").Send(r.local, 1); !errors.Is(err, bus.ErrNoHandlers) {
		t.Errorf("its registration remains: %v", err)
	}
	_ = bus.At[int]("demo.a").Send(r.local, 1)
	if e := <-received; string(e.Body) != "1" {
		t.Errorf("got %+v", e)
	}
}

func TestOtherOriginsAndExtraConnectionsAreRefused(t *testing.T) {
	r := newRig(t, bridge.Options{MaxConnections: 1})
	status := func(header http.Header) int {
		_, response, _ := websocket.DefaultDialer.Dial(r.url+"/websocket", header)
		return response.StatusCode
	}
	if got := status(http.Header{"Origin": {"http://elsewhere.example"}}); got != http.StatusForbidden {
		t.Errorf("another origin: %d", got)
	}
	bridgetest.Eventually(t, "the refused one has gone", func() bool { return r.bridge.Connections() == 0 })
	r.dial()
	if got := status(nil); got != http.StatusServiceUnavailable {
		t.Errorf("past the limit: %d", got)
	}
}
