package main

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/launch"
)

func needClient(t *testing.T) {
	t.Chdir("../..")
	if _, err := os.Stat("node_modules/@vertx"); err != nil {
		t.Skip("run `npm ci` to fetch the official client")
	}
}

func start(t *testing.T, name, join string) *node.Node {
	app := feed()
	app.Secret, app.Stdout, app.Runtime.Log = "the-secret-of-the-feed", t.Output(), slog.New(slog.NewTextHandler(t.Output(), nil))
	running, err := app.Start(launch.Flags{Name: name, Listen: "127.0.0.1:0", Join: join})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := running.Close(); err != nil {
			t.Error(err)
		}
	})
	return running.Node
}

func TestClientsOfTwoNodesShareTheFeed(t *testing.T) {
	needClient(t)
	first := start(t, "first", "")
	second := start(t, "second", first.Address())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	readers := exec.CommandContext(ctx, "node", "examples/feed/testdata/readers.js", first.BridgeURL(), second.BridgeURL())
	if out, err := readers.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestThePageHasItsScripts(t *testing.T) {
	needClient(t)
	for _, path := range []string{"/", "/feed.js", "/sockjs.js", "/vertx-eventbus.js"} {
		response := httptest.NewRecorder()
		if page().ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil)); response.Code != http.StatusOK {
			t.Error(path, response.Code)
		}
	}
}
