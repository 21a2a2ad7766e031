package module

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

type files = map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

func writeAll(t testing.TB, all files) string {
	folder := t.TempDir()
	for name, text := range all {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return folder
}

// planOf reads the deploy.toml among some files.
func planOf(t testing.TB, all files) (p Plan, err error) {
	if err = p.Add(filepath.Join(writeAll(t, all), "deploy.toml"), nil); err == nil {
		_, err = p.Ordered()
	}
	return p, err
}

// answerer is a module that answers at its own name, with its version and config.word.
func answerer(name, version, more string) Module {
	m, err := fromFiles(name, map[string][]byte{
		"module.toml": fmt.Appendf(nil, "name = %q\nversion = %q\nverticles = ['main.js']\n[config]\nword = ''", name, version),
		"main.js":     fmt.Appendf(nil, "const {bus, config} = require('carctl');\nbus.consumer(%q, (m) => m.reply(%q + config.word));\n%s", name, version, more),
	})
	if err != nil {
		panic(err)
	}
	return m
}

func plan(modules ...Module) Plan { return Plan{Modules: modules} }

func newHost(t testing.TB, named ...Named) *Host {
	log := slog.New(slog.DiscardHandler)
	h := &Host{Runtime: runtime.New(runtime.Options{Log: log}), Named: named, Log: log}
	t.Cleanup(func() { must(t, h.Close()); must(t, h.Runtime.Close()) })
	return h
}

func (h *Host) ask(address string) string {
	me := h.Runtime.Bus().Endpoint(bus.EndpointOptions{Name: "test"})
	defer me.Close()
	m, err := bus.Call[string](context.Background(), me, bus.At[string](address), "")
	if err != nil {
		return "nobody"
	}
	return m.Body
}

func wantText(t testing.TB, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
