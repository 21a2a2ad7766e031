package sensor

import (
	"io"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/topic"
)

// session is one opening of a device. Nothing registered with it runs after its end.
type session struct {
	*supervisor
	device io.Closer // belongs to the verticle's blocking work, which runs in order
	ended  bool
}

// alive follows each good reading.
func (s *session) alive() {
	s.watchdog.Reset(s.silence)
	s.report(topic.Working, "")
}

// fail reports an error, if there is one, and starts afresh after a pause.
func (s *session) fail(err error) {
	if err == nil || s.ended {
		return
	}
	s.report(topic.Failed, err.Error())
	s.end(func() { s.c.After(retryAfter, s.connect) })
}

func (s *session) end(closed func()) {
	s.ended = true
	s.watchdog.Stop()
	offLoop(s.c, func() error {
		if device := s.device; device != nil {
			s.device = nil
			return device.Close()
		}
		return nil
	}, func(error) { closed() }) // a device that has gone may well fail to close
}

// after runs work off the loop, once.
func (s *session) after(d time.Duration, work func() error) {
	s.c.After(d, func() {
		if !s.ended {
			offLoop(s.c, work, s.fail)
		}
	})
}

// every runs f on the loop.
func (s *session) every(period time.Duration, f func()) {
	s.c.Post(func() {
		var timer *bus.Timer
		timer = s.c.Every(period, func() {
			if s.ended {
				timer.Stop()
			} else {
				f()
			}
		})
	})
}

// poll runs read off the loop and then use on it, with the time at which the
// read began. It skips a turn while a read is still under way.
func (s *session) poll(period time.Duration, read func() error, use func(at time.Duration)) {
	busy := false
	s.every(period, func() {
		if busy {
			return
		}
		busy = true
		at := s.c.Now()
		offLoop(s.c, read, func(err error) {
			busy = false
			if s.fail(err); !s.ended {
				use(at)
			}
		})
	})
}

// maxWaiting bounds the items that wait for a stalled loop. Past it, they are all dropped.
const maxWaiting = 4096

// inbox is the [Sink] that carries a device's items to the loop, each with its time of arrival.
type inbox[T any] struct {
	session *session
	handle  func([]arrival[T])

	mu      sync.Mutex
	waiting []arrival[T]
	spare   []arrival[T] // belongs to the loop
}

type arrival[T any] struct {
	at   time.Duration
	item T
}

// listen gives handle all that has arrived since its last call, so that it can tell a backlog.
func listen[T any](s *session, handle func([]arrival[T])) Sink[T] {
	return &inbox[T]{session: s, handle: handle}
}

func (b *inbox[T]) Put(item T) {
	b.mu.Lock()
	first := len(b.waiting) == 0
	if len(b.waiting) == maxWaiting {
		b.waiting = b.waiting[:0]
	}
	b.waiting = append(b.waiting, arrival[T]{b.session.c.Now(), item})
	b.mu.Unlock()
	if first {
		b.session.c.Post(b.drain)
	}
}

func (b *inbox[T]) drain() {
	b.mu.Lock()
	batch := b.waiting
	b.waiting = b.spare[:0]
	b.mu.Unlock()
	b.spare = batch
	if !b.session.ended {
		b.handle(batch)
	}
	clear(batch)
}

func (b *inbox[T]) Lost(err error) { b.session.c.Post(func() { b.session.fail(err) }) }
