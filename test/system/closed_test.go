//go:build system && linux

package system

import (
	"bufio"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/bridgetest"
)

const (
	project = "../.."
	upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
)

// fetch sends a request as it is written.
func fetch(t testing.TB, address, request string) (status int, body string) {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(bridgetest.Patience))
	_, _ = io.WriteString(conn, request)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatalf("%q: %v", request, err)
	}
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

var (
	pathLiteral = regexp.MustCompile(`"(?:[A-Z]+ )?(/[\w./{}$-]*)"`)
	wildcard    = regexp.MustCompile(`\{[\w.]+\}`)
)

// everyPath is each text that looks like a path in a package that serves HTTP, so that no new route is left out.
func everyPath(t *testing.T) []string {
	sources, serving := map[string]string{}, map[string]bool{}
	err := filepath.WalkDir(project, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == project:
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "bench", "examples", "test"}, entry.Name())):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			text, err := os.ReadFile(path)
			folder := filepath.Dir(path)
			sources[folder] += string(text)
			serving[folder] = serving[folder] || strings.Contains(string(text), `"net/http"`) || strings.Contains(string(text), `carctl/node"`)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	paths := map[string]bool{bridgePath: true, sockJSPath: true, "/inspect/addresses": true, "/inspect/messages": true}
	for folder, text := range sources {
		for _, found := range pathLiteral.FindAllStringSubmatch(text, -1) {
			if serving[folder] {
				paths[wildcard.ReplaceAllString(strings.TrimSuffix(found[1], "{$}"), "lap")] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// public reports whether an answer is one that anybody may have.
func public(path string, status int, body string) bool {
	switch status {
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return body == "404 page not found\n" || body == "Method Not Allowed\n" || body == "the page's files can only be read\n"
	case http.StatusUpgradeRequired:
		return path == "/cluster" // where the secret is proved after the upgrade
	case http.StatusTemporaryRedirect, http.StatusMovedPermanently:
		return len(body) < 100 // to the same path, tidied
	}
	for _, name := range []string{path, "index.html", "features/replay/index.html"} {
		if file, err := os.ReadFile(filepath.Join(project, "ui/static", name)); err == nil && string(file) == body {
			return true
		}
	}
	return path == "/healthz" || path == "/eventbus/info"
}

func expectClosed(t *testing.T, p *process, paths []string, mustHave ...string) {
	var guarded []string
	for _, path := range paths {
		for _, method := range []string{"GET", "POST"} {
			request := method + " " + path
			status, body := fetch(t, p.address(), head(request, upgrade))
			if status != http.StatusUnauthorized {
				if !public(path, status, body) {
					t.Errorf("%s without the secret: %d %.200q", request, status, body)
				}
				continue
			}
			guarded = append(guarded, request)
			for want, attempts := range map[int][]string{
				http.StatusUnauthorized: {head(request+"?token=", "Authorization: Bearer\r\n"), head(request+"?token="+secret[1:], upgrade)},
				http.StatusForbidden: {
					head(request, bearer, upgrade, "Origin: http://localhost:1\r\n"),
					head(request, bearer, "Sec-Fetch-Site: cross-site\r\n"),
					strings.ReplaceAll(head(request, bearer, upgrade, "Origin: http://localhost\r\n"), "localhost", "rebound.example"),
				},
			} {
				for _, attempt := range attempts {
					if status, body := fetch(t, p.address(), attempt); status != want {
						t.Errorf("%q: got %d %.200q, want %d", attempt, status, body, want)
					}
				}
			}
		}
	}
	for _, request := range append(mustHave, "GET "+bridgePath, "GET "+sockJSPath, "GET /metrics", "GET /pair", "GET /inspect/addresses", "POST /inspect/messages") {
		if !slices.Contains(guarded, request) {
			t.Errorf("%s is not among the guarded routes %q", request, guarded)
		}
	}
	if status, _ := fetch(t, p.address(), head("GET "+bridgePath, bearer, upgrade, "Origin: http://localhost\r\n")); status != http.StatusSwitchingProtocols {
		t.Errorf("the node's own page got %d", status)
	}
	if printed := p.stderr.String(); strings.Contains(printed, secret[1:]) {
		t.Errorf("a token is in the log: %s", printed)
	}
}

func TestNoRouteOfAnyServerIsOpenWithoutTheSecret(t *testing.T) {
	if !isolated(t) {
		return
	}
	const listen = "--listen=127.0.0.1:0"
	paths, board := everyPath(t), newPi(t, config)
	t.Logf("paths: %q", paths)
	ofACar := []string{"GET /video", "GET /recordings/lap", "GET /stops/lap"}

	drive := start(t, []string{"CARCTL_SYSFS=" + board.Root}, "drive", "--config", board.config, listen)
	owner := drive.join()
	for _, address := range []string{"record.start", "record.stop"} {
		body := map[string]string{"record.start": `{"name":"lap"}`, "record.stop": "{}"}[address]
		if owner.watch(100, func() {}); owner.request(address, body).Type != "rec" {
			t.Fatal(address, "failed")
		}
	}
	status, recording := fetch(t, drive.address(), head("GET /recordings/lap", bearer))
	file := filepath.Join(t.TempDir(), "lap.mcap")
	if err := os.WriteFile(file, []byte(recording), 0o644); err != nil || status != http.StatusOK {
		t.Fatal(status, err)
	}
	for _, outside := range []string{"/recordings/..%2Fsecret", "/stops/..%2Frecordings%2Flap", "/recordings/..%5Crecordings%5Clap"} {
		if status, _ := fetch(t, drive.address(), head("GET "+outside, bearer)); status != http.StatusNotFound {
			t.Errorf("%s: %d", outside, status)
		}
	}
	t.Run("drive", func(t *testing.T) { expectClosed(t, drive, paths, ofACar...) })
	t.Run("sim", func(t *testing.T) { expectClosed(t, start(t, nil, "sim", "--cluster", listen), paths, ofACar...) })
	t.Run("replay", func(t *testing.T) { expectClosed(t, start(t, nil, "replay", file, listen), paths, "GET /video") })
	t.Run("run", func(t *testing.T) { expectClosed(t, start(t, nil, "run", "--permit=.*", listen), paths, "POST /apply") })

	stranger := start(t, []string{"CARCTL_TOKEN=another-secret"}, "join", drive.address())
	if code := stranger.exitCode(); code != 1 || !strings.Contains(stranger.stderr.String(), "secret") {
		t.Errorf("a laptop with another secret ended with %d", code)
	}
}
