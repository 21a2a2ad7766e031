package bridge

import (
	"bytes"
	"encoding/json"
)

// framing is how envelopes are carried in WebSocket messages.
type framing interface {
	// greeting and heartbeat are nil where the framing has none.
	greeting() []byte
	heartbeat() []byte
	unpack(message []byte) ([][]byte, error)
	pack(batch []*parcel, write func([]byte) error) error
}

// bare is one envelope in each message.
type bare struct{}

func (bare) greeting() []byte  { return nil }
func (bare) heartbeat() []byte { return nil }

func (bare) unpack(message []byte) ([][]byte, error) { return [][]byte{message}, nil }

func (bare) pack(batch []*parcel, write func([]byte) error) error {
	var text []byte
	for _, p := range batch {
		text = p.appendTo(text[:0])
		if err := write(text); err != nil {
			return err
		}
	}
	return nil
}

// sockJS carries envelopes as an array of strings, so they are JSON twice over.
type sockJS struct{}

func (sockJS) greeting() []byte  { return []byte("o") }
func (sockJS) heartbeat() []byte { return []byte("h") }

func (sockJS) unpack(message []byte) ([][]byte, error) {
	if len(message) == 0 {
		return nil, nil
	}
	texts := make([]string, 1)
	var into any = &texts
	if bytes.HasPrefix(message, []byte(`"`)) {
		into = &texts[0]
	}
	if err := json.Unmarshal(message, into); err != nil {
		return nil, err
	}
	envelopes := make([][]byte, len(texts))
	for i, text := range texts {
		envelopes[i] = []byte(text)
	}
	return envelopes, nil
}

func (sockJS) pack(batch []*parcel, write func([]byte) error) error {
	var text []byte
	texts := make([]string, len(batch))
	for i, p := range batch {
		text = p.appendTo(text[:0])
		texts[i] = string(text)
	}
	return write(append([]byte("a"), mustMarshal(texts)...))
}
