package network_test

import (
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	anyPort  = "127.0.0.1:0"
	patience = 30 * time.Second
)

func newRuntime(t testing.TB) *runtime.Runtime {
	rt := runtime.New(runtime.Options{Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func deploy(t testing.TB, rt *runtime.Runtime, spec runtime.Spec, start runtime.Func) *runtime.Deployment {
	t.Helper()
	d, err := rt.Deploy(spec, runtime.Use(start))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// verticle returns the context of a verticle in a runtime of its own.
func verticle(t testing.TB) (c *runtime.Context) {
	deploy(t, newRuntime(t), runtime.Spec{}, func(started *runtime.Context) error { c = started; return nil })
	return c
}

func serveHTTP(t testing.TB, c *runtime.Context, h http.Handler, o network.Options) (address string) {
	t.Helper()
	server, err := network.ServeHTTP(c, anyPort, h, o)
	if err != nil {
		t.Fatal(err)
	}
	return server.Addr().String()
}

func serveTCP(t testing.TB, c *runtime.Context, accept func(*network.TCP), o network.Options) (address string) {
	t.Helper()
	server, err := network.ServeTCP(c, anyPort, accept, o)
	if err != nil {
		t.Fatal(err)
	}
	return server.Addr().String()
}

func outcome[T any](f runtime.Future[T]) (T, error) { return runtime.Timeout(f, patience).Await() }

func await[T any](t testing.TB, f runtime.Future[T]) T {
	t.Helper()
	value, err := outcome(f)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

// dial connects with package net, and sends some text.
func dial(t testing.TB, address, text string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
	return conn
}

func rest(t testing.TB, conn net.Conn) string {
	t.Helper()
	data, err := io.ReadAll(conn)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// transports calls test with options for a server and its client: plain, and then with TLS.
func transports(t *testing.T, test func(t *testing.T, s string, server, client network.Options)) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	t.Run("plain", func(t *testing.T) { test(t, "", network.Options{}, network.Options{}) })
	t.Run("TLS", func(t *testing.T) {
		test(t, "s", network.Options{TLS: &tls.Config{Certificates: lender.TLS.Certificates}},
			network.Options{TLS: lender.Client().Transport.(*http.Transport).TLSClientConfig})
	})
}

func hello(c *runtime.Context) http.Handler {
	return network.Handler(c, func(r *network.Request) { r.Text(http.StatusOK, "hello") })
}
