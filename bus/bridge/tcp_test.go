package bridge_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/internal/bridgetest"
)

type tcpClient struct {
	t      testing.TB
	conn   net.Conn
	reader *bufio.Reader
}

func (r *rig) listenTCP(secret string) string {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err == nil {
		err = bridge.ServeTCP(r.bridge, listener, secret)
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return listener.Addr().String()
}

func dialTCP(t testing.TB, address string) *tcpClient {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return &tcpClient{t, conn, bufio.NewReader(conn)}
}

func framed(envelopes ...string) (frames []byte) {
	for _, text := range envelopes {
		frames = bridge.AppendFrame(frames, []byte(text))
	}
	return frames
}

func (c *tcpClient) write(envelopes ...string) { _, _ = c.conn.Write(framed(envelopes...)) }

// expect reads an envelope, which must have the fields of want.
func (c *tcpClient) expect(want string) (got map[string]json.RawMessage) {
	c.t.Helper()
	_ = c.conn.SetReadDeadline(time.Now().Add(bridgetest.Patience))
	text, err := bridge.ReadFrame(c.reader, 1<<20)
	var wanted map[string]json.RawMessage
	if err := errors.Join(err, json.Unmarshal(text, &got), json.Unmarshal([]byte(want), &wanted)); err != nil {
		c.t.Fatalf("want %s: %v", want, err)
	}
	for field, value := range wanted {
		if string(got[field]) != string(value) {
			c.t.Fatalf("want %s, got %s", want, text)
		}
	}
	return got
}

func (c *tcpClient) expectClosed() {
	c.t.Helper()
	_ = c.conn.SetReadDeadline(time.Now().Add(bridgetest.Patience))
	if _, err := io.Copy(io.Discard, c.reader); errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatal("the connection is still open")
	}
}

func TestTCPCarriesMessagesAndRequests(t *testing.T) {
	r := newRig(t, open)
	address := r.listenTCP("")
	a, b := dialTCP(t, address), dialTCP(t, address)
	a.write(`{"type":"register","address":"demo.a"}`, `{"type":"register","address":"demo.state"}`, `{"type":"ping"}`)
	a.expect(`{"type":"pong"}`)

	b.write(`{"type":"publish","address":"demo.a","body":0}`, `{"type":"send","address":"demo.a","headers":{"h":"x"},"body":"é"}`)
	a.expect(`{"type":"message","address":"demo.a","body":0,"headers":{},"send":false}`)
	a.expect(`{"body":"é","headers":{"h":"x"},"send":true}`)
	_ = states.Publish(r.local, state{N: 3})
	a.expect(`{"body":{"n":3},"keepLatest":1}`)

	const ask = `{"type":"send","address":"demo.a","replyAddress":"r"}`
	b.write(ask)
	a.write(`{"type":"send","body":42,"address":` + string(a.expect(`{"send":true}`)["replyAddress"]) + `}`)
	b.expect(`{"type":"message","address":"r","body":42}`)
	b.write(ask)
	a.write(`{"type":"send","failureCode":7,"message":"no","address":` + string(a.expect(`{}`)["replyAddress"]) + `}`)
	b.expect(`{"type":"err","address":"r","sourceAddress":"demo.a","failureCode":7,"failureType":"RECIPIENT_FAILURE"}`)
	b.write(`{"type":"send","address":"demo.a","replyAddress":"r","headers":{"timeout":5}}`)
	b.expect(`{"address":"r","failureType":"TIMEOUT"}`)
}

func TestTCPRefusalsLeaveTheConnectionOpen(t *testing.T) {
	everything := []bridge.Permit{{}}
	c := dialTCP(t, newRig(t, bridge.Options{Inbound: everything, Outbound: demo, MaxMessageBytes: 1000}).listenTCP(""))
	for _, test := range [][2]string{
		{`{"type":"register","address":"other"}`, "access_denied"},
		{`{"type":"send","address":"bus.private.shared"}`, "access_denied"},
		{`{"type":"send"}`, "missing_address"},
		{`{"type":"unregister","address":"demo.a"}`, "unknown_address"},
		{`{"type":"ready","address":"demo.a"}`, "unknown_type"},
		{`{"type":`, "invalid_json"},
		{``, "invalid_json"},
		{`"` + strings.Repeat("x", 5000) + `"`, "message_too_large"},
	} {
		c.write(test[0])
		c.expect(`{"type":"err","message":"` + test[1] + `"}`)
	}
	c.write(strings.Repeat("x", 20_000))
	c.expectClosed()
}

func TestTCPIgnoresWhatABrowserCanSend(t *testing.T) {
	r := newRig(t, open)
	address := r.listenTCP("")
	watcher := dialTCP(t, address)
	watcher.write(`{"type":"register","address":"demo.a"}`, `{"type":"ping"}`)
	watcher.expect(`{"type":"pong"}`)
	for _, opening := range []string{
		"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n",
		"\x16\x03\x01\x02\x00",
		"\x00\x03\x00\x00\x21\x12\xa4\x42" + strings.Repeat("x", 0x30000-4), // STUN, padded to the length that it seems to have
	} {
		c := dialTCP(t, address)
		_, _ = c.conn.Write(append([]byte(opening), framed(`{"type":"publish","address":"demo.a","body":"page"}`)...))
		c.expectClosed()
	}
	_ = bus.At[string]("demo.a").Publish(r.local, "last")
	watcher.expect(`{"body":"last"}`)
}

func TestTCPLogin(t *testing.T) {
	address := newRig(t, open).listenTCP("s3cret")
	for _, test := range [][2]string{
		{`{"type":"register","address":"demo.a"}`, "not_logged_in"},
		{`{"type":"send","address":"bridge.login","body":"guess"}`, "auth_error"},
		{`{"type":"send","address":"bridge.login"}`, "auth_error"},
	} {
		c := dialTCP(t, address)
		c.write(test[0])
		c.expect(`{"message":"` + test[1] + `"}`)
		c.expectClosed()
	}
	c := dialTCP(t, address)
	c.write(`{"type":"ping"}`, `{"type":"send","address":"bridge.login","body":"s3cret","replyAddress":"r"}`,
		`{"type":"register","address":"demo.a"}`, `{"type":"publish","address":"demo.a","body":1}`)
	c.expect(`{"type":"pong"}`)
	c.expect(`{"address":"r","body":true}`)
	c.expect(`{"address":"demo.a","body":1}`)
}

func TestTCPListensOnLoopbackUnlessAsked(t *testing.T) {
	r := newRig(t, open)
	for _, address := range []string{"0", ":0", "127.0.0.1:0"} {
		at, err := r.bridge.ListenTCP(address, "s3cret")
		if err != nil || !at.(*net.TCPAddr).IP.IsLoopback() {
			t.Fatalf("%q gave %v, %v", address, at, err)
		}
		c := dialTCP(t, at.String())
		c.write(`{"type":"register","address":"demo.a"}`, `{"type":"ping"}`)
		c.expect(`{"type":"pong"}`)
	}
	if _, err := r.bridge.ListenTCP("0.0.0.0:0", ""); err == nil || !strings.Contains(err.Error(), "needs a secret") {
		t.Errorf("open to all with no secret: %v", err)
	}
}

func TestTCPClientsCountAndGoWithTheBridge(t *testing.T) {
	r := newRig(t, bridge.Options{MaxConnections: 1})
	address := r.listenTCP("")
	first := dialTCP(t, address)
	first.write(`{"type":"ping"}`)
	first.expect(`{"type":"pong"}`)
	dialTCP(t, address).expectClosed()
	r.bridge.Close()
	first.expectClosed()
}
