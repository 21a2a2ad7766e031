package ui_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/carctl/carctl/ui"
)

func fetch(method, path string, change ...func(*http.Request)) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, "http://buggy.local:8080"+path, nil)
	for _, apply := range change {
		apply(request)
	}
	response := httptest.NewRecorder()
	ui.Handler().ServeHTTP(response, request)
	return response
}

func TestServesFilesAndNothingElse(t *testing.T) {
	for _, c := range []struct {
		method, path string
		status       int
		contentType  string
	}{
		{"GET", "/", 200, "text/html"},
		{"HEAD", "/", 200, "text/html"},
		{"GET", "/main.js", 200, "javascript"},
		{"GET", "/css/base.css", 200, "text/css"},
		{"GET", "/icon.svg", 200, "image/svg+xml"},
		{"GET", "/css/", 404, "text/plain"},
		{"GET", "/../ui.go", 404, "text/plain"},
		{"POST", "/", 405, "text/plain"},
	} {
		got := fetch(c.method, c.path)
		contentType := got.Header().Get("Content-Type")
		if got.Code != c.status || !strings.Contains(contentType, c.contentType) {
			t.Errorf("%s %s: got %d %s, want %d %s", c.method, c.path, got.Code, contentType, c.status, c.contentType)
		}
	}
}

func TestRevalidatesByETag(t *testing.T) {
	first := fetch("GET", "/").Header()
	if got := first.Get("Cache-Control"); got != "no-cache" {
		t.Errorf("Cache-Control is %q", got)
	}
	cached := func(r *http.Request) { r.Header.Set("If-None-Match", first.Get("ETag")) }
	if got := fetch("GET", "/", cached).Code; got != http.StatusNotModified {
		t.Errorf("the same file: got %d, want 304", got)
	}
	if got := fetch("GET", "/main.js", cached).Code; got != http.StatusOK {
		t.Errorf("another file: got %d, want 200", got)
	}
}

func TestPolicyNamesOnlyTheCarsOwnSocket(t *testing.T) {
	for host, connect := range map[string]string{
		"buggy.local:8080":  "connect-src 'self' ws://buggy.local:8080 wss://buggy.local:8080;",
		"192.168.4.1":       "connect-src 'self' ws://192.168.4.1 wss://192.168.4.1;",
		"[::1]:8080":        "connect-src 'self';",
		"a;script-src'*'.b": "connect-src 'self';",
	} {
		policy := fetch("GET", "/", func(r *http.Request) { r.Host = host }).Header().Get("Content-Security-Policy")
		for _, want := range []string{connect, "default-src 'none'", "frame-ancestors 'none'"} {
			if !strings.Contains(policy, want) {
				t.Errorf("host %s: %q lacks %q", host, policy, want)
			}
		}
	}
}
