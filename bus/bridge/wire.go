package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/quickjson"
)

// inbound is an envelope from a client.
type inbound struct {
	Type         string                     `json:"type"`
	Address      string                     `json:"address"`
	ReplyAddress string                     `json:"replyAddress"`
	Headers      map[string]json.RawMessage `json:"headers"`
	Body         json.RawMessage            `json:"body"`
	// A reply that has a failure code fails its request.
	FailureCode *int   `json:"failureCode"`
	Message     string `json:"message"`
}

func decode(text []byte) (in inbound, err error) {
	switch {
	case !utf8.Valid(text): // passed on, it would make browsers close their sockets
		return in, &refusal{"invalid_json", "the text is not UTF-8"}
	case nestsDeeperThan(MaxNesting, text):
		return in, &refusal{"invalid_json", fmt.Sprintf("the JSON nests more than %d deep", MaxNesting)}
	}
	if in, err = quickjson.Decode[inbound](text); err != nil {
		return in, &refusal{"invalid_json", err.Error()}
	}
	if in.Body == nil {
		in.Body = json.RawMessage("null")
	}
	return in, nil
}

func nestsDeeperThan(limit int, text []byte) bool {
	if len(text) <= limit || bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) <= limit {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= limit; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > limit
}

// headers makes strings of the header values, as Vert.x does.
func (in inbound) headers() bus.Headers {
	headers := make(bus.Headers, len(in.Headers))
	for name, raw := range in.Headers {
		var values []json.RawMessage
		if json.Unmarshal(raw, &values) != nil {
			values = []json.RawMessage{raw}
		}
		for _, value := range values {
			text := string(value)
			_ = json.Unmarshal(value, &text) // anything but a string stays as it was written
			headers[name] = append(headers[name], text)
		}
	}
	return headers
}

// refusal is an envelope that the bridge would not act on.
type refusal struct {
	code   string // as Vert.x spells it
	detail string
}

func (r *refusal) Error() string { return r.code }

// mustMarshal is for values made of strings and whole numbers, which cannot fail.
func mustMarshal(v any) []byte {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}
