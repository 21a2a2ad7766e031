package bridge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/carctl/carctl/bus"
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
		return in, errors.New("the text is not UTF-8")
	case nestsDeeperThan(MaxNesting, text):
		return in, fmt.Errorf("the JSON nests more than %d deep", MaxNesting)
	}
	err = json.Unmarshal(text, &in)
	if in.Body == nil {
		in.Body = json.RawMessage("null")
	}
	return in, err
}

func nestsDeeperThan(limit int, text []byte) bool {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) <= limit {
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

// options makes strings of the header values, as Vert.x does.
func (in inbound) options() []bus.SendOption {
	if len(in.Headers) == 0 {
		return nil
	}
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
	return []bus.SendOption{headers}
}

// deliveryPrefix is the start of every delivery to an address, up to its body.
func deliveryPrefix(address string) []byte {
	return fmt.Appendf(nil, `{"type":"rec","address":%s,"body":`, mustMarshal(address))
}

// deliverySuffix is what follows a delivery's body.
func deliverySuffix(headers bus.Headers, replyAddress string) []byte {
	if len(headers) == 0 && replyAddress == "" {
		return closingBrace
	}
	rest := struct {
		ReplyAddress string         `json:"replyAddress,omitempty"`
		Headers      map[string]any `json:"headers,omitempty"`
	}{replyAddress, make(map[string]any, len(headers))}
	for name, values := range headers {
		if len(values) == 1 {
			rest.Headers[name] = values[0]
		} else {
			rest.Headers[name] = values
		}
	}
	suffix := mustMarshal(rest)
	suffix[0] = ','
	return suffix
}

var closingBrace = []byte("}")

// refusal is an envelope that the bridge would not act on.
type refusal struct {
	code   string // as Vert.x spells it
	detail string
}

func (r *refusal) Error() string { return r.code }

// encodeError addresses an error to the client's callback if it has one. Vert.x
// does that only for failures, and leaves a refused request waiting for ever.
func encodeError(err error, replyAddress string) []byte {
	out := struct {
		Type        string `json:"type"`
		Address     string `json:"address,omitempty"`
		Body        string `json:"body,omitempty"`
		FailureCode int    `json:"failureCode"`
		FailureType string `json:"failureType"`
		Message     string `json:"message"`
	}{Type: "err", Address: replyAddress, FailureCode: -1, FailureType: "ERROR", Message: err.Error()}
	if refused, ok := errors.AsType[*refusal](err); ok {
		out.Body = refused.code
		if refused.detail != "" {
			out.Message = refused.detail
		}
		return mustMarshal(out)
	}
	switch failure, failed := errors.AsType[*bus.Failure](err); {
	case failed:
		out.FailureType, out.FailureCode = "RECIPIENT_FAILURE", failure.Code
	case errors.Is(err, bus.ErrNoHandlers):
		out.FailureType = "NO_HANDLERS"
	case errors.Is(err, bus.ErrTimeout):
		out.FailureType = "TIMEOUT"
	case errors.Is(err, bus.ErrMailboxFull):
		out.FailureType, out.Body = "MAILBOX_FULL", "mailbox_full"
	case errors.Is(err, bus.ErrInvalid):
		out.Body = "invalid_body"
	case errors.Is(err, bus.ErrExclusive):
		out.Body = "access_denied"
	default:
		out.Body = "rejected"
	}
	return mustMarshal(out)
}

// mustMarshal is for values made of strings and whole numbers, which cannot fail.
func mustMarshal(v any) []byte {
	encoded, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return encoded
}
