package bridge

import (
	"bufio"
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/carctl/carctl/bus"
)

// Whatever a client sends, what the bridge writes is valid JSON text.
func FuzzEnvelope(f *testing.F) {
	f.Add([]byte(`{"type":"publish","address":"a","headers":{"h":[1,"x",null]},"body":{"k":"\ud800"}}`))
	f.Add([]byte(`{"type":"send","address":"a","replyAddress":"r\"","body":null}`))
	f.Add([]byte("{\"type\":\"send\",\"address\":\"\xff\"}"))
	b := bus.New(bus.Options{})
	f.Cleanup(b.Close)
	br, _ := New(b, Options{Inbound: []Permit{{}}, Outbound: []Permit{{}}})
	f.Fuzz(func(t *testing.T, text []byte) {
		out := newOutbox(1<<20, func() {})
		s := newSession(br, "fuzz", web, out)
		defer s.close()
		s.receive([]byte(`{"type":"register","address":"a"}`))
		s.receive(text)
		for _, p := range out.take(nil) {
			if written := bytes.Join(p.parts(), nil); !json.Valid(written) || !utf8.Valid(written) {
				t.Errorf("wrote %q", written)
			}
		}
	})
}

// Whatever arrives, a frame that is read is the one that was there, and within the limit.
func FuzzFrame(f *testing.F) {
	f.Add(AppendFrame(nil, []byte(`{"type":"ping"}`)))
	f.Add([]byte("GET / HTTP/1.1\r\n"))
	f.Add([]byte{0, 0, 0, 9, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit = 64
		payload, err := ReadFrame(bufio.NewReader(bytes.NewReader(data)), limit)
		if err == nil && (len(payload) > limit || !bytes.HasPrefix(data, AppendFrame(nil, payload))) || err != nil && err.Error() == "" {
			t.Errorf("read %q, %v", payload, err)
		}
	})
}
