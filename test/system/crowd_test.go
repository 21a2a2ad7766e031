//go:build system && linux

package system

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/internal/bridgetest"
)

const (
	bridgePath = "/eventbus/websocket"
	sockJSPath = "/eventbus/0/0/websocket"
	bearer     = "Authorization: Bearer " + secret + "\r\n"
)

// crowd is everybody but the driver.
type crowd struct {
	t       *testing.T
	address string

	mu      sync.Mutex
	conns   map[net.Conn]bool // nil once it has left
	members sync.WaitGroup
}

func newCrowd(t *testing.T, address string) *crowd {
	c := &crowd{t: t, address: address, conns: map[net.Conn]bool{}}
	t.Cleanup(c.leave)
	return c
}

func (c *crowd) leave() {
	c.mu.Lock()
	for conn := range c.conns {
		_ = conn.Close()
	}
	c.conns = nil
	c.mu.Unlock()
	c.members.Wait()
}

func (c *crowd) dial(string, string) (net.Conn, error) {
	conn, err := net.DialTimeout("tcp", c.address, bridgetest.Patience)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conns == nil {
		_ = conn.Close()
		return nil, net.ErrClosed
	}
	c.conns[conn] = true
	return conn, nil
}

func (c *crowd) socket(path string, texts ...string) *websocket.Conn {
	c.t.Helper()
	dialer := websocket.Dialer{NetDial: c.dial, HandshakeTimeout: bridgetest.Patience}
	socket, response, err := dialer.Dial("ws://"+c.address+path+"?token="+secret, nil)
	if err != nil {
		c.t.Fatal(path, response, err)
	}
	for _, text := range texts {
		_ = socket.WriteMessage(websocket.TextMessage, []byte(text))
	}
	return socket
}

// say sends text on a new connection, and no more.
func (c *crowd) say(text string) net.Conn {
	c.t.Helper()
	conn, err := c.dial("", "")
	if err != nil {
		c.t.Fatal(err)
	}
	_, _ = io.WriteString(conn, text)
	return conn
}

type tally struct{ atomic.Int64 }

func (n *tally) Write(p []byte) (int, error) {
	n.Add(int64(len(p)))
	return len(p), nil
}

// drain counts what arrives, without the cost of understanding it.
func (c *crowd) drain(conn net.Conn) *tally {
	heard := new(tally)
	c.members.Go(func() { _, _ = io.Copy(heard, conn) })
	return heard
}

// flood writes as fast as the car takes it.
func (c *crowd) flood(conn net.Conn, data []byte) {
	data = bytes.Repeat(data, 1+(32<<10)/len(data))
	c.drain(conn)
	c.members.Go(func() {
		for err := error(nil); err == nil; {
			_, err = conn.Write(data)
		}
	})
}

// frame is a client's WebSocket frame, with a mask of zeros. Its first byte has the opcode, and 0x80 if it is final.
func frame(first byte, payload string) []byte {
	head := []byte{first, 0x80 | byte(len(payload))}
	switch n := len(payload); {
	case n > 0xffff:
		head = []byte{first, 0x80 | 127, 0, 0, 0, 0, byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}
	case n > 125:
		head = []byte{first, 0x80 | 126, byte(n >> 8), byte(n)}
	}
	return append(append(head, 0, 0, 0, 0), payload...)
}

func textFrame(text string) []byte { return frame(0x80|websocket.TextMessage, text) }

func register(addresses ...string) (envelopes []string) {
	for _, address := range addresses {
		envelopes = append(envelopes, fmt.Sprintf(`{"type":"register","address":%q}`, address))
	}
	return envelopes
}

func ask(address, body string) string {
	return fmt.Sprintf(`{"type":"send","address":%q,"replyAddress":"r","body":%s}`, address, body)
}

func head(request string, headers ...string) string {
	return request + " HTTP/1.1\r\nHost: localhost\r\n" + strings.Join(headers, "") + "\r\n"
}

// spectate returns how much each spectator has heard.
func (c *crowd) spectate(count int) (heard []*tally) {
	for range count {
		heard = append(heard, c.drain(c.socket(bridgePath, register("car.state", "sim.truth", "pilot.status")...).NetConn()))
	}
	return heard
}

// neverRead asks for much, with and without the secret.
func (c *crowd) neverRead() {
	c.socket(bridgePath, register("car.state", "drive.out", "sim.truth", "sensor.scan", "sensor.odometry")...)
	viewer := c.socket("/video").NetConn()
	c.members.Go(func() {
		for err := error(nil); err == nil; time.Sleep(20 * time.Millisecond) {
			_, err = viewer.Write(textFrame(""))
		}
	})
	c.say(head("GET /inspect/watch?address=car.state", bearer))
	c.say(strings.Repeat(head("GET /css/panels.css"), 200))
}

func (c *crowd) floodEveryWay() {
	ping := frame(0x80|websocket.PingMessage, "")
	for _, data := range [][]byte{
		textFrame(`{"type":"send","address":"drive.manual","body":{"tick":1,"throttle":1,"steer":1}}`),
		textFrame(ask("car.mode", `{"mode":"manual"}`)), // which reaches the gate
		textFrame(ask("sim.track", "{}")),
		textFrame(strings.Repeat("[", 60_000)),
		textFrame(ask("car.ping", `"`+strings.Repeat("x", 500_000)+`"`)),
		ping,
	} {
		c.flood(c.socket(bridgePath).NetConn(), data)
	}
	c.flood(c.socket(sockJSPath).NetConn(), textFrame("["+strings.Repeat(`"",`, 20_000)+`""]`))
	endless := c.socket(bridgePath).NetConn()
	_, _ = endless.Write(frame(websocket.TextMessage, ""))
	c.flood(endless, frame(0, ""))
	c.flood(c.socket("/video").NetConn(), append(textFrame(""), ping...))
	for range 20 {
		c.flood(c.say(""), []byte(head("GET /css/panels.css")+head("GET /metrics")))
	}
}

// dawdle begins each kind of conversation so many times, and finishes none.
func (c *crowd) dawdle(times int) (strangers []net.Conn) {
	const noBody, joining = "Content-Length: 1000\r\n", "Connection: Upgrade, close\r\nUpgrade: carctl-cluster\r\n"
	halfFrame := textFrame(strings.Repeat(" ", 60_000))[:30_000]
	for i := range times {
		strangers = append(strangers,
			c.say(""),
			c.say("GET "+bridgePath+" HTTP/1.1\r\nHost: localhost\r\nPad: "+strings.Repeat("x", 15_000)),
			c.say(head("POST /pair", noBody)),
			c.say(head("GET /cluster", joining)),
		)
		if i%10 == 0 {
			c.say(head("POST /inspect/messages", bearer, noBody))
			_, _ = c.socket(bridgePath).NetConn().Write(halfFrame)
		}
	}
	_, _ = c.socket("/video").NetConn().Write(textFrame("more")[:3])
	return strangers
}
