package inspect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
)

// Limits on what a client sends.
const (
	MaxMessageBytes = 2 << 20
	maxTimeout      = 10 * time.Minute
)

// Verb says how a message is delivered.
type Verb string

// The verbs.
const (
	Publish Verb = "publish"
	Send    Verb = "send"
	Request Verb = "request"
)

// Message is something for a node to put on its bus.
type Message struct {
	Verb    Verb            `json:"verb"`
	Address string          `json:"address"`
	Body    json.RawMessage `json:"body,omitempty"`
	Headers bus.Headers     `json:"headers,omitempty"`
	// Timeout and Trace are for a request.
	Timeout time.Duration `json:"timeout,omitempty"`
	Trace   bool          `json:"trace,omitempty"`
}

// Outcome is what became of a [Message].
type Outcome struct {
	Reply json.RawMessage `json:"reply,omitempty"`
	Error string          `json:"error,omitempty"`
	Trace []Step          `json:"trace,omitempty"`
}

func (m Message) validate() error {
	if m.Verb != Publish && m.Verb != Send && m.Verb != Request {
		return errors.New("the verb must be publish, send or request")
	}
	return cmp.Or(CheckAddress(m.Address), CheckTimeout(cmp.Or(m.Timeout, bus.DefaultTimeout)))
}

// CheckAddress reports an address that a server would refuse for its length.
func CheckAddress(address string) error {
	if address == "" || len(address) > bridge.MaxAddressLength {
		return fmt.Errorf("an address must have from 1 to %d bytes", bridge.MaxAddressLength)
	}
	return nil
}

// CheckTimeout reports a timeout that a server would refuse.
func CheckTimeout(timeout time.Duration) error {
	if timeout <= 0 || timeout > maxTimeout {
		return fmt.Errorf("the timeout must be above 0, and %v at most", maxTimeout)
	}
	return nil
}

func (s *Server) serveMessage(w http.ResponseWriter, r *http.Request) {
	m := Message{Body: json.RawMessage("null")}
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxMessageBytes)).Decode(&m)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		err = fmt.Errorf("a message may have %d MiB", MaxMessageBytes>>20)
	}
	if err = cmp.Or(err, m.validate()); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// To the bus it is a bridge's connection, which ends with this message.
	from := s.bus.Endpoint(bus.EndpointOptions{Name: "carctl bus", Kind: bus.Connection, Placement: bus.Relay})
	defer from.Close()
	if err := s.maySend(r, from.Origin(), m.Address, m.Body); err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	var outcome Outcome
	switch to := bus.At[json.RawMessage](m.Address); m.Verb {
	case Publish:
		err = to.Publish(from, m.Body, m.Headers)
	case Send:
		err = to.Send(from, m.Body, m.Headers)
	case Request:
		outcome, err = s.request(r, from, to, m)
	}
	if failure, ok := errors.AsType[*bus.Failure](err); ok && failure.Code > 0 {
		outcome.Error = fmt.Sprintf("%v (code %d)", err, failure.Code)
	} else if err != nil {
		outcome.Error = err.Error()
	}
	writeJSON(w, outcome)
}

func (s *Server) request(r *http.Request, from *bus.Endpoint, to bus.Topic[json.RawMessage], m Message) (Outcome, error) {
	finish := func() []Step { return nil }
	if m.Trace && !s.options.AllMaySee && !s.options.Owner(r) {
		return Outcome{}, errNotOwner
	} else if m.Trace {
		name, headers := s.traces.begin(func() {}), bus.Headers{}
		maps.Copy(headers, m.Headers)
		headers[bus.TraceHeader] = []string{name}
		m.Headers, finish = headers, func() []Step { return s.traces.finish(name, s.options.Name()) }
	}
	reply, err := bus.Call[json.RawMessage](r.Context(), from, to, m.Body, m.Headers, bus.Timeout(m.Timeout))
	return Outcome{Reply: reply.Body, Trace: finish()}, err
}
