// Package bridgetest is a client of the bridge's bare endpoint, for tests.
package bridgetest

import (
	"encoding/json"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// Patience is how long a test waits for something that must come.
const Patience = 15 * time.Second

// Envelope is any message of the protocol.
type Envelope struct {
	Type         string          `json:"type"`
	Address      string          `json:"address,omitempty"`
	ReplyAddress string          `json:"replyAddress,omitempty"`
	Headers      map[string]any  `json:"headers,omitempty"`
	Body         json.RawMessage `json:"body,omitempty"`
	FailureCode  *int            `json:"failureCode,omitempty"`
	FailureType  string          `json:"failureType,omitempty"`
	Message      string          `json:"message,omitempty"`
}

// Client may be written from any goroutine, and read from one.
type Client struct {
	Conn *websocket.Conn

	t        testing.TB
	mu       sync.Mutex
	requests int
}

// Dial connects to a ws:// URL, until the test ends.
func Dial(t testing.TB, url string) *Client {
	t.Helper()
	conn, _, err := websocket.DefaultDialer.Dial(url, nil)
	if err != nil {
		t.Fatalf("dial %s: %v", url, err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return &Client{Conn: conn, t: t}
}

// Write sends text as it is. A socket that has closed shows when it is read.
func (c *Client) Write(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.Conn.WriteMessage(websocket.TextMessage, []byte(text))
}

// Do sends an envelope of this type, whose body is JSON text.
func (c *Client) Do(kind, address, body string) {
	c.Post(Envelope{Type: kind, Address: address, Body: []byte(body)})
}

// Post sends an envelope.
func (c *Client) Post(e Envelope) {
	text, err := json.Marshal(e)
	if err != nil {
		c.t.Error(err)
	}
	c.Write(string(text))
}

// Ask sends a request, and returns the address of its answer.
func (c *Client) Ask(address, body string) string {
	c.mu.Lock()
	c.requests++
	replyAddress := "reply." + strconv.Itoa(c.requests)
	c.mu.Unlock()
	c.Post(Envelope{Type: "send", Address: address, Body: []byte(body), ReplyAddress: replyAddress})
	return replyAddress
}

// Read returns the next envelope.
func (c *Client) Read() (e Envelope, err error) {
	_ = c.Conn.SetReadDeadline(time.Now().Add(Patience))
	err = c.Conn.ReadJSON(&e)
	return e, err
}

// Next is Read for an envelope that must come.
func (c *Client) Next() Envelope {
	c.t.Helper()
	e, err := c.Read()
	if err != nil {
		c.t.Fatalf("read: %v", err)
	}
	return e
}

// Request returns the answer to a request, and skips whatever comes before it.
func (c *Client) Request(address, body string) Envelope {
	c.t.Helper()
	for replyAddress := c.Ask(address, body); ; {
		if e := c.Next(); e.Address == replyAddress {
			return e
		}
	}
}

// Register returns once the registration is in effect, which the refusal of a later request shows.
func (c *Client) Register(address string) {
	c.t.Helper()
	c.Do("register", address, "")
	c.Request("", "")
}

// Eventually waits until a condition holds, and returns how long that took.
func Eventually(t testing.TB, what string, holds func() bool) time.Duration {
	t.Helper()
	start := time.Now()
	for !holds() {
		if time.Since(start) > Patience {
			t.Fatalf("timed out waiting until %s", what)
		}
		time.Sleep(time.Millisecond)
	}
	return time.Since(start)
}
