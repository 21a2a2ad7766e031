package network_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
	"github.com/carctl/carctl/runtime/stream"
)

func closing[T any](s *network.Socket[T]) <-chan error {
	closed := make(chan error, 1)
	s.OnClose(func(err error) { closed <- err })
	return closed
}

func echo(c *runtime.Context) http.Handler {
	return network.WebSocketHandler(c, func(s *network.WebSocket, _ *http.Request) { stream.Pipe(c, s, s) })
}

func TestTCPEchoesThroughAProxyAfterTheClientHasEnded(t *testing.T) {
	transports(t, func(t *testing.T, _ string, server, client network.Options) {
		c := verticle(t)
		cl := network.NewClient(c, client)
		origin := serveTCP(t, c, func(s *network.TCP) { stream.Pipe(c, s, s) }, server)
		proxy := serveTCP(t, c, func(near *network.TCP) {
			runtime.Then(cl.TCP(origin), func(far *network.TCP) runtime.Future[[]struct{}] {
				return runtime.All(c, stream.Pipe(c, near, far), stream.Pipe(c, far, near))
			})
		}, server)

		sent := make([]byte, 1<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
		s := await(t, cl.TCP(proxy))
		s.Write(sent)
		s.End()
		var got []byte
		for {
			piece, err := outcome(s.Read())
			if got = append(got, piece...); err != nil {
				break
			}
		}
		if err := receive(t, closing(s)); err != nil || !bytes.Equal(got, sent) {
			t.Errorf("%d of %d bytes came back: %v", len(got), len(sent), err)
		}
		if _, err := outcome(s.Write(sent)); !errors.Is(err, net.ErrClosed) {
			t.Error(err)
		}
	})
}

func TestWebSocketsKeepMessagesWholeAndEndInOrder(t *testing.T) {
	transports(t, func(t *testing.T, secure string, server, client network.Options) {
		c := verticle(t)
		s := await(t, network.NewClient(c, client).WebSocket("ws"+secure+"://"+serveHTTP(t, c, echo(c), server), nil))
		messages := []network.Message{{Data: []byte("text")}, {}, {Data: make([]byte, 200_000), Binary: true}}
		for _, m := range messages {
			s.Write(m)
		}
		s.End()
		for i, want := range messages {
			if got := await(t, s.Read()); got.Binary != want.Binary || !bytes.Equal(got.Data, want.Data) {
				t.Errorf("message %d differs", i)
			}
		}
		if _, err := outcome(s.Read()); !errors.Is(err, io.EOF) {
			t.Error(err)
		}
		if err := receive(t, closing(s)); err != nil {
			t.Error(err)
		}
	})
}

func TestWebSocketsRefuseOtherPagesAndLargeMessages(t *testing.T) {
	c := verticle(t)
	cl, foreign := network.NewClient(c, network.Options{}), http.Header{"Origin": {"http://elsewhere.example"}}
	if _, err := outcome(cl.WebSocket("ws://"+serveHTTP(t, c, echo(c), network.Options{}), foreign)); err == nil || !strings.Contains(err.Error(), "403") {
		t.Error(err)
	}
	lenient := network.Options{MaxBody: 4, CheckOrigin: func(*http.Request) bool { return true }}
	s := await(t, cl.WebSocket("ws://"+serveHTTP(t, c, echo(c), lenient), foreign))
	s.Write(network.Message{Data: []byte("five!")})
	if _, err := outcome(s.Read()); !websocket.IsCloseError(err, websocket.CloseMessageTooBig) {
		t.Error(err)
	}
}

// pair returns the two ends of a connection: a verticle's, and package net's.
func pair(t *testing.T, c *runtime.Context, o network.Options) (*network.TCP, net.Conn) {
	accepted := make(chan *network.TCP, 1)
	conn := dial(t, serveTCP(t, c, func(s *network.TCP) { accepted <- s }, o), "")
	return receive(t, accepted), conn
}

func TestAVerticleThatDoesNotReadHoldsItsPeerBack(t *testing.T) {
	s, conn := pair(t, verticle(t), network.Options{})
	sent := 0
	for piece, err := make([]byte, 1<<20), error(nil); !errors.Is(err, os.ErrDeadlineExceeded); {
		_ = conn.SetWriteDeadline(time.Now().Add(50 * time.Millisecond))
		var n int
		n, err = conn.Write(piece)
		if sent += n; sent > 256<<20 {
			t.Fatal("nothing held the writer back")
		}
	}
	for got := 0; got < sent; {
		got += len(await(t, s.Read()))
	}
}

func TestAPeerThatDoesNotReadIsDropped(t *testing.T) {
	piece := make([]byte, 1<<20)
	t.Run("by a writer that does not wait", func(t *testing.T) {
		s, _ := pair(t, verticle(t), network.Options{})
		for range 256 {
			s.Write(piece)
		}
		if err := receive(t, closing(s)); !errors.Is(err, network.ErrBacklog) {
			t.Error(err)
		}
	})
	t.Run("by one that does", func(t *testing.T) {
		s, _ := pair(t, verticle(t), network.Options{Timeout: 50 * time.Millisecond})
		var err error
		for err == nil {
			_, err = outcome(s.Write(piece))
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error(err)
		}
	})
}

func TestCloseSendsWhatWasWritten(t *testing.T) {
	s, conn := pair(t, verticle(t), network.Options{})
	if _, err := conn.Write(make([]byte, 10_000)); err != nil { // which is never read
		t.Fatal(err)
	}
	s.Write([]byte("goodbye"))
	s.Close()
	if got := rest(t, conn); got != "goodbye" {
		t.Error(got)
	}
	conn.Close()
	if err := receive(t, closing(s)); err != nil {
		t.Error(err)
	}
}

func TestAHalfClosedSocketDoesNotStayForEver(t *testing.T) {
	s, _ := pair(t, verticle(t), network.Options{Timeout: 20 * time.Millisecond})
	s.Close()
	if err := receive(t, closing(s)); err != nil {
		t.Error(err)
	}
}

func TestUndeployingClosesSockets(t *testing.T) {
	c := verticle(t)
	_, conn := pair(t, c, network.Options{})
	ws := await(t, network.NewClient(verticle(t), network.Options{}).WebSocket("ws://"+serveHTTP(t, c, echo(c), network.Options{}), nil))
	if err := c.Deployment().Undeploy(); err != nil {
		t.Fatal(err)
	}
	if got, err := rest(t, conn), receive(t, closing(ws)); got != "" || err == nil {
		t.Error(got, err)
	}
}

func TestConnectionsBeyondTheLimitWait(t *testing.T) {
	accepted := make(chan *network.TCP, 2)
	address := serveTCP(t, verticle(t), func(s *network.TCP) { accepted <- s }, network.Options{MaxConnections: 1})
	conn := dial(t, address, "")
	first := receive(t, accepted)
	dial(t, address, "")
	select {
	case <-accepted:
		t.Fatal("the second did not wait")
	case <-time.After(20 * time.Millisecond):
	}
	conn.Close()
	first.Close()
	receive(t, accepted)
}
