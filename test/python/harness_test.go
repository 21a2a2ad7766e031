//go:build system

// Package python runs real Python against the bridge, the client package and script pilots.
package python

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/internal/processtest"
	"github.com/carctl/carctl/node/child"
	"github.com/carctl/carctl/runtime"
)

const secret = "test-secret"

var (
	binary     string
	python     = os.Getenv("CARCTL_TEST_PYTHON")
	eventually = bridgetest.Eventually
)

func TestMain(m *testing.M) {
	if python != "" {
		built, remove := processtest.Carctl()
		defer remove()
		binary = built
	}
	m.Run()
}

func needPython(t testing.TB) {
	if python == "" {
		t.Skip("set CARCTL_TEST_PYTHON to a Python that has .ci/requirements.txt")
	}
}

func parallel(t *testing.T) {
	needPython(t)
	t.Parallel()
}

func write(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func contains(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("want %q in: %v", want, got)
		}
	}
}

// carctl starts the binary. It returns all that it prints.
func carctl(t testing.TB, args ...string) (*exec.Cmd, *processtest.Output) {
	cmd, printed := exec.CommandContext(t.Context(), binary, args...), new(processtest.Output)
	cmd.Env = append(os.Environ(), "CARCTL_HOME="+t.TempDir(), "CARCTL_TOKEN="+secret, "CARCTL_PYTHON="+python)
	cmd.Stdout, cmd.Stderr = printed, printed
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("carctl %v:\n%s", args, printed)
		}
	})
	return cmd, printed
}

// node is a runtime in the test's own process.
type node struct {
	*runtime.Runtime
	bus.Party
	log, errors processtest.Output
}

func newNode(t testing.TB) *node {
	n := new(node)
	n.Runtime = runtime.New(runtime.Options{Log: slog.New(slog.NewTextHandler(&n.log, nil))})
	n.Party = n.Bus().Endpoint(bus.EndpointOptions{Name: "test"})
	t.Cleanup(func() {
		if _ = n.Close(); t.Failed() {
			t.Logf("%s%s", &n.log, &n.errors)
		}
	})
	return n
}

func (n *node) deploy(o child.Options) (*runtime.Deployment, error) {
	o.OnError = func(err error) { fmt.Fprintln(&n.errors, err) }
	spec := o.Spec("py")
	spec.Config = map[string]any{"greeting": "héllo"}
	return n.Deploy(spec, child.New(o))
}

func (n *node) run(t testing.TB, path string) *runtime.Deployment {
	d, err := n.deploy(child.Python(path, python))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// ask returns a reply's JSON, or the failure's text.
func (n *node) ask(address string, body any) string {
	reply, err := bus.Call[json.RawMessage](context.Background(), n, bus.At[any](address), body)
	if err != nil {
		return err.Error()
	}
	return string(reply.Body)
}

// hear notes the JSON of each message on an address, one on each line.
func (n *node) hear(address string) *processtest.Output {
	heard := new(processtest.Output)
	bus.At[json.RawMessage](address).Subscribe(n, func(m bus.Message[json.RawMessage]) { fmt.Fprintf(heard, "%s\n", m.Body) })
	return heard
}
