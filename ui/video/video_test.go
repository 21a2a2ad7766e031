package video

import (
	"encoding/binary"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

type studio struct {
	*runtime.Runtime
	t      *testing.T
	url    string
	camera *bus.Endpoint
}

func newStudio(t *testing.T) *studio {
	rt, stream := runtime.New(runtime.Options{Lockstep: true}), new(Stream)
	if _, err := rt.Deploy(runtime.Spec{Name: "video"}, runtime.Use(stream)); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(stream)
	t.Cleanup(func() {
		rt.Close()
		server.Close()
	})
	return &studio{rt, t, strings.Replace(server.URL, "http", "ws", 1), rt.Bus().Endpoint(bus.EndpointOptions{})}
}

func (s *studio) watch() *websocket.Conn {
	socket, _, err := websocket.DefaultDialer.Dial(s.url, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { socket.Close() })
	_ = socket.SetReadDeadline(time.Now().Add(20 * time.Second))
	return socket
}

func (s *studio) shoot(tick topic.Tick) {
	_ = topic.SensorFrame.Publish(s.camera, topic.Frame{Tick: tick, JPEG: make([]byte, 100_000)})
	s.Advance(0)
}

func (s *studio) next(socket *websocket.Conn) topic.Tick {
	_ = socket.WriteMessage(websocket.TextMessage, nil)
	_, message, err := socket.ReadMessage()
	if err != nil || len(message) != 8+100_000 {
		s.t.Fatal(len(message), err)
	}
	return topic.Tick(math.Float64frombits(binary.LittleEndian.Uint64(message)))
}

func (s *studio) consumed() bool {
	return slices.ContainsFunc(s.Bus().Stats(), func(a bus.AddressStats) bool { return a.Address == topic.SensorFrame.Address() && a.Consumers > 0 })
}

func TestASlowViewerSkipsToTheNewestAndHoldsNobodyUp(t *testing.T) {
	s := newStudio(t)
	slow, quick := s.watch(), s.watch()
	for tick := topic.Tick(1); tick <= 300; tick++ {
		if s.shoot(tick); s.next(quick) != tick {
			t.Fatalf("the quick viewer missed %v", tick)
		}
		if math.Mod(float64(tick), 100) == 0 && s.next(slow) != tick {
			t.Fatalf("the slow viewer did not get %v", tick)
		}
	}
}

func TestFramesAreConsumedOnlyWhileSomeoneWatches(t *testing.T) {
	s := newStudio(t)
	before := s.consumed()
	socket := s.watch()
	if before || !s.consumed() {
		t.Fatalf("consumed before %v, and during %v", before, s.consumed())
	}
	socket.Close()
	for deadline := time.Now().Add(10 * time.Second); s.consumed(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still consumed")
		}
	}
}

func TestOtherOriginsAndTooManyViewersAreRefused(t *testing.T) {
	s := newStudio(t)
	refusal := func(header http.Header) int {
		_, response, _ := websocket.DefaultDialer.Dial(s.url, header)
		return response.StatusCode
	}
	if status := refusal(http.Header{"Origin": {"http://elsewhere.example"}}); status != http.StatusForbidden {
		t.Errorf("another origin: %d", status)
	}
	s = newStudio(t)
	for range maxViewers {
		s.watch()
	}
	if status := refusal(nil); status != http.StatusServiceUnavailable {
		t.Errorf("one too many: %d", status)
	}
}

func TestViewersAreSentAwayWhenTheCarIsRebuilt(t *testing.T) {
	s := newStudio(t)
	socket := s.watch()
	s.Close()
	if _, _, err := socket.ReadMessage(); !websocket.IsUnexpectedCloseError(err) {
		t.Error(err)
	}
}
