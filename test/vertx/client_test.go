//go:build system

package vertx

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/bus/bridge"
)

// server is where a pair of bridges listens.
type server struct{ http, tcp string }

// client carries envelopes over one of the transports.
type client struct {
	conn  net.Conn
	write func(envelope string) error
	read  func() (envelopes []string, err error)
}

var transports = map[string]func(*testing.T, server) client{"sockjs": dialSockJS, "websocket": dialBare, "tcp": dialTCP}

func dialWebSocket(t *testing.T, url string) client {
	ws, _, err := new(websocket.Dialer).Dial(url, nil)
	must(t, err)
	return client{
		conn:  ws.NetConn(),
		write: func(text string) error { return ws.WriteMessage(websocket.TextMessage, []byte(text)) },
		read: func() ([]string, error) {
			_, text, err := ws.ReadMessage()
			return []string{string(text)}, err
		},
	}
}

func dialBare(t *testing.T, s server) client {
	return dialWebSocket(t, "ws://"+s.http+"/eventbus/websocket")
}

func dialSockJS(t *testing.T, s server) client {
	ws := dialWebSocket(t, "ws://"+s.http+"/eventbus/000/"+rand.Text()+"/websocket")
	must(t, ws.conn.SetReadDeadline(time.Now().Add(patience)))
	if frames, err := ws.read(); err != nil || frames[0] != "o" {
		t.Fatal("SockJS did not open:", frames, err)
	}
	return client{
		conn: ws.conn,
		write: func(envelope string) error {
			frame, _ := json.Marshal([]string{envelope}) // strings always encode
			return ws.write(string(frame))
		},
		read: func() (envelopes []string, err error) {
			frames, err := ws.read()
			if array, carries := strings.CutPrefix(frames[0], "a"); carries {
				err = json.Unmarshal([]byte(array), &envelopes)
			}
			return envelopes, err
		},
	}
}

func dialTCP(t *testing.T, s server) client {
	conn, err := net.Dial("tcp", s.tcp)
	must(t, err)
	in := bufio.NewReader(conn)
	return client{
		conn: conn,
		write: func(envelope string) error {
			_, err := conn.Write(bridge.AppendFrame(nil, []byte(envelope)))
			return err
		},
		read: func() ([]string, error) {
			envelope, err := bridge.ReadFrame(in, 1<<20)
			return []string{string(envelope)}, err
		},
	}
}
