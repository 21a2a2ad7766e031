package runtime_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var work = bus.At[int]("work")

func newRuntime(t *testing.T, o runtime.Options) *runtime.Runtime {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	rt := runtime.New(o)
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func deploy(t *testing.T, rt *runtime.Runtime, spec runtime.Spec, start func(*runtime.Context)) *runtime.Deployment {
	t.Helper()
	d, err := rt.Deploy(spec, runtime.Use(runtime.Func(func(c *runtime.Context) error { start(c); return nil })))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func outsider(rt *runtime.Runtime) *bus.Endpoint {
	return rt.Bus().Endpoint(bus.EndpointOptions{Name: "test"})
}

// trace records events from any goroutine, and doubles as a log.
type trace struct {
	mu     sync.Mutex
	events []string
}

func (tr *trace) add(event ...any) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.events = append(tr.events, strings.TrimSpace(fmt.Sprintln(event...)))
}

func (tr *trace) Write(p []byte) (int, error) { tr.add(string(p)); return len(p), nil }

func (tr *trace) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return strings.Join(tr.events, "; ")
}

func (tr *trace) expect(t *testing.T, want string) {
	t.Helper()
	if got := tr.String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// scripted records its starts and stops.
type scripted struct {
	trace       *trace
	start, stop func(*runtime.Context) error
}

func (s scripted) Start(c *runtime.Context) error { return s.step("start", s.start, c) }
func (s scripted) Stop(c *runtime.Context) error  { return s.step("stop", s.stop, c) }

func (s scripted) step(name string, f func(*runtime.Context) error, c *runtime.Context) error {
	s.trace.add(name, fmt.Sprint(c.Name(), c.Instance()))
	if f == nil {
		return nil
	}
	return f(c)
}
