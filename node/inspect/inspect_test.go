package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/inspect"
)

const secret = "the secret"

type login struct{ Password string }

func (login) Confidential() {}

var (
	logins = bus.NewTopic[login]("own.login")
	_      = bus.NewTopic[int]("own.unused")
)

// machine is a node, and its owner's client.
type machine struct {
	inspect.Client
	t   *testing.T
	ctx context.Context
	bus *bus.Bus
}

func start(t *testing.T, o node.Options) *machine {
	b := bus.New(bus.Options{})
	o.Listen, o.Secret = "127.0.0.1:0", secret
	if o.Cluster != nil {
		o.Cluster.Log = slog.New(slog.DiscardHandler)
	}
	n, err := node.Start(b, o)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(func() { cancel(); _ = n.Close(); b.Close() })
	return &machine{inspect.Client{Address: n.Address(), Token: secret}, t, ctx, b}
}

func (m *machine) endpoint(name string) *bus.Endpoint {
	return m.bus.Endpoint(bus.EndpointOptions{Name: name, Placement: bus.OwnLoop})
}

func (m *machine) echo(address string) {
	bus.At[any](address).Subscribe(m.endpoint("echo"), func(got bus.Message[any]) { got.Reply(got.Body) })
}

func (m *machine) as(token string) inspect.Client {
	return inspect.Client{Address: m.Address, Token: token}
}

func (m *machine) get(path string) string {
	m.t.Helper()
	request, _ := http.NewRequestWithContext(m.ctx, http.MethodGet, "http://"+m.Address+path, nil)
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		m.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func (m *machine) watch(patterns ...string) *inspect.Watcher {
	m.t.Helper()
	w, err := m.Watch(m.ctx, patterns...)
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = w.Close() })
	return w
}

func request(address string) inspect.Message {
	return inspect.Message{Verb: inspect.Request, Address: address, Body: json.RawMessage(`1`)}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestWatchingTakesNothingFromConsumers(t *testing.T) {
	m := start(t, node.Options{})
	m.echo("a/b[1]")
	w := m.watch("a*[1]", "quiet")
	asked := request("a/b[1]")
	asked.Headers = bus.Headers{"x": {"y"}}
	if outcome, err := m.Deliver(m.ctx, asked); string(outcome.Reply) != "1" {
		t.Errorf("got %s and %v", outcome.Reply, err)
	}
	if s, err := w.Next(); s.String() != "a/b[1]\tcarctl bus\t1" || !slices.Equal(s.Headers["x"], []string{"y"}) {
		t.Errorf("saw %#v and %v", s, err)
	}
	_, err := m.Deliver(m.ctx, request("quiet"))
	wantError(t, err, "no handlers")
}

func TestAWatcherThatDoesNotReadHoldsUpNobody(t *testing.T) {
	m := start(t, node.Options{})
	w, from, flood := m.watch("flood"), m.endpoint("sender"), bus.At[string]("flood")
	body := strings.Repeat("x", 2000)
	for range 100_000 {
		_ = flood.Publish(from, body)
	}
	for {
		if s, err := w.Next(); err != nil {
			t.Fatal("no loss was reported:", err)
		} else if s.Missed > 0 {
			return
		}
	}
}

func TestWhoMaySendWhere(t *testing.T) {
	m := start(t, node.Options{Bridge: bridge.Options{
		Inbound: []bridge.Permit{{Address: "own.open"}, {Address: "own.guarded"}, {Regex: `bus\..*`}},
		Authorize: func(_ bus.Origin, address string) error {
			return map[string]error{"own.guarded": errors.New("not the driver")}[address]
		},
	}})
	for address, want := range map[string]struct{ owner, page string }{
		"own.open":      {"", ""},
		"own.guarded":   {"not the driver", "not the driver"},
		"own.inner":     {"belong to the program", "belong to the program"},
		"bus.private.x": {"belong to the program", "belong to the program"},
		"script":        {"", "needs the node's secret"},
	} {
		m.echo(address)
		for token, want := range map[string]string{secret: want.owner, node.BrowserToken(secret): want.page, "wrong": inspect.ErrUnpaired.Error()} {
			if _, err := m.as(token).Deliver(m.ctx, request(address)); want != "" {
				wantError(t, err, want)
			} else if err != nil {
				t.Errorf("%s: %v", address, err)
			}
		}
	}
}

func TestWhoMayLook(t *testing.T) {
	for _, pagesSeeAll := range []bool{false, true} {
		m := start(t, node.Options{PagesSeeAll: pagesSeeAll})
		for token, may := range map[string]bool{secret: true, node.BrowserToken(secret): pagesSeeAll, "wrong": false} {
			_, listErr := m.as(token).Addresses(m.ctx)
			_, traceErr := m.as(token).TraceNext(m.ctx, "a", time.Millisecond)
			w, watchErr := m.as(token).Watch(m.ctx, "a")
			if watchErr == nil {
				_ = w.Close()
			}
			if (listErr == nil) != may || (watchErr == nil) != may || strings.Contains(fmt.Sprint(traceErr), "no request") != may {
				t.Errorf("%q got %v, %v and %v", token, listErr, watchErr, traceErr)
			}
		}
	}
}

func TestPasswordsAreNeverShown(t *testing.T) {
	m := start(t, node.Options{})
	for _, address := range []string{"own.login", "bus.private.spans"} {
		_, err := m.Watch(m.ctx, address)
		wantError(t, err, "never shown")
	}
	w, from := m.watch("*"), m.endpoint("page")
	m.get("/inspect/traffic")
	_ = logins.Publish(from, login{"hunter22"})
	_ = bus.At[int]("own.unused").Publish(from, 1)
	if s, err := w.Next(); s.Address != "own.unused" {
		t.Errorf("saw %v and %v", s, err)
	}
	if report := m.get("/inspect/traffic?address=own.login"); strings.Contains(report, "hunter22") || !strings.Contains(report, `"hidden":true`) {
		t.Error(report)
	}
}

func TestTrafficCountsOnlyOnceSomebodyLooks(t *testing.T) {
	m := start(t, node.Options{})
	m.echo("news")
	from, news := m.endpoint("reporter"), bus.At[string]("news")
	_ = news.Publish(from, "unseen")
	m.get("/inspect/traffic")
	_ = news.Publish(from, "first")
	_ = news.Send(from, strings.Repeat("é", 10_000))
	var report inspect.Traffic
	if err := json.Unmarshal([]byte(m.get("/inspect/traffic?address=news")), &report); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(report.Flows, []inspect.Flow{{From: "reporter", Address: "news", Count: 2}}) || report.Addresses[0].Consumers[0] != "echo" ||
		len(report.Sample) > 5000 || !strings.HasSuffix(report.Sample, "é…") {
		t.Errorf("got %+v", report)
	}
}

func TestBadMessagesAreRefused(t *testing.T) {
	m := start(t, node.Options{})
	for want, message := range map[string]inspect.Message{
		"the verb":    {Address: "a"},
		"an address":  request(strings.Repeat("a", 201)),
		"the timeout": {Verb: inspect.Request, Address: "a", Timeout: time.Hour},
		"2 MiB":       {Verb: inspect.Send, Address: "a", Body: json.RawMessage(`"` + strings.Repeat("x", inspect.MaxMessageBytes) + `"`)},
	} {
		_, err := m.Deliver(m.ctx, message)
		wantError(t, err, want)
	}
}

func TestMetrics(t *testing.T) {
	m := start(t, node.Options{})
	slow, entered, release := bus.At[int]("slow"), make(chan struct{}, 3), make(chan struct{})
	slow.Subscribe(m.endpoint("sleeper"), func(bus.Message[int]) { entered <- struct{}{}; <-release }, bus.Mailbox(2))
	from := m.endpoint("sender")
	_ = slow.Send(from, 0)
	<-entered
	for i := range 5 {
		_ = slow.Send(from, i)
	}
	shows := func(line string) {
		t.Helper()
		bridgetest.Eventually(t, line, func() bool { return strings.Contains(m.get("/metrics"), line) })
	}
	shows(`carctl_bus_mailbox_depth{address="slow"} 2`)
	shows(`carctl_bus_dropped_total{address="slow"} 3`)
	close(release)
	shows(`carctl_bus_handler_seconds_count{address="slow"} `)
	shows(`carctl_loop_lag_seconds_count{loop="sleeper"} `)
	bridgetest.Eventually(t, "handler time counts", func() bool {
		return !strings.Contains(m.get("/metrics"), `carctl_bus_handler_seconds_sum{address="slow"} 0`+"\n")
	})

	for i := range 1000 {
		bus.At[int](fmt.Sprint("many.", i)).Subscribe(from, func(bus.Message[int]) {})
	}
	if text := m.get("/metrics"); strings.Count(text, "carctl_bus_consumers{") != 301 || !strings.Contains(text, `{address="(other)"}`) {
		t.Errorf("%d addresses have labels", strings.Count(text, "carctl_bus_consumers{"))
	}
}
