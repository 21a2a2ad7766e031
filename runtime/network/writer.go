package network

import (
	"cmp"
	"crypto/tls"
	"io"
	"time"
)

// This file is a socket's writer and its ways of ending. The lock is held in all but writeAll, peerEnded and abort.

func (s *Socket[T]) cost(w pendingWrite[T]) int64 { return int64(s.wire.size(w.item)) + writeOverhead }

// send spares an item the trip to a writer if the operating system has room for it now.
func (s *Socket[T]) send(item T, done func(struct{}, error)) {
	whole := false
	if len(s.writes) == 0 {
		item, whole = s.wire.offer(item)
	}
	if !whole {
		s.queue(pendingWrite[T]{item: item, done: done})
		return
	}
	done(struct{}{}, nil)
	s.settle()
}

// queue starts a writer if there is none: a quiet socket has only its reader.
func (s *Socket[T]) queue(w pendingWrite[T]) {
	s.backlog += s.cost(w)
	if s.writes = append(s.writes, w); len(s.writes) == 1 {
		go s.writeAll(w)
	}
}

func (s *Socket[T]) writeAll(w pendingWrite[T]) {
	for more := true; more; {
		var err error
		if w.end {
			err = s.wire.end()
		} else {
			err = s.wire.write(w.item)
		}
		s.mu.Lock()
		w, more = s.wrote(w, err)
		s.mu.Unlock()
	}
}

func (s *Socket[T]) wrote(w pendingWrite[T], err error) (next pendingWrite[T], more bool) {
	if err != nil && (!w.end || !s.peerDone) { // a peer that has ended need not wait for our end
		s.finish(err)
	}
	if s.closed {
		return next, false
	}
	w.done(struct{}{}, nil)
	s.writes[0], s.writes = next, s.writes[1:]
	s.backlog -= s.cost(w)
	s.endSent = w.end
	s.settle()
	if len(s.writes) == 0 {
		return next, false
	}
	return s.writes[0], true
}

func (s *Socket[T]) end(done func(struct{}, error)) {
	if s.ended {
		done(struct{}{}, nil)
		return
	}
	s.ended = true
	s.queue(pendingWrite[T]{end: true, done: done})
}

func (s *Socket[T]) peerEnded() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peerDone = true
	s.stopReading(io.EOF)
	s.settle()
	if !s.wire.halfOpen() {
		s.c.Post(s.Close) // by way of the loop, so that the last message may still be answered
	}
}

// settle closes a socket that both sides have ended, and one that reads no more once it has been idle for the timeout.
func (s *Socket[T]) settle() {
	switch {
	case s.closed || s.readErr == nil:
	case s.peerDone && s.endSent:
		s.finish(nil)
	case s.linger != nil:
		s.linger.Reset(s.options.Timeout)
	default:
		s.linger = time.AfterFunc(s.options.Timeout, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if len(s.writes) == 0 {
				s.finish(nil)
			}
		})
	}
}

func (s *Socket[T]) abort(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finish(why)
}

// finish is the one way in which a socket goes.
func (s *Socket[T]) finish(why error) {
	if s.closed {
		return
	}
	s.closed, s.ended = true, true
	if secure, ok := s.conn.(*tls.Conn); ok {
		secure.NetConn().Close() // TLS would first write a goodbye, which may block
	} else {
		s.conn.Close()
	}
	s.withdraw()
	if s.linger != nil {
		s.linger.Stop()
	}
	s.stopReading(cmp.Or(why, io.EOF))
	for _, w := range s.writes {
		w.done(struct{}{}, why)
	}
	s.writes = nil
	s.report(why, nil)
}
