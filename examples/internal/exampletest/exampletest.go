// Package exampletest runs an example that serves HTTP, for its test.
package exampletest

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/node/launch"
)

// Site is an example that is running.
type Site struct {
	t   *testing.T
	url string
}

// Start runs an app on a free port until the test ends. It learns the port as a user does, from the log.
func Start(t *testing.T, app launch.App) Site {
	t.Helper()
	conf := filepath.Join(t.TempDir(), "conf.json")
	if err := os.WriteFile(conf, []byte(`{"listen": "127.0.0.1:0"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	urls := make(chan string, 100)
	app.Runtime.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == "url" {
				urls <- a.Value.String()
			}
			return a
		},
	}))
	running, err := app.Start(launch.Flags{Conf: conf})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := running.Close(); err != nil {
			t.Error(err)
		}
	})
	if len(urls) == 0 {
		t.Fatal("the example logged no url")
	}
	return Site{t, <-urls}
}

// Expect makes a request, and checks the status and the body, given as "200 text".
func (s Site) Expect(method, path, body, want string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if got := strconv.Itoa(response.StatusCode) + " " + strings.TrimSpace(string(text)); err != nil || got != want {
		s.t.Errorf("%s %s: got %q, want %q (%v)", method, path, got, want, err)
	}
}
