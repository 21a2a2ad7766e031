package node_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/node"
)

const bearer = "Authorization: Bearer " + secret + "\r\n"

// say sends text on a new connection, which must be answered or closed sooner than the node's own patience of 10 s.
func say(t *testing.T, n *node.Node, text string) *bufio.Reader {
	conn, err := net.Dial("tcp", n.Address())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(9 * time.Second))
	_, _ = io.WriteString(conn, text)
	return bufio.NewReader(conn)
}

func statusOf(t *testing.T, from *bufio.Reader) int {
	t.Helper()
	response, err := http.ReadResponse(from, nil)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode
}

func TestSilentConnectionsGiveWayAndPairedOnesStay(t *testing.T) {
	n := start(t)
	finish := make(chan struct{})
	n.Handle("/slow", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-finish
	}))
	underWay := say(t, n, "GET /slow HTTP/1.1\r\nHost: localhost\r\n"+bearer+"\r\n")
	statusOf(t, underWay)
	socket := bridgetest.Dial(t, "ws://"+n.Address()+"/eventbus/websocket?token="+node.BrowserToken(secret))

	oldest := say(t, n, "GET / HTTP/1.1\r\nHo")
	for range 512 {
		say(t, n, "")
	}
	if _, err := oldest.ReadByte(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the oldest was not closed: %v", err)
	}
	if response, _ := do(t, n, "GET", "/metrics", "Authorization", "Bearer "+secret); response.StatusCode != 200 {
		t.Errorf("the owner got %d", response.StatusCode)
	}
	socket.Request("anything", "1")
	close(finish)
	if end, err := underWay.ReadString('\n'); end != "0\r\n" {
		t.Errorf("the request under way ended with %q: %v", end, err)
	}
}

func TestARefusalWaitsForNoBodyAndReadsNoLongHeader(t *testing.T) {
	n := start(t)
	for request, want := range map[string]int{
		"POST /pair HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n":                 http.StatusUnauthorized,
		"POST /pair HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n":          http.StatusUnauthorized,
		"GET / HTTP/1.1\r\nHost: localhost\r\nPad: " + strings.Repeat("x", 21<<10) + "\r\n\r\n": http.StatusRequestHeaderFieldsTooLarge,
	} {
		if got := statusOf(t, say(t, n, request)); got != want {
			t.Errorf("%.60q: got %d", request, got)
		}
	}
}

func TestRequestsWithoutTheSecretArePaced(t *testing.T) {
	n, start := start(t), time.Now()
	for range 600 {
		if response, _ := do(t, n, "GET", "/healthz"); response.StatusCode != 200 {
			t.Fatal(response.Status)
		}
	}
	if took := time.Since(start); took < 190*time.Millisecond {
		t.Errorf("100 past the burst took %v", took)
	}
}

func TestPairedRequestsAreBounded(t *testing.T) {
	n := start(t)
	n.Handle("/endless", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	for i := range 1025 {
		got := statusOf(t, say(t, n, "GET /endless HTTP/1.1\r\nHost: localhost\r\n"+bearer+"\r\n"))
		if (got == http.StatusServiceUnavailable) != (i == 1024) {
			t.Fatalf("request %d got %d", i, got)
		}
	}
}
