package node_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/node"
)

const secret = "s3cret &+"

func start(t *testing.T) *node.Node {
	b := bus.New(bus.Options{})
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "page") })
	n, err := node.Start(b, node.Options{Name: "buggy", Hosts: []string{"car.example.net"}, Listen: "127.0.0.1:0", Secret: secret, Page: page})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Close(); b.Close() })
	return n
}

// do takes headers as name, value, name, value.
func do(t *testing.T, n *node.Node, method, path string, headers ...string) (*http.Response, string) {
	t.Helper()
	request, _ := http.NewRequest(method, "http://"+n.Address()+path, nil)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response, string(body)
}

func TestOnlyThePageHealthAndInfoAreOpen(t *testing.T) {
	n := start(t)
	for path, want := range map[string]int{
		"/": 200, "/healthz": 200, "/eventbus/info": 200,
		"/metrics": 401, "/pair": 401, "/eventbus": 401, "/eventbus/": 401, "/eventbus/websocket": 401, "/eventbus/1/a/websocket": 401,
		"/metrics?token=": 401, "/metrics?token=wrong": 401, "/eventbus/info/../websocket": 401,
		"/metrics?token=s3cret+%26%2B": 200,
	} {
		if response, _ := do(t, n, "GET", path); response.StatusCode != want {
			t.Errorf("%s: got %d, want %d", path, response.StatusCode, want)
		}
	}
	if _, body := do(t, n, "GET", "/metrics", "Authorization", "Bearer "+secret); !strings.Contains(body, "carctl_bridge_connections 0") {
		t.Errorf("metrics: %s", body)
	}
}

func TestPairingGivesALastingCookieThatIsNotTheSecret(t *testing.T) {
	n := start(t)
	if response, _ := do(t, n, "POST", "/pair", "Authorization", "Bearer wrong"); response.StatusCode != 401 || len(response.Cookies()) > 0 {
		t.Fatalf("a wrong secret: %d", response.StatusCode)
	}
	response, _ := do(t, n, "POST", "/pair", "Authorization", "Bearer "+secret)
	cookie := response.Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.MaxAge < 86400*300 || strings.Contains(cookie.Value, "s3cret") {
		t.Errorf("cookie %v", cookie)
	}

	restarted := start(t)
	_, body := do(t, restarted, "GET", "/pair", "Cookie", cookie.Name+"="+cookie.Value)
	var invitation struct {
		Link  string
		QR    []string
		Local bool
	}
	if err := json.Unmarshal([]byte(body), &invitation); err != nil || strings.Contains(body, "s3cret") || !invitation.Local || !strings.HasPrefix(invitation.QR[0], "11111110") {
		t.Fatalf("invitation %s", body)
	}
	_, token, _ := strings.Cut(invitation.Link, "#token=")
	if response, _ := do(t, restarted, "POST", "/pair", "Authorization", "Bearer "+token); response.StatusCode != 204 {
		t.Errorf("a second phone: %d", response.StatusCode)
	}
}

func TestHostAndOriginAreChecked(t *testing.T) {
	n := start(t)
	for _, test := range []struct {
		header, value string
		want          int
	}{
		{"Host", "localhost:8080", 200}, {"Host", "Buggy.local.", 200}, {"Host", "car.example.net", 200},
		{"Host", "192.0.2.7:80", 200}, {"Host", "[::1]:80", 200},
		{"Host", "rebound.example", 403}, {"Host", "other-car-9.local", 403}, {"Host", "localhost.example", 403},
		{"Origin", "http://" + n.Address(), 200}, {"Origin", "http://127.0.0.1:1", 403}, {"Origin", "null", 403},
		{"Sec-Fetch-Site", "same-origin", 200}, {"Sec-Fetch-Site", "same-site", 403},
	} {
		if response, _ := do(t, n, "GET", "/metrics", "Authorization", "Bearer "+secret, test.header, test.value); response.StatusCode != test.want {
			t.Errorf("%s: %s: got %d", test.header, test.value, response.StatusCode)
		}
	}
}

func TestTheSecretIsMadeOnceAndKeptPrivate(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	t.Setenv("CARCTL_HOME", home)
	t.Setenv("CARCTL_TOKEN", "")
	first, err := node.LoadSecret()
	if second, _ := node.LoadSecret(); err != nil || len(first) < 26 || second != first {
		t.Errorf("%q then %q: %v", first, second, err)
	}
	if info, _ := os.Stat(filepath.Join(home, "secret")); runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	t.Setenv("CARCTL_TOKEN", "chosen")
	if got, _ := node.LoadSecret(); got != "chosen" {
		t.Errorf("got %q", got)
	}
}
