package js_test

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/js"
)

const patience = 20 * time.Second

// prelude shares a script's first line, so that lines keep their numbers.
const prelude = `const carctl = require("carctl"), { bus } = carctl, say = (body) => bus.publish("said", body); `

// host is a runtime with a folder of scripts, and an endpoint that hears what they say.
type host struct {
	testing.TB
	*runtime.Runtime
	lockstep bool
	folder   string
	endpoint *bus.Endpoint
	options  js.Options
	said     chan string
	errors   chan error
}

func newHost(t testing.TB, o runtime.Options) *host {
	o.Log = slog.New(slog.DiscardHandler)
	h := &host{TB: t, Runtime: runtime.New(o), lockstep: o.Lockstep, folder: t.TempDir(), said: make(chan string, 1000), errors: make(chan error, 1000)}
	t.Cleanup(func() { _ = h.Close() })
	h.options.OnError = func(err error) { h.errors <- err }
	h.endpoint = h.Bus().Endpoint(bus.EndpointOptions{Name: "test", Placement: bus.OwnLoop})
	bus.At[json.RawMessage]("said").Subscribe(h.endpoint, func(m bus.Message[json.RawMessage]) { h.said <- string(m.Body) })
	return h
}

func lockstep(t testing.TB) *host { return newHost(t, runtime.Options{Lockstep: true, Seed: 1}) }

func (h *host) write(name, text string) string {
	h.Helper()
	path := filepath.Join(h.folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		h.Fatal(err)
	}
	return path
}

func (h *host) deployFile(path string, spec runtime.Spec) (*runtime.Deployment, error) {
	o := h.options
	o.Path, spec.Name, spec.OwnLoop = path, filepath.Base(path), true
	return h.Deploy(spec, js.New(o))
}

func (h *host) try(script string) (*runtime.Deployment, error) {
	return h.deployFile(h.write("main.js", prelude+script), runtime.Spec{})
}

func (h *host) run(script string) *runtime.Deployment {
	h.Helper()
	d, err := h.try(script)
	if err != nil {
		h.Fatal(err)
	}
	return d
}

func (h *host) ask(address string, body any) (string, error) {
	reply, err := bus.Call[json.RawMessage](h.Context(), h.endpoint, bus.At[any](address), body)
	return string(reply.Body), err
}

func next[T any](h *host, from chan T) T {
	h.Helper()
	for i := 0; h.lockstep && len(from) == 0 && i < 1000; i++ {
		h.Advance(100 * time.Millisecond)
	}
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		if len(h.errors) > 0 {
			h.Fatalf("nothing came but the error %v", <-h.errors)
		}
		h.Fatal("nothing came")
		panic("unreachable")
	}
}

// hears wants the next things that scripts say, as JSON.
func (h *host) hears(want ...string) {
	h.Helper()
	for _, w := range want {
		if got := next(h, h.said); got != w {
			h.Errorf("the script said %s, want %s", got, w)
		}
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
