package network

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/runtime"
)

// Message is one WebSocket message.
type Message struct {
	Data   []byte
	Binary bool // otherwise Data is text, in UTF-8
}

// WebSocket is a socket of whole messages.
type WebSocket = Socket[Message]

// writeBuffers are lent for the length of a write, so that a quiet socket holds none.
var writeBuffers sync.Pool

// WebSocketHandler returns a handler that upgrades a request, and calls accept on the verticle's loop.
func WebSocketHandler(c *runtime.Context, accept func(*WebSocket, *http.Request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o := optionsOf(r.Context())
		upgrader := websocket.Upgrader{
			HandshakeTimeout: o.Timeout, CheckOrigin: o.CheckOrigin, ReadBufferSize: firstBuffer, WriteBufferPool: &writeBuffers,
		}
		if conn, err := upgrader.Upgrade(w, r, nil); err == nil { // or else it has answered
			openWebSocket(c, conn, o).handTo(func(s *WebSocket) { accept(s, r) })
		}
	})
}

// WebSocket connects to a ws or wss URL. The header may be nil.
func (cl *Client) WebSocket(url string, header http.Header) runtime.Future[*WebSocket] {
	return background(cl.c, func() (*WebSocket, error) {
		dialer := websocket.Dialer{
			NetDialContext: cl.dial, Proxy: http.ProxyFromEnvironment, TLSClientConfig: cl.options.TLS,
			HandshakeTimeout: cl.options.Timeout, ReadBufferSize: firstBuffer, WriteBufferPool: &writeBuffers,
		}
		conn, response, err := dialer.DialContext(cl.c.Lifetime(), url, header)
		switch {
		case err == nil:
			return openWebSocket(cl.c, conn, cl.options), nil
		case response != nil:
			return nil, fmt.Errorf("network: %w: the server answered %s", err, response.Status)
		}
		return nil, err
	})
}

func openWebSocket(c *runtime.Context, conn *websocket.Conn, o Options) *WebSocket {
	conn.SetReadLimit(o.MaxBody)
	conn.SetCloseHandler(func(int, string) error { return nil }) // the socket answers, after what is queued
	return newSocket(c, conn.NetConn(), webSocketWire{conn, o.Timeout}, o)
}

type webSocketWire struct {
	conn    *websocket.Conn
	timeout time.Duration
}

// read waits for a message without limit, but not for the rest of one that has begun.
func (w webSocketWire) read() (Message, error) {
	_ = w.conn.SetReadDeadline(time.Time{}) // if it is closed, the read says so
	kind, message, err := w.conn.NextReader()
	if websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway, websocket.CloseNoStatusReceived) {
		return Message{}, io.EOF
	}
	if err != nil {
		return Message{}, err
	}
	_ = w.conn.SetReadDeadline(time.Now().Add(w.timeout))
	data, err := readAll(message)
	return Message{data, kind == websocket.BinaryMessage}, err
}

func (w webSocketWire) write(m Message) error {
	_ = w.conn.SetWriteDeadline(time.Now().Add(w.timeout)) // it only notes the time
	if m.Binary {
		return w.conn.WriteMessage(websocket.BinaryMessage, m.Data)
	}
	return w.conn.WriteMessage(websocket.TextMessage, m.Data)
}

func (w webSocketWire) end() error {
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	return w.conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(w.timeout))
}

func (w webSocketWire) offer(m Message) (Message, bool) { return m, false }
func (w webSocketWire) size(m Message) int              { return len(m.Data) }
func (w webSocketWire) halfOpen() bool                  { return false }
