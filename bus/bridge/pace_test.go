package bridge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/internal/bridgetest"
)

// Each flood is 0.3 s of the allowance, of which 0.1 s may go at once. A busy machine only makes it slower.
func TestEveryKindOfFloodIsReadSlowly(t *testing.T) {
	r := newRig(t, bridge.Options{MaxRate: 1000})
	for name, flood := range map[string]func(*bridgetest.Client){
		"envelopes": func(c *bridgetest.Client) {
			for range 300 {
				c.Write(`{"type":"ping"}`)
			}
		},
		"pings and pongs": func(c *bridgetest.Client) {
			for i := range 300 {
				_ = c.Conn.WriteControl(websocket.PingMessage+i%2, nil, time.Time{})
			}
		},
		"bytes": func(c *bridgetest.Client) { c.Write(`{"type":"ping"}` + strings.Repeat(" ", 300*256)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, start := bridgetest.Dial(t, r.url+"/websocket"), time.Now()
			flood(c)
			expectRefusal(t, c.Request("demo.a", "1"), "access_denied")
			if took := time.Since(start); took < 190*time.Millisecond {
				t.Errorf("it was read in %v", took)
			}
		})
	}
}

func TestSilentTCPClientsWaitTheirTurnAndDisturbNobody(t *testing.T) {
	r := newRig(t, open)
	address := r.listenTCP("s3cret")
	logIn := func() *tcpClient {
		c := dialTCP(t, address)
		c.write(`{"type":"send","address":"bridge.login","body":"s3cret","replyAddress":"r"}`)
		return c
	}
	early := logIn()
	early.expect(`{"body":true}`)
	var silent []*tcpClient
	for range 300 {
		silent = append(silent, dialTCP(t, address))
	}
	late := logIn()
	bridgetest.Eventually(t, "the room for logins is full", func() bool { return r.bridge.Connections() >= 1+256 })
	early.write(`{"type":"ping"}`)
	early.expect(`{"type":"pong"}`)
	if got := r.bridge.Connections(); got != 1+256 {
		t.Errorf("%d connections", got)
	}
	for _, c := range silent {
		_ = c.conn.Close()
	}
	late.expect(`{"body":true}`)
}
