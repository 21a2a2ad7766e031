package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"time"

	"github.com/gorilla/websocket"
)

// socket is a WebSocket whose writes wait for flush, so that a client costs far less than the server that it loads.
type socket struct {
	*websocket.Conn
	wire *heldConn
}

type heldConn struct {
	net.Conn
	held *bufio.Writer // nil during the handshake
}

func (c *heldConn) Write(p []byte) (int, error) {
	if c.held == nil {
		return c.Conn.Write(p)
	}
	return c.held.Write(p)
}

func (r *run) dial(address, path string) socket {
	wire := &heldConn{Conn: got(net.Dial("tcp", address))}
	r.atEnd(func() { wire.Close() })
	dialer := websocket.Dialer{NetDial: func(_, _ string) (net.Conn, error) { return wire, nil }, ReadBufferSize: 32 << 10, WriteBufferSize: 64 << 10}
	conn, _, err := dialer.Dial("ws://"+address+path+"?token="+secret, nil)
	must(err)
	wire.held = bufio.NewWriterSize(wire.Conn, 32<<10)
	conn.SetPingHandler(func(string) error { return nil }) // a pong would race with the writer; see keepAlive
	return socket{conn, wire}
}

func (r *run) dialBridge(address string) socket { return r.dial(address, "/eventbus/websocket") }

// Writes return no errors, since a socket that has closed shows when it is read.
func (s socket) write(text []byte) { _ = s.WriteMessage(websocket.TextMessage, text) }

func (s socket) flush() { _ = s.wire.held.Flush() }

func (s socket) say(text []byte) {
	s.write(text)
	s.flush()
}

// keepAlive must come within 30 s of the last write.
func (s socket) keepAlive() { s.say([]byte(`{"type":"ping"}`)) }

func (s socket) post(kind, address, body, replyAddress string) {
	s.say(encode(kind, address, body, replyAddress))
}

// encode makes an envelope of the Vert.x bridge protocol. The body is JSON.
func encode(kind, address, body, replyAddress string) []byte {
	if replyAddress != "" {
		body += fmt.Sprintf(`,"replyAddress":%q`, replyAddress)
	}
	return fmt.Appendf(nil, `{"type":%q,"address":%q,"body":%s}`, kind, address, body)
}

type envelope struct {
	Type, Address, Message string
	Body                   json.RawMessage
}

func (s socket) next() (e envelope, err error) {
	_ = s.SetReadDeadline(time.Now().Add(patience)) // the read fails if this does
	err = s.ReadJSON(&e)
	return e, err
}
