package bridge

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math"
	"sync"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/internal/quickjson"
)

// framing is how envelopes are carried in WebSocket messages.
type framing interface {
	// greeting and heartbeat are nil where the framing has none.
	greeting() []byte
	heartbeat() []byte
	// unpack appends a message's envelopes, which may be part of it.
	unpack(to [][]byte, message []byte) ([][]byte, error)
	// pack takes at least one parcel.
	pack(to *bufio.Writer, batch []parcel)
}

// writeMessage frames the parts as one WebSocket message (RFC 6455, section 5.2).
// The library's own writer takes locks and sets a deadline for each, which costs more than the rest of a delivery.
func writeMessage(to *bufio.Writer, opcode byte, parts ...[]byte) {
	const final, twoByteLength, eightByteLength = 0x80, 126, 127
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	header := append(to.AvailableBuffer(), final|opcode)
	switch {
	case length < twoByteLength:
		header = append(header, byte(length))
	case length <= math.MaxUint16:
		header = binary.BigEndian.AppendUint16(append(header, twoByteLength), uint16(length))
	default:
		header = binary.BigEndian.AppendUint64(append(header, eightByteLength), uint64(length))
	}
	_, _ = to.Write(header) // Flush has the error
	for _, part := range parts {
		_, _ = to.Write(part)
	}
}

// bare is one envelope in each message.
type bare struct{}

func (bare) greeting() []byte  { return nil }
func (bare) heartbeat() []byte { return nil }

func (bare) unpack(to [][]byte, message []byte) ([][]byte, error) { return append(to, message), nil }

func (bare) pack(to *bufio.Writer, batch []parcel) {
	for i := range batch {
		writeMessage(to, websocket.TextMessage, batch[i].parts()...)
	}
}

// sockJS carries envelopes as an array of strings, so they are JSON twice over.
type sockJS struct{}

func (sockJS) greeting() []byte  { return []byte("o") }
func (sockJS) heartbeat() []byte { return []byte("h") }

func (sockJS) unpack(to [][]byte, message []byte) ([][]byte, error) {
	if len(message) == 0 {
		return to, nil
	}
	if bytes.HasPrefix(message, []byte(`"`)) {
		text, err := quickjson.Decode[string](message)
		return append(to, []byte(text)), err
	}
	texts, err := quickjson.Decode[[]string](message)
	if err != nil {
		return to, err
	}
	for _, text := range texts {
		to = append(to, []byte(text))
	}
	return to, nil
}

var packBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (sockJS) pack(to *bufio.Writer, batch []parcel) {
	buffer := packBuffers.Get().(*[]byte)
	defer packBuffers.Put(buffer)
	text := append((*buffer)[:0], "a["...)
	for i := range batch {
		text = append(text, '"')
		for _, part := range batch[i].parts() {
			text = quickjson.AppendEscaped(text, part)
		}
		text = append(text, `",`...)
	}
	text[len(text)-1], *buffer = ']', text
	writeMessage(to, websocket.TextMessage, text)
}
