package cluster

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carctl/carctl/runtime/shared"
)

// maxStrangers bounds the connections that have yet to prove the secret.
const maxStrangers = 64

// hub admits guests. Its NATS server runs from the first one's arrival to the last one's leaving.
type hub struct {
	cluster   *Cluster
	tls       func() (*tls.Config, error)
	strangers chan struct{}
	life      context.Context
	end       context.CancelFunc
	visits    sync.WaitGroup

	mu       sync.Mutex
	lastID   nodeID
	guests   []*guest
	exchange *exchange
	mesh     *mesh
}

type guest struct {
	welcome
	instance string
	link     *link
	left     chan struct{}
}

func (h *hub) init(c *Cluster) {
	h.cluster, h.tls, h.strangers, h.lastID = c, sync.OnceValues(serverTLS), make(chan struct{}, maxStrangers), hubID
	h.life, h.end = context.WithCancel(c.life)
}

// close sends every guest away, and admits no more.
func (h *hub) close() {
	h.mu.Lock()
	h.end()
	h.mu.Unlock()
	h.visits.Wait()
}

// ServeHTTP takes over the connection of a node that wants to join. It needs no
// protection: the secret is proved inside.
func (c *Cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := &c.hub
	switch {
	case !strings.EqualFold(r.Header.Get("Upgrade"), upgradeToken):
		w.Header().Set("Upgrade", upgradeToken)
		http.Error(w, "this is where other nodes join the cluster", http.StatusUpgradeRequired)
		return
	case !h.receive():
		http.Error(w, "no node can join here now", http.StatusServiceUnavailable)
		return
	}
	defer h.visits.Done()
	l, theirs, err := h.challenge(w)
	<-h.strangers
	if l != nil {
		defer l.cut(nil)
	}
	if err == nil {
		err = h.entertain(l, theirs)
	}
	if err != nil {
		c.options.Log.Debug("a node did not join", "from", r.RemoteAddr, "why", err)
	}
}

func (h *hub) receive() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return false
	}
	select {
	case h.strangers <- struct{}{}:
		h.visits.Add(1)
		return true
	default:
		return false
	}
}

// challenge returns the card of a node that has proved a secret and wants to join.
func (h *hub) challenge(w http.ResponseWriter) (l *link, theirs card, err error) {
	config, err := h.tls()
	if err != nil {
		return nil, theirs, err
	}
	raw, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, theirs, err
	}
	o := h.cluster.options
	l = newLink(h.life, raw, o.Patience, func(conn net.Conn) *tls.Conn { return tls.Server(conn, config) })
	defer time.AfterFunc(handshakeTime, func() { l.cut(nil) }).Stop()
	if _, err = io.WriteString(raw, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+upgradeToken+"\r\n\r\n"); err != nil {
		return l, theirs, err
	}
	if err = readNote(l, &theirs); err != nil {
		return l, theirs, err
	}
	known := slices.IndexFunc(o.Secrets, func(secret string) bool {
		return secret != "" && hmac.Equal(theirs.Proof, proof(l.Conn, secret, "guest"))
	})
	if known < 0 {
		return l, theirs, errors.Join(ErrSecret, writeNote(l, card{}))
	}
	mine := h.cluster.card()
	mine.Proof = proof(l.Conn, o.Secrets[known], "hub")
	if err = writeNote(l, mine); err == nil {
		err = readNote(l, &theirs)
	}
	if err == nil {
		err = compatible(mine, theirs)
	}
	return l, theirs, err
}

// entertain joins the link to the NATS server until either ends.
func (h *hub) entertain(l *link, theirs card) error {
	g, inner, err := h.admit(l, theirs)
	if err != nil {
		return errors.Join(err, writeNote(l, welcome{Refusal: err.Error()}))
	}
	defer h.dismiss(g)
	context.AfterFunc(l.life, func() { _ = inner.Close() })
	if err := writeNote(l, g.welcome); err != nil {
		l.cut(err)
		return err
	}
	pump := func(to io.Writer, from io.Reader) {
		_, err := io.CopyBuffer(to, from, make([]byte, largestBatch))
		l.cut(cmp.Or(err, errHungUp))
	}
	var pumps sync.WaitGroup
	pumps.Go(func() { pump(l, inner) })
	pump(inner, l)
	pumps.Wait()
	return nil
}

func (h *hub) admit(l *link, theirs card) (*guest, net.Conn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// A node that comes back before its old link has timed out keeps its name.
	if i := slices.IndexFunc(h.guests, func(g *guest) bool { return g.instance == theirs.Rank.Instance }); i >= 0 {
		old := h.guests[i]
		old.link.cut(errors.New("it has come back on a new link"))
		h.mu.Unlock()
		<-old.left
		h.mu.Lock()
	}
	if len(h.guests)+1 >= MaxNodes {
		return nil, nil, fmt.Errorf("the cluster is full: it may have %d nodes", MaxNodes)
	}
	defer h.restIfAlone()
	if err := h.wake(); err != nil {
		return nil, nil, err
	}
	inner, err := h.exchange.InProcessConn()
	if err != nil {
		return nil, nil, err
	}
	h.lastID++
	g := &guest{welcome{ID: h.lastID, Name: h.uniqueName(theirs.Name), Ticket: rand.Text()}, theirs.Rank.Instance, l, make(chan struct{})}
	h.exchange.tickets.Store(g.Ticket, g.ID)
	h.guests = append(h.guests, g)
	return g, inner, nil
}

func (h *hub) uniqueName(wanted string) string {
	name := wanted
	for n := 2; name == h.cluster.Self() || slices.ContainsFunc(h.guests, func(g *guest) bool { return g.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", wanted, n)
	}
	return name
}

func (h *hub) dismiss(g *guest) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.exchange.tickets.Delete(g.Ticket)
	h.mesh.expel(g.ID, context.Cause(g.link.life))
	h.guests = slices.DeleteFunc(h.guests, func(other *guest) bool { return other == g })
	h.restIfAlone()
	close(g.left)
}

func (h *hub) wake() (err error) {
	if h.exchange != nil {
		return nil
	}
	shared.SetRole(h.cluster.bus, shared.Hub)
	if h.exchange, err = startExchange(); err != nil {
		return err
	}
	conn, err := h.exchange.InProcessConn()
	if err != nil {
		return err
	}
	me := welcome{ID: hubID, Name: h.cluster.Self(), Ticket: rand.Text()}
	h.exchange.tickets.Store(me.Ticket, me.ID)
	h.mesh, err = openMesh(h.life, h.cluster, conn, me, h.cutOff)
	return err
}

// cutOff ends the link of a guest that has broken the protocol, or with hubID all of them.
func (h *hub) cutOff(id nodeID, why error) {
	go func() { // the caller may be what a holder of the lock waits for
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, g := range h.guests {
			if g.ID == id || id == hubID {
				g.link.cut(why)
			}
		}
	}()
}

func (h *hub) restIfAlone() {
	if len(h.guests) > 0 {
		return
	}
	if h.mesh != nil {
		h.mesh.close(nil)
	}
	if h.exchange != nil {
		h.exchange.stop()
	}
	h.mesh, h.exchange = nil, nil
}
