package cluster

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
)

// A batch is one NATS message. It has three numbers, and then records:
//
//	bytes of records sent before it, bytes received, how long ago the last of those came
//
// A record is its kind, its length in four bytes, and the fields below. Numbers
// are varints, and text has its length in front.
type kind byte

const (
	kindHello    kind = iota // JSON
	kindInterest             // address, consumers, tapped, mailbox size, keep latest, type
	kindSync                 // nothing
	kindSynced               // nothing
	kindFailure              // request ID, cause, code, text
	kindPiece                // flow, and part of a record that is too large for a batch
	kindReply                // request ID, then as below from the ask on
	kindPublish              // address, ask (0, or ID, timeout and reply type), headers, type, body
	kindSend
	kindOverheard
)

const recordHeader = 5

var errMalformed = errors.New("a node sent a malformed message")

func beginRecord(b []byte, k kind) []byte { return append(b, byte(k), 0, 0, 0, 0) }

func endRecord(record []byte) {
	binary.LittleEndian.PutUint32(record[1:], uint32(len(record)-recordHeader))
}

// recordLength includes the header. It is -1 if that is cut short or above the limit.
func recordLength(b []byte) int {
	if len(b) < recordHeader || binary.LittleEndian.Uint32(b[1:]) > MaxMessage {
		return -1
	}
	return recordHeader + int(binary.LittleEndian.Uint32(b[1:]))
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

func appendHeaders(b []byte, headers bus.Headers) []byte {
	b = appendNumbers(b, uint64(len(headers)))
	for name, values := range headers {
		b = appendNumbers(appendText(b, name), uint64(len(values)))
		for _, value := range values {
			b = appendText(b, value)
		}
	}
	return b
}

// reader takes fields off the front of rest. After an error it yields zeros.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail() { r.rest, r.err = nil, errMalformed }

func (r *reader) number() uint64 {
	n, length := binary.Uvarint(r.rest)
	if length <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[length:]
	return n
}

func (r *reader) upTo(limit int) int { return int(min(r.number(), uint64(limit))) }

func (r *reader) duration() time.Duration { return time.Duration(min(r.number(), math.MaxInt64/4)) }

// count is the number of things that follow, each of a byte or more.
func (r *reader) count() int {
	n := r.number()
	if n > uint64(len(r.rest)) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *reader) text() []byte {
	n := r.count()
	text := r.rest[:n]
	r.rest = r.rest[n:]
	return text
}

func (r *reader) headers() (headers bus.Headers) {
	for n := r.count(); n > 0 && r.err == nil; n-- {
		if headers == nil {
			headers = bus.Headers{}
		}
		name, values := string(r.text()), []string(nil)
		for n := r.count(); n > 0 && r.err == nil; n-- {
			values = append(values, string(r.text()))
		}
		headers[name] = values
	}
	return headers
}

// causes are the errors that keep their identity across a link. Any other
// arrives as its text alone.
var causes = []error{bus.ErrNoHandlers, bus.ErrTimeout, bus.ErrRecipient, bus.ErrMailboxFull, bus.ErrInvalid, bus.ErrExclusive, bus.ErrClosed}

func appendFailure(b []byte, err error) []byte {
	code := 0
	if failure, ok := errors.AsType[*bus.Failure](err); ok {
		code = failure.Code
	}
	cause := slices.IndexFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	text := err.Error()
	return appendText(appendNumbers(b, uint64(cause+1), uint64(code)), text[:min(len(text), MaxMessage/2)])
}

func (r *reader) failure() error {
	cause, code, text := r.upTo(len(causes)), int(r.number()), string(r.text())
	switch {
	case cause == 0:
		return errors.New(text)
	case errors.Is(causes[cause-1], bus.ErrRecipient):
		return &bus.Failure{Code: code, Message: text}
	case causes[cause-1].Error() == text:
		return causes[cause-1]
	default:
		return &relayed{text, causes[cause-1]}
	}
}

type relayed struct {
	text  string
	cause error
}

func (e *relayed) Error() string { return e.text }
func (e *relayed) Unwrap() error { return e.cause }
