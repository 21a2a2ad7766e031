package bridge

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/carctl/carctl/internal/pace"
)

// Stream is one client that speaks the TCP bridge's protocol, over any connection.
type Stream struct {
	// Extra, if set, is offered each envelope whose type is not the protocol's,
	// and reports whether it knows it. All before that envelope are in effect.
	Extra func(kind string, envelope []byte) bool

	bridge *Bridge
	name   string
	conn   io.ReadWriteCloser
	reader *bufio.Reader
	outbox *outbox
	pace   *pace.Pace
	alive  context.Context
	hangUp context.CancelCauseFunc
}

var errBehind = errors.New("it fell too far behind in reading")

// Stream prepares to serve a client that is already trusted, as the origin of this name.
func (br *Bridge) Stream(name string, conn io.ReadWriteCloser) *Stream {
	s := &Stream{bridge: br, name: name, conn: conn}
	s.alive, s.hangUp = context.WithCancelCause(br.open)
	s.pace = pace.New(s.alive, br.options.MaxRate)
	s.reader = bufio.NewReaderSize(pace.New(s.alive, br.options.MaxRate*pace.ReadBytes).Reader(conn), 16<<10)
	s.outbox = newOutbox(br.options.MaxQueuedBytes, func() { s.hangUp(errBehind) })
	return s
}

// Tell queues an envelope for the client, and never blocks.
func (s *Stream) Tell(envelope []byte) { s.outbox.add(&parcel{prefix: envelope}) }

// Serve runs until the client or the bridge ends, closes the connection, and returns the cause.
func (s *Stream) Serve() error { return s.serve(func(*session) error { return nil }) }

func (s *Stream) serve(opening func(*session) error) error {
	context.AfterFunc(s.alive, func() { _ = s.conn.Close() })
	if err := s.bridge.admit(); err != nil {
		s.hangUp(err)
		return err
	}
	defer s.bridge.dismiss()
	conversation := newSession(s.bridge, s.name, tcp, s.outbox)
	defer conversation.close()
	err := opening(conversation)
	if err == nil {
		go s.writeAll()
		err = s.readAll(conversation)
	}
	s.hangUp(err)
	return context.Cause(s.alive)
}

func (s *Stream) readAll(conversation *session) error {
	options := &s.bridge.options
	for {
		text, err := ReadFrame(s.reader, options.MaxMessageBytes)
		if err == nil {
			s.receive(conversation, text)
		} else if long, ok := errors.AsType[*FrameError](err); ok && long.Length <= min(skipFactor*long.Limit, maxSkipped) {
			conversation.refuse(errTooLarge(options.MaxMessageBytes), inbound{})
			_, err = s.reader.Discard(int(long.Length))
		}
		if err == nil {
			err = s.pace.Wait(1)
		}
		if err != nil {
			return err
		}
	}
}

// maxSkipped is less than any four characters of text give, if read as a length.
const maxSkipped = 128 << 20

func (s *Stream) receive(conversation *session, text []byte) {
	in, err := decode(text)
	if err == nil {
		switch in.Type {
		case "ping", "register", "unregister", "send", "publish":
		default:
			if s.Extra != nil && s.Extra(in.Type, text) {
				return
			}
		}
		err = conversation.act(in)
	}
	if err != nil {
		conversation.refuse(err, in)
	}
}

func (s *Stream) writeAll() {
	var batch []parcel
	for {
		select {
		case <-s.alive.Done():
			return
		case <-s.outbox.ready:
		}
		batch = s.outbox.take(batch[:0])
		err := s.write(batch...)
		clear(batch)
		if err == nil {
			continue
		}
		// A client that has only closed may have last words, which the reader will find.
		if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
			s.hangUp(err)
		}
		return
	}
}

func (s *Stream) write(batch ...parcel) error {
	if conn, ok := s.conn.(net.Conn); ok {
		_ = conn.SetWriteDeadline(time.Now().Add(s.bridge.options.IdleTimeout)) // if it is closed, the write says so
	}
	return writeBatch(s.conn, func(buffer *bufio.Writer) {
		for i := range batch {
			p := &batch[i]
			length := binary.BigEndian.AppendUint32(buffer.AvailableBuffer(), uint32(p.size()-parcelOverhead))
			for _, part := range [...][]byte{length, p.prefix, p.message.Body, p.suffix} {
				_, _ = buffer.Write(part) // Flush has the error
			}
		}
	})
}
