package bridge

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/carctl/carctl/bus"
)

// dialect is which of Vert.x's two bridges a session passes for. Their envelopes differ a little.
type dialect uint8

const (
	web dialect = iota
	tcp
)

var (
	pong         = []byte(`{"type":"pong"}`)
	closingBrace = []byte("}")
	sentEnd      = []byte(`,"headers":{},"send":true}`)
	publishedEnd = []byte(`,"headers":{},"send":false}`)
)

// sendOptions lets a TCP client's headers shorten the wait for a reply, and keep a message on this node.
func (d dialect) sendOptions(in inbound, timeout time.Duration) (options []bus.SendOption) {
	if len(in.Headers) > 0 {
		headers := in.headers()
		options = append(options, headers)
		if ms, err := strconv.ParseInt(headers.Get("timeout"), 10, 32); d == tcp && err == nil && ms > 0 {
			timeout = min(timeout, time.Duration(ms)*time.Millisecond)
		}
		if d == tcp && headers.Get("localOnly") == "true" {
			options = append(options, bus.LocalOnly())
		}
	}
	if in.ReplyAddress != "" {
		options = append(options, bus.Timeout(timeout))
	}
	return options
}

// deliveryPrefix is the start of every delivery to an address, up to its body.
func (d dialect) deliveryPrefix(address string, policy bus.Policy) []byte {
	switch {
	case d == web:
		return fmt.Appendf(nil, `{"type":"rec","address":%s,"body":`, mustMarshal(address))
	case policy.KeepLatest: // so that a client with a queue of its own can drop stale messages too
		return fmt.Appendf(nil, `{"type":"message","address":%s,"keepLatest":%d,"body":`, mustMarshal(address), policy.Size)
	default:
		return fmt.Appendf(nil, `{"type":"message","address":%s,"body":`, mustMarshal(address))
	}
}

// deliverySuffix is what follows a delivery's body.
func (d dialect) deliverySuffix(m message, replyAddress string) []byte {
	if len(m.Headers()) == 0 && replyAddress == "" {
		switch {
		case d == web:
			return closingBrace
		case m.Published():
			return publishedEnd
		default:
			return sentEnd
		}
	}
	var suffix []byte
	if replyAddress != "" { // of the bridge's making, with nothing to escape
		suffix = append(append(append(suffix, `,"replyAddress":"`...), replyAddress...), '"')
	}
	if d == tcp || len(m.Headers()) > 0 {
		headers := make(map[string]any, len(m.Headers()))
		for name, values := range m.Headers() {
			if headers[name] = values; len(values) == 1 {
				headers[name] = values[0]
			}
		}
		suffix = append(append(suffix, `,"headers":`...), mustMarshal(headers)...)
	}
	if d == tcp {
		suffix = strconv.AppendBool(append(suffix, `,"send":`...), !m.Published())
	}
	return append(suffix, '}')
}

// encodeError addresses an error to the client's callback if it has one. Vert.x
// does that only for failures, and leaves a refused request waiting for ever.
func (d dialect) encodeError(err error, address, replyAddress string) []byte {
	out := struct {
		Type        string `json:"type"`
		Address     string `json:"address,omitempty"`
		Body        string `json:"body,omitempty"`
		FailureCode int    `json:"failureCode"`
		FailureType string `json:"failureType"`
		Message     string `json:"message"`
		Source      string `json:"sourceAddress,omitempty"`
		Detail      string `json:"detail,omitempty"`
	}{Type: "err", Address: replyAddress, FailureCode: -1, FailureType: "ERROR", Message: err.Error()}
	if d == tcp && len(address) <= MaxAddressLength {
		out.Source = address
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		out.Body = refused.code
		if d == tcp { // whose clients look for the code in the message
			out.Detail = refused.detail
		} else if refused.detail != "" {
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
