package cluster

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// nodeID is a number that a hub gives out only once.
type nodeID uint64

const hubID nodeID = 1

func (id nodeID) String() string { return strconv.FormatUint(uint64(id), 10) }

// Subjects name nodes and never addresses, so an address may be any string, and
// all that passes between two nodes is one ordered stream.
func dataSubject(to, from string) string { return "data." + to + "." + from }
func beatSubject(from string) string     { return "beat." + from }

const (
	goneSubject = "gone"
	beatPeriod  = 50 * time.Millisecond
)

func senderOf(m *nats.Msg) nodeID {
	id, _ := strconv.ParseUint(m.Subject[strings.LastIndexByte(m.Subject, '.')+1:], 10, 64) // the server has checked it
	return nodeID(id)
}

// mesh is a node's NATS connection, and the peers that it has met there.
type mesh struct {
	cluster *Cluster
	me      welcome
	conn    *nats.Conn
	started time.Time
	life    context.Context
	end     context.CancelFunc
	work    sync.WaitGroup
	// sever ends the link on which a node has broken the protocol, so that both start afresh.
	sever func(nodeID, error)

	mu    sync.Mutex
	peers map[nodeID]*peer
	gone  map[nodeID]bool // so that their last words do not bring them back
}

// dialer gives the NATS client a connection that is already open.
type dialer struct{ conn net.Conn }

func (d dialer) Dial(string, string) (net.Conn, error) { return d.conn, nil }

func openMesh(parent context.Context, c *Cluster, conn net.Conn, me welcome, sever func(nodeID, error)) (*mesh, error) {
	m := &mesh{cluster: c, me: me, started: time.Now(), sever: sever, peers: map[nodeID]*peer{}, gone: map[nodeID]bool{}}
	m.life, m.end = context.WithCancel(parent)
	broken := func(err error) {
		if m.life.Err() == nil {
			sever(hubID, err)
		}
	}
	var err error
	m.conn, err = nats.Connect("nats://hub", nats.SetCustomDialer(dialer{conn}), nats.SkipHostLookup(),
		nats.Token(me.Ticket), nats.NoReconnect(), nats.NoEcho(), nats.Timeout(handshakeTime),
		nats.WriteBufferSize(1), // the writer has made the batch already
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { broken(err) }),
		nats.ClosedHandler(func(*nats.Conn) { broken(nats.ErrConnectionClosed) }))
	if err != nil {
		m.end()
		return nil, err
	}
	c.enter(m, me.Name)
	// Each has a goroutine of its own, so decoding a large body delays no heartbeat.
	// The first must be in place before another node is answered.
	for _, s := range []struct {
		subject string
		handle  nats.MsgHandler
	}{{dataSubject(me.ID.String(), "*"), m.onData}, {goneSubject, m.onGone}, {beatSubject("*"), m.onBeat}} {
		if _, err = m.conn.Subscribe(s.subject, s.handle); err != nil {
			break
		}
	}
	if err == nil && me.ID == hubID {
		err = m.conn.FlushTimeout(handshakeTime) // a guest speaks to the hub unasked
	}
	if err != nil {
		m.close(err)
		return nil, err
	}
	m.work.Go(m.beat)
	return m, nil
}

func (m *mesh) now() time.Duration { return time.Since(m.started) }

// meet returns the peer with this ID, which is listening already, or nil if it has gone.
func (m *mesh) meet(id nodeID) *peer {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.peers[id]
	if p == nil && !m.gone[id] && id != m.me.ID && m.life.Err() == nil {
		p = newPeer(m, id, slices.Collect(maps.Keys(m.peers)))
		m.peers[id] = p
	}
	return p
}

func (m *mesh) all() []*peer {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.peers))
}

func (m *mesh) members() (members []Member) {
	for _, p := range m.all() {
		if closed(p.joined) {
			members = append(members, p.member())
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (m *mesh) sync(ctx context.Context) error {
	peers := m.all()
	arrived := make(chan struct{}, len(peers))
	for _, p := range peers {
		p.outbox.sync(func() { arrived <- struct{}{} })
	}
	for range peers {
		select {
		case <-arrived:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (m *mesh) onData(msg *nats.Msg) {
	if p := m.meet(senderOf(msg)); p != nil {
		if err := p.receive(msg.Data); err != nil {
			m.sever(p.id, err)
		}
	}
}

func (m *mesh) onGone(msg *nats.Msg) {
	r := reader{rest: msg.Data}
	m.forget(nodeID(r.number()), nil)
}

// expel tells every node that one has gone. Only the hub decides that, so all agree.
func (m *mesh) expel(id nodeID, why error) {
	m.forget(id, why)
	_ = m.conn.Publish(goneSubject, binary.AppendUvarint(nil, uint64(id))) // a closed connection ends every link
}

func (m *mesh) forget(id nodeID, why error) {
	m.mu.Lock()
	p := m.peers[id]
	delete(m.peers, id)
	if m.gone[id] = true; p != nil {
		m.work.Add(1)
		defer m.work.Done()
	}
	m.mu.Unlock()
	if p != nil {
		p.close(why)
	}
}

func (m *mesh) close(why error) {
	m.end()
	for _, p := range m.all() {
		m.forget(p.id, why)
	}
	m.conn.Close()
	m.work.Wait()
	m.cluster.enter(nil, m.me.Name)
}

// beat tells every node the time here, and echoes theirs with how long it was held.
func (m *mesh) beat() {
	ticker := time.NewTicker(beatPeriod)
	defer ticker.Stop()
	subject := beatSubject(m.me.ID.String())
	for {
		now := m.now()
		text := appendNumbers(nil, uint64(now))
		for _, p := range m.all() {
			if theirs, heard := p.pulse.last(); theirs > 0 {
				text = appendNumbers(text, uint64(p.id), uint64(theirs), uint64(max(now-heard, 0)))
			}
		}
		_ = m.conn.Publish(subject, text) // the connection's handlers report its end
		select {
		case <-ticker.C:
		case <-m.life.Done():
			return
		}
	}
}

func (m *mesh) onBeat(msg *nats.Msg) {
	p := m.meet(senderOf(msg))
	if p == nil {
		return
	}
	r, now := reader{rest: msg.Data}, m.now()
	p.pulse.beat(r.duration(), now)
	for len(r.rest) > 0 {
		if id, sent, held := nodeID(r.number()), r.duration(), r.duration(); id == m.me.ID && r.err == nil {
			p.pulse.measure(now - sent - held)
		}
	}
}
