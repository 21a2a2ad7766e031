// Package video sends the camera's pictures to pages, on a socket of their own,
// so that no command ever waits behind one.
//
// A viewer sends any short message to ask for a picture, and gets the newest
// that it has not seen: its tick as a little-endian float64, then the JPEG. So
// only one is ever on its way, and a slow viewer skips the rest.
package video

import (
	"bufio"
	"context"
	"encoding/binary"
	"math"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/pace"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Route is the pattern at which a [Stream] is served.
const Route = "GET /video"

// maxViewers is how many may watch at once.
const maxViewers = 16

const (
	patience      = 20 * time.Second // for a viewer to take a picture and ask again
	maxAskingSize = 64
	maxAskingRate = 200 * pace.ReadBytes // a second
)

// Stream is a verticle and an HTTP handler. It consumes frames only while someone watches.
type Stream struct {
	mu       sync.Mutex
	c        *runtime.Context
	viewers  map[chan topic.Frame]bool // each holds the newest frame that its viewer has not seen
	consumer bus.Consumer[topic.Frame]
}

// Start lets viewers in. They are sent away when the verticle is undeployed.
func (s *Stream) Start(c *runtime.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.c, s.viewers = c, map[chan topic.Frame]bool{}
	return nil
}

func (s *Stream) join(frames chan topic.Frame) (lifetime context.Context, admitted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.c == nil || len(s.viewers) == maxViewers {
		return nil, false
	}
	if s.viewers[frames] = true; len(s.viewers) == 1 {
		s.consumer = topic.SensorFrame.Subscribe(s.c, s.offer)
	}
	return s.c.Lifetime(), true
}

func (s *Stream) leave(frames chan topic.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.viewers, frames); len(s.viewers) == 0 {
		s.consumer.Unsubscribe()
	}
}

func (s *Stream) offer(m bus.Message[topic.Frame]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for frames := range s.viewers {
		select {
		case <-frames:
		default:
		}
		frames <- m.Body
	}
}

// ServeHTTP upgrades to a WebSocket, for a page of the same origin.
func (s *Stream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	frames := make(chan topic.Frame, 1)
	lifetime, admitted := s.join(frames)
	if !admitted {
		http.Error(w, "the video has no room for another viewer; close a page that shows it", http.StatusServiceUnavailable)
		return
	}
	defer s.leave(frames)
	ctx, hangUp := context.WithCancel(lifetime)
	defer hangUp()
	socket, err := new(websocket.Upgrader).Upgrade(pacedHijacker{w, pace.New(ctx, maxAskingRate)}, r, nil)
	if err != nil {
		return // it has answered
	}
	context.AfterFunc(ctx, func() { socket.Close() })

	asked := make(chan struct{}, 1)
	go func() {
		defer hangUp()
		readRequests(socket, asked)
	}()
	for {
		if _, ok := await(ctx, asked, time.After(patience)); !ok {
			return
		}
		if frame, ok := await(ctx, frames, nil); !ok || send(socket, frame) != nil {
			return
		}
	}
}

// pacedHijacker makes a flood of any kind of frame cost the car next to nothing.
type pacedHijacker struct {
	http.ResponseWriter
	pace *pace.Pace
}

func (h pacedHijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	return h.pace.Conn(conn), buffered, err
}

func readRequests(socket *websocket.Conn, asked chan<- struct{}) {
	socket.SetReadLimit(maxAskingSize)
	for {
		if _, _, err := socket.ReadMessage(); err != nil {
			return
		}
		select {
		case asked <- struct{}{}:
		default:
		}
	}
}

func await[T any](ctx context.Context, from <-chan T, timeout <-chan time.Time) (item T, came bool) {
	select {
	case item = <-from:
		return item, true
	case <-timeout:
	case <-ctx.Done():
	}
	return item, false
}

func send(socket *websocket.Conn, frame topic.Frame) error {
	if err := socket.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	tick := binary.LittleEndian.AppendUint64(nil, math.Float64bits(float64(frame.Tick)))
	return socket.WriteMessage(websocket.BinaryMessage, append(tick, frame.JPEG...))
}
