package network_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

func summary(r network.Response) string {
	return strings.TrimSpace(fmt.Sprint(r.Status, " ", string(r.Body)))
}

func TestRoutesAndAnswers(t *testing.T) {
	transports(t, func(t *testing.T, s string, server, client network.Options) {
		c, mux := verticle(t), http.NewServeMux()
		route := func(pattern string, h func(*network.Request)) { mux.Handle(pattern, network.Handler(c, h)) }
		service := bus.At[string]("service")
		service.Subscribe(c, func(m bus.Message[string]) {
			switch m.Body {
			case "text":
				m.Reply("plain")
			case "json":
				m.Reply([]int{1, 2})
			case "missing":
				m.Fail(404, "no such thing")
			case "secret":
				m.Fail(7, "the password is wrong")
			}
		})
		route("GET /ask/{what}", func(r *network.Request) { network.Answer(r, runtime.Ask[any](c, service, r.PathValue("what"))) })
		route("GET /slow", func(r *network.Request) { network.Answer(r, runtime.Ask[any](c, service, "", bus.Timeout(1))) })
		route("GET /absent", func(r *network.Request) { network.Answer(r, runtime.Ask[any](c, bus.At[int]("nobody"), 0)) })
		route("GET /panic", func(*network.Request) { panic("oops") })
		route("GET /twice", func(r *network.Request) { r.Text(201, "first"); r.Text(202, "second") })
		route("GET /blocks", func(r *network.Request) {
			_, err := runtime.Sleep(c, 0).Await()
			r.JSON(200, errors.Is(err, runtime.ErrBlocking))
		})
		route("POST /echo", func(r *network.Request) { r.Respond(network.Response{Header: r.Header, Body: r.Body}) })
		base, cl := "http"+s+"://"+serveHTTP(t, c, mux, server), network.NewClient(c, client)

		for path, want := range map[string]string{
			"/ask/text": "200 plain", "/ask/json": "200 [1,2]", "/ask/missing": "404 no such thing",
			"/ask/secret": "500 Internal Server Error", "/slow": "504 Gateway Timeout", "/absent": "503 Service Unavailable",
			"/panic": "500 Internal Server Error", "/twice": "201 first", "/blocks": "200 true",
			"/echo": "405 Method Not Allowed", "/other": "404 404 page not found",
		} {
			if got := summary(await(t, cl.Get(base+path))); got != want {
				t.Errorf("%s: got %q, want %q", path, got, want)
			}
		}
		body := strings.Repeat("large", 100_000)
		if got := await(t, cl.Post(base+"/echo", "text/csv", []byte(body))); string(got.Body) != body || got.Header.Get("Content-Type") != "text/csv" {
			t.Errorf("the echo is %d bytes of %v", len(got.Body), got.Header)
		}
	})
}

func TestInstancesShareAPortUntilUndeployed(t *testing.T) {
	rt, addresses := newRuntime(t), make(chan string, 4)
	start := func(c *runtime.Context) error {
		addresses <- serveHTTP(t, c, network.Handler(c, func(r *network.Request) { r.JSON(200, c.Instance()) }), network.Options{})
		return nil
	}
	d := deploy(t, rt, runtime.Spec{Instances: 3}, start)
	deploy(t, rt, runtime.Spec{}, start)
	address := <-addresses
	if second, third, stranger := <-addresses, <-addresses, <-addresses; second != address || third != address || stranger == address {
		t.Fatal(address, second, third, stranger)
	}
	seen := map[byte]bool{}
	for end := time.Now().Add(patience); len(seen) < 3; {
		response := rest(t, dial(t, address, "GET / HTTP/1.0\r\n\r\n"))
		if seen[response[len(response)-1]] = true; time.Now().After(end) {
			t.Fatal("only these answered:", seen)
		}
	}
	if _, err := network.ServeHTTP(verticle(t), address, nil, network.Options{}); err == nil || !strings.Contains(err.Error(), "another port") {
		t.Error("a stranger joined the port:", err)
	}
	if err := d.Undeploy(); err != nil {
		t.Fatal(err)
	}
	again, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal("the port is still taken:", err)
	}
	again.Close()
}

// held makes a request, and gives it as the server has it.
func held(t *testing.T, c *runtime.Context) (*network.Server, *network.Request, runtime.Future[network.Response]) {
	requests := make(chan *network.Request, 1)
	server, err := network.ServeHTTP(c, anyPort, network.Handler(c, func(r *network.Request) { requests <- r }), network.Options{})
	if err != nil {
		t.Fatal(err)
	}
	response := network.NewClient(verticle(t), network.Options{}).Get("http://" + server.Addr().String())
	return server, receive(t, requests), response
}

func TestCloseWaitsForAnswers(t *testing.T) {
	server, request, response := held(t, verticle(t))
	closed := server.Close()
	if _, err := runtime.Timeout(closed, 10*time.Millisecond).Await(); !errors.Is(err, runtime.ErrDeadline) {
		t.Error("it did not wait:", err)
	}
	request.Text(200, "late")
	await(t, closed)
	if got := summary(await(t, response)); got != "200 late" {
		t.Error(got)
	}
}

func TestUndeployingEndsRequests(t *testing.T) {
	c := verticle(t)
	_, _, response := held(t, c)
	if err := c.Deployment().Undeploy(); err != nil {
		t.Fatal(err)
	}
	// On a stalled machine the connection may be closed before the answer is out.
	if got, err := outcome(response); errors.Is(err, runtime.ErrDeadline) || err == nil && got.Status != 503 {
		t.Error(summary(got), err)
	}
}

func TestUndeployingAClientCancelsItsRequests(t *testing.T) {
	requests, caller := make(chan *http.Request, 1), verticle(t)
	address := serveHTTP(t, verticle(t), http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests <- r
		<-r.Context().Done()
	}), network.Options{})
	network.NewClient(caller, network.Options{Timeout: time.Hour}).Get("http://" + address)
	request := receive(t, requests)
	if err := caller.Deployment().Undeploy(); err != nil {
		t.Fatal(err)
	}
	receive(t, request.Context().Done())
}

func TestLargeBodiesAreRefused(t *testing.T) {
	c := verticle(t)
	address := serveHTTP(t, c, hello(c), network.Options{MaxBody: 4})
	for request, want := range map[string]string{
		"Content-Length: 4\r\n\r\nfour":                             "200 OK",
		"Content-Length: 9999999999\r\n\r\n":                        "larger than 4 bytes",
		"Transfer-Encoding: chunked\r\n\r\n5\r\nfive!\r\n0\r\n\r\n": "larger than 4 bytes",
	} {
		conn := dial(t, address, "POST / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n"+request)
		if got := rest(t, conn); !strings.Contains(got, want) {
			t.Errorf("%q: %s", request, got)
		}
	}
	if _, err := outcome(network.NewClient(c, network.Options{MaxBody: 4}).Get("http://" + address)); err == nil || !strings.Contains(err.Error(), "MaxBody") {
		t.Error("the client took a large body:", err)
	}
}

func TestSlowClientsAreCutOff(t *testing.T) {
	c, mux, cut := verticle(t), http.NewServeMux(), make(chan error, 100)
	mux.Handle("/silent", network.Handler(c, func(*network.Request) {}))
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		var err error
		for piece := make([]byte, 1<<20); err == nil; {
			_, err = w.Write(piece)
		}
		cut <- err
	})
	address := serveHTTP(t, c, mux, network.Options{Timeout: 50 * time.Millisecond})
	// A stalled test is a slow client too, and is cut off before its request is read: it then tries again.
	until := func(request, want string) {
		for end := time.Now().Add(patience); ; {
			head := make([]byte, 12)
			if _, _ = io.ReadFull(dial(t, address, request), head); strings.HasSuffix(string(head), want) {
				return
			}
			if time.Now().After(end) {
				t.Fatalf("%q: got %q, want %s", request, head, want)
			}
		}
	}
	if _, err := io.ReadAll(dial(t, address, "GET / HT")); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("half a header keeps its connection")
	}
	until("POST /silent HTTP/1.0\r\nContent-Length: 9\r\n\r\nhalf", "408")
	until("GET /silent HTTP/1.0\r\n\r\n", "504")
	until("GET /endless HTTP/1.0\r\n\r\n", "200")
	if err := receive(t, cut); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error(err)
	}
}

func TestStaticServesOnlyWhatIsPublic(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"secret", "www/index.html", "www/a b.css", "www/.env", "www/.git/config", "www/bare/file"} {
		path := filepath.Join(top, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(name), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("../secret", filepath.Join(top, "www/link")); err != nil {
		t.Skip(err)
	}
	c := verticle(t)
	base, cl := "http://"+serveHTTP(t, c, network.Static(filepath.Join(top, "www")), network.Options{}), network.NewClient(c, network.Options{})
	const absent = "404 404 page not found"
	for path, want := range map[string]string{
		"/": "200 www/index.html", "/a%20b.css": "200 www/a b.css", "/bare/file": "200 www/bare/file",
		"/bare/": absent, "/.env": absent, "/.git/config": absent, "/link": absent, "/%2e%2e/secret": absent,
	} {
		if got := summary(await(t, cl.Get(base+path))); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestBadSettingsNameTheCure(t *testing.T) {
	c := verticle(t)
	if _, err := network.ServeHTTP(c, "8080", nil, network.Options{}); err == nil || !strings.Contains(err.Error(), "HOST:PORT") {
		t.Error(err)
	}
	if _, err := network.ServeTCP(c, anyPort, nil, network.Options{TLS: new(tls.Config)}); err == nil || !strings.Contains(err.Error(), "LoadX509KeyPair") {
		t.Error(err)
	}
}
