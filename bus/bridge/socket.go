package bridge

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/internal/pace"
)

// An oversized message is refused and skipped. One this many times the limit closes the socket.
const skipFactor = 16

// socket carries a session over a WebSocket, with a goroutine for each direction.
type socket struct {
	bridge  *Bridge
	framing framing
	alive   context.Context
	hangUp  context.CancelFunc
	ws      *websocket.Conn
	pace    *pace.Pace
}

func newSocket(br *Bridge, f framing) *socket {
	s := &socket{bridge: br, framing: f}
	s.alive, s.hangUp = context.WithCancel(br.open)
	s.pace = pace.New(s.alive, br.options.MaxRate)
	return s
}

var (
	writeBuffers sync.Pool // spares each socket a buffer for the library's writer, which is not used
	readBuffers  = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

func (s *socket) serve(w http.ResponseWriter, r *http.Request) {
	defer s.hangUp()
	options := &s.bridge.options
	upgrader := websocket.Upgrader{CheckOrigin: options.CheckOrigin, WriteBufferPool: &writeBuffers, HandshakeTimeout: options.IdleTimeout}
	hijack := &pacingHijacker{ResponseWriter: w, pace: pace.New(s.alive, options.MaxRate*pace.ReadBytes)}
	var err error
	if s.ws, err = upgrader.Upgrade(hijack, r, nil); err != nil {
		return // Upgrade has answered
	}
	context.AfterFunc(s.alive, func() { _ = s.ws.Close() })

	out := newOutbox(options.MaxQueuedBytes, s.hangUp)
	conversation := newSession(s.bridge, r.RemoteAddr, web, out)
	defer conversation.close()
	go func() {
		defer s.hangUp()
		_ = s.writeAll(out, hijack.conn) // any error ends the socket, and there is nobody to tell
	}()
	_ = s.readAll(conversation, hijack.conn)
}

func (s *socket) readAll(conversation *session, conn *sharedConn) error {
	options := &s.bridge.options
	heard := func() { conn.renewal = options.IdleTimeout }
	s.ws.SetPongHandler(func(string) error { heard(); return s.pace.Wait(1) })
	answerPing := s.ws.PingHandler()
	s.ws.SetPingHandler(func(text string) error { return errors.Join(s.pace.Wait(1), answerPing(text)) })
	s.ws.SetReadLimit(skipFactor * int64(options.MaxMessageBytes))
	var envelopes [][]byte
	for limited := new(io.LimitedReader); ; {
		heard()
		_, reader, err := s.ws.NextReader()
		if err != nil {
			return err
		}
		buffer := readBuffers.Get().(*bytes.Buffer)
		buffer.Reset()
		limited.R, limited.N = reader, int64(options.MaxMessageBytes)+1
		if _, err := buffer.ReadFrom(limited); err != nil {
			return err
		}
		text := buffer.Bytes()
		envelopes = envelopes[:0]
		if len(text) > options.MaxMessageBytes {
			conversation.refuse(errTooLarge(options.MaxMessageBytes), inbound{})
		} else if envelopes, err = s.framing.unpack(envelopes, text); err != nil {
			envelopes = nil
			conversation.refuse(&refusal{"invalid_json", err.Error()}, inbound{})
		}
		for _, envelope := range envelopes {
			if err := s.pace.Wait(1); err != nil {
				return err
			}
			conversation.receive(envelope)
		}
		clear(envelopes)
		readBuffers.Put(buffer)
		if len(envelopes) == 0 {
			if err := s.pace.Wait(1); err != nil {
				return err
			}
		}
	}
}

func (s *socket) writeAll(out *outbox, conn *sharedConn) error {
	patience := s.bridge.options.IdleTimeout
	say := func(to *bufio.Writer, text []byte) {
		if text != nil {
			writeMessage(to, websocket.TextMessage, text)
		}
	}
	pings := time.NewTicker(patience / 3)
	defer pings.Stop()
	var batch []parcel
	err := conn.batch(patience, func(to *bufio.Writer) { say(to, s.framing.greeting()) })
	for err == nil {
		select {
		case <-s.alive.Done():
			return nil
		case <-pings.C:
			err = conn.batch(patience, func(to *bufio.Writer) {
				// Browsers answer these even in a background tab, where their own timers are throttled.
				writeMessage(to, websocket.PingMessage)
				say(to, s.framing.heartbeat())
			})
		case <-out.ready:
			if batch = out.take(batch[:0]); len(batch) > 0 {
				err = conn.batch(patience, func(to *bufio.Writer) { s.framing.pack(to, batch) })
				clear(batch)
			}
		}
	}
	return err
}
