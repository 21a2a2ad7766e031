package inspect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/carctl/carctl/bus"
)

// ErrUnpaired means that the node does not take the client's token.
var ErrUnpaired = errors.New("the node does not know this secret")

// direct uses no proxy, which would be shown the secret.
var direct = &http.Client{Transport: &http.Transport{DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, DisableKeepAlives: true}}

// answerPatience is how long a node has to answer, beyond a request's own timeout.
const answerPatience = 10 * time.Second

// Client talks to a node's [Server].
type Client struct {
	Address string // HOST:PORT
	Token   string
}

// Addresses lists the node's addresses, sorted.
func (c Client) Addresses(ctx context.Context) (all []Address, err error) {
	err = c.exchange(ctx, 0, http.MethodGet, "addresses", nil, &all)
	return all, err
}

// Deliver puts a message on the node's bus. A message that fails there gives
// its outcome, with any trace, as well as an error.
func (c Client) Deliver(ctx context.Context, m Message) (Outcome, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	var outcome Outcome
	err := encoder.Encode(m)
	if err == nil {
		err = c.exchange(ctx, cmp.Or(m.Timeout, bus.DefaultTimeout), http.MethodPost, "messages", &encoded, &outcome)
	}
	if outcome.Error != "" {
		err = fmt.Errorf("%s: %s", m.Address, outcome.Error)
	}
	return outcome, err
}

// TraceNext waits for somebody's request to an address, and returns the chain that it causes.
func (c Client) TraceNext(ctx context.Context, address string, timeout time.Duration) ([]Step, error) {
	var outcome Outcome
	err := c.exchange(ctx, timeout, http.MethodGet, "trace?"+url.Values{"address": {address}, "timeout": {timeout.String()}}.Encode(), nil, &outcome)
	if outcome.Error != "" {
		err = errors.New(outcome.Error)
	}
	return outcome.Trace, err
}

// Watcher is a stream of the messages to some addresses.
type Watcher struct {
	io.Closer
	lines *json.Decoder
}

// Watch returns once the node has tapped the addresses, in which * stands for any text.
func (c Client) Watch(ctx context.Context, addresses ...string) (*Watcher, error) {
	body, err := c.open(ctx, http.MethodGet, "watch?"+url.Values{"address": addresses}.Encode(), nil)
	if err != nil {
		return nil, err
	}
	return &Watcher{body, json.NewDecoder(body)}, nil
}

// Next waits for the next message.
func (w *Watcher) Next() (Sighting, error) {
	var s Sighting
	if err := w.lines.Decode(&s); err != nil {
		return s, fmt.Errorf("the node has gone: %w", err)
	}
	return s, nil
}

func (c Client) exchange(ctx context.Context, wait time.Duration, method, path string, body io.Reader, result any) error {
	ctx, cancel := context.WithTimeout(ctx, wait+answerPatience)
	defer cancel()
	answer, err := c.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if err := json.NewDecoder(answer).Decode(result); err != nil {
		return fmt.Errorf("%s does not answer as a node of carctl does: %w", c.Address, err)
	}
	return nil
}

func (c Client) open(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+c.Address+Prefix+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := direct.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no node answers at %s: %w; start one with `carctl sim` or `carctl run --listen`, or name another with --node", c.Address, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return nil, ErrUnpaired
	case http.StatusBadRequest, http.StatusForbidden, http.StatusServiceUnavailable:
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // what has come will do
		return nil, errors.New(strings.TrimSpace(string(reason)))
	default:
		return nil, fmt.Errorf("%s does not answer as a node of carctl does: %s", c.Address, response.Status)
	}
}
