package bridge

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
)

// LoginAddress is where a TCP client sends the secret, as its first message.
const LoginAddress = "bridge.login"

// What a client may cost before it has logged in.
const (
	loginTimeout  = 10 * time.Second
	maxLoginBytes = 4 << 10
	maxLoginPings = 8
	maxLogins     = 256 // at once; later ones wait in the kernel
)

var (
	errNotLoggedIn = &refusal{"not_logged_in", "first send the secret, as a string, to " + LoginAddress}
	errWrongSecret = &refusal{"auth_error", "that is not the secret"}
)

// ListenTCP serves the Vert.x TCP bridge protocol until the bridge closes. The
// address is HOST:PORT, or a port alone for loopback. On any other interface
// there must be a secret, and a client can do nothing until it has sent that to
// [LoginAddress].
func (br *Bridge) ListenTCP(address, secret string) (net.Addr, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("the TCP bridge needs PORT or HOST:PORT: %w", err)
	}
	at, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the TCP bridge needs PORT or HOST:PORT: %w", err)
	case at.IP.IsLoopback():
		secret = ""
	case secret == "":
		return nil, fmt.Errorf("the TCP bridge needs a secret to listen on %s, which other machines can reach", address)
	}
	listener, err := net.ListenTCP("tcp", at)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address for the TCP bridge", err)
	}
	return listener.Addr(), br.serveTCP(listener, secret)
}

func (br *Bridge) serveTCP(listener *net.TCPListener, secret string) error {
	br.mu.Lock()
	defer br.mu.Unlock()
	if br.open.Err() != nil {
		return errors.Join(net.ErrClosed, listener.Close())
	}
	br.serving.Go(func() {
		<-br.open.Done()
		_ = listener.Close()
	})
	logins := make(chan struct{}, maxLogins)
	br.serving.Go(func() {
		for br.open.Err() == nil {
			conn, err := listener.AcceptTCP()
			if err != nil { // closed, or out of descriptors for now
				pause, cancel := context.WithTimeout(br.open, 100*time.Millisecond)
				<-pause.Done()
				cancel()
				continue
			}
			limitUnsent(conn)
			settled := func() {}
			if secret != "" {
				logins <- struct{}{} // closing the bridge ends them all
				settled = sync.OnceFunc(func() { <-logins })
			}
			s := br.Stream(conn.RemoteAddr().String(), conn)
			go func() {
				defer settled()
				_ = s.serve(func(conversation *session) error { // there is nobody to tell
					defer settled()
					return s.admit(conn, conversation, secret)
				})
			}()
		}
	})
	return nil
}

// admit reads up to the client's first real envelope. Anything malformed before
// that ends the connection: a web page can make a browser send bytes to any
// port, but only after those of HTTP, TLS or STUN.
func (s *Stream) admit(conn net.Conn, conversation *session, secret string) error {
	limit := s.bridge.options.MaxMessageBytes
	if secret != "" {
		limit = maxLoginBytes
		_ = conn.SetReadDeadline(time.Now().Add(loginTimeout)) // if it is closed, the read says so
		defer conn.SetReadDeadline(time.Time{})                //nolint:errcheck // likewise
	}
	for pings := 0; ; pings++ {
		text, err := ReadFrame(s.reader, limit)
		if err != nil {
			return err
		}
		in, err := decode(text)
		switch {
		case err != nil:
		case in.Type == "ping" && (secret == "" || pings < maxLoginPings):
			if err := s.write(parcel{prefix: pong}); err != nil {
				return err
			}
			continue
		case in.Address == LoginAddress:
			err = s.logIn(in, secret)
		case secret != "":
			err = errNotLoggedIn
		default:
			s.receive(conversation, text)
		}
		if err != nil {
			conversation.refuse(err, in)
			_ = s.write(s.outbox.take(nil)...) // it is turned away in any case
		}
		return err
	}
}

// logIn takes any secret where none is needed, so that one program suits both kinds of listener.
func (s *Stream) logIn(in inbound, secret string) error {
	var offered string
	if secret != "" && (json.Unmarshal(in.Body, &offered) != nil || subtle.ConstantTimeCompare([]byte(offered), []byte(secret)) != 1) {
		return errWrongSecret
	}
	if in.ReplyAddress != "" {
		s.Tell(append(append(tcp.deliveryPrefix(in.ReplyAddress, bus.Policy{}), "true"...), sentEnd...))
	}
	return nil
}
