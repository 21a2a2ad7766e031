package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
)

const (
	// maxShare caps a node's share of an address's turns.
	maxShare = 4096
	// maxReplies bounds the replies that wait for one peer.
	maxReplies = 1 << 16
)

// hello is the first record to each peer.
type hello struct {
	Name  string            `json:"name"`
	About map[string]string `json:"about"`
	// Others are the nodes that the sender knows. A guest learns them from the hub.
	Others []nodeID `json:"others"`
}

// peer is another node, and the stream each way between it and this one.
type peer struct {
	mesh         *mesh
	id           nodeID
	outbox       *outbox
	replies      lane
	pulse        pulse
	stopWatching func()
	joined, left chan struct{}

	mu                 sync.Mutex
	window             window
	received, reported uint64
	receivedAt         time.Duration

	// receiving orders the peer's messages before its leaving, and guards the rest.
	receiving sync.Mutex
	identity  Member
	onBus     *bus.Peer // nil until its hello
	lanes     map[string]*lane
	pieces    map[uint64][]byte
}

func newPeer(m *mesh, id nodeID, others []nodeID) *peer {
	p := &peer{
		mesh: m, id: id, outbox: newOutbox(), replies: lane{policy: bus.Mailbox(maxReplies)},
		joined: make(chan struct{}), left: make(chan struct{}),
		window: window{size: startWindow}, lanes: map[string]*lane{}, pieces: map[uint64][]byte{},
	}
	c, met := m.cluster, m.now()
	p.outbox.tell(kindHello, "", 0, nil)
	p.stopWatching = c.bus.WatchInterest(func(address string) { p.outbox.tell(kindInterest, address, 0, nil) })
	// The answer comes behind the peer's own hello and registrations.
	p.outbox.sync(func() {
		if !closed(p.left) {
			p.pulse.measure(m.now() - met)
			close(p.joined)
			c.options.Log.Info("a node joined", "node", p.identity.Name)
			_ = Changed.Publish(c.endpoint, Change{p.member(), true}) // a full mailbox has counted it
		}
	})
	m.work.Go((&writer{peer: p, hello: hello{m.me.Name, c.options.About, others}}).run)
	return p
}

func (p *peer) member() Member {
	member := p.identity
	member.RoundTrip, member.Silent = p.pulse.read(p.mesh.now())
	return member
}

func (p *peer) close(why error) {
	p.receiving.Lock()
	defer p.receiving.Unlock()
	close(p.left)
	p.stopWatching()
	if p.onBus != nil {
		p.onBus.Close()
	}
	p.outbox.close()
	if c := p.mesh.cluster; closed(p.joined) {
		if log := c.options.Log.With("node", p.identity.Name); why != nil && c.life.Err() == nil {
			log.Info("a node left", "why", why)
		} else if c.life.Err() == nil {
			log.Info("a node left")
		}
		_ = Changed.Publish(c.endpoint, Change{p.member(), false}) // a full mailbox has counted it
	}
}

// receive acts on a batch. An error means that the stream cannot be trusted any more.
func (p *peer) receive(batch []byte) error {
	p.receiving.Lock()
	defer p.receiving.Unlock()
	if closed(p.left) {
		return nil
	}
	r, now := reader{rest: batch}, p.mesh.now()
	p.pulse.hear(now)
	offset, acked, held := r.number(), r.number(), r.duration()
	if r.err != nil || offset != p.received {
		return errors.New("messages from a node were lost")
	}
	p.mu.Lock()
	large, _ := p.window.room(now)
	p.window.ack(acked, now-held)
	if len(r.rest) > 0 {
		p.received, p.receivedAt = p.received+uint64(len(r.rest)), now
	}
	due := p.received-p.reported >= ackEvery || large == 0
	p.mu.Unlock()

	records := 0
	for rest := r.rest; len(rest) > 0; records++ {
		n := recordLength(rest)
		if n < 0 || n > len(rest) {
			return errMalformed
		}
		if err := p.act(kind(rest[0]), reader{rest: rest[recordHeader:n]}); err != nil {
			return err
		}
		rest = rest[n:]
	}
	if due {
		p.outbox.rouse()
	}
	if records >= maxRecords/8 {
		runtime.Gosched() // so that consumers keep up
	}
	return nil
}

func (p *peer) act(k kind, r reader) error {
	if (k == kindHello) != (p.onBus == nil) && k != kindPiece {
		return errMalformed
	}
	switch k {
	case kindHello:
		return p.greet(r.rest)
	case kindInterest:
		p.listen(&r)
	case kindSync:
		p.outbox.tell(kindSynced, "", 0, nil)
	case kindSynced:
		p.outbox.synced()
	case kindFailure:
		if id, err := r.number(), r.failure(); r.err == nil {
			if request, owed := p.outbox.claim(id); owed {
				request.Reject(err)
			}
		}
	case kindPiece:
		return p.assemble(&r)
	case kindReply, kindPublish, kindSend, kindOverheard:
		return p.deliver(k, &r)
	default:
		return errMalformed
	}
	return r.err
}

func (p *peer) greet(text []byte) error {
	var h hello
	if err := json.Unmarshal(text, &h); err != nil {
		return errMalformed
	}
	p.onBus = p.mesh.cluster.bus.Peer(h.Name, p.id == hubID)
	p.identity = Member{Name: h.Name, Hub: p.id == hubID, About: h.About, Origin: p.onBus.Origin()}
	if p.id == hubID {
		for _, id := range h.Others[:min(len(h.Others), MaxNodes)] {
			p.mesh.meet(id)
		}
	}
	return nil
}

func (p *peer) listen(r *reader) {
	address, consumers, tapped := string(r.text()), r.upTo(maxShare), r.number() != 0
	policy := bus.Policy{Size: max(r.upTo(math.MaxInt32), 1), KeepLatest: r.number() != 0}
	wanted := typeID(r.number())
	if r.err != nil {
		return
	}
	// What waits in a lane that is replaced still leaves, in its order.
	l := p.lanes[address]
	if l == nil || l.policy != policy {
		l = &lane{address: address, policy: policy}
	}
	if p.lanes[address] = l; consumers == 0 && !tapped {
		delete(p.lanes, address)
	}
	p.onBus.Listen(address, consumers, tapped, func(m bus.Outgoing) error {
		k := kindSend
		if m.Published() {
			k = kindPublish
		} else if m.TapsOnly() {
			k = kindOverheard
		}
		return p.outbox.add(l, k, m, 0, wanted)
	})
}

func (p *peer) assemble(r *reader) error {
	flow := r.number()
	record, begun := p.pieces[flow]
	if !begun {
		n := recordLength(r.rest)
		if n < 0 || len(p.pieces) > maxUnfinished || kind(r.rest[0]) == kindPiece {
			return errMalformed
		}
		record = make([]byte, 0, n)
	}
	if r.err != nil || len(r.rest) > cap(record)-len(record) {
		return errMalformed
	}
	if record = append(record, r.rest...); len(record) < cap(record) {
		p.pieces[flow] = record
		return nil
	}
	delete(p.pieces, flow)
	return p.act(kind(record[0]), reader{rest: record[recordHeader:]})
}

func (p *peer) deliver(k kind, r *reader) error {
	var address []byte
	var answers uint64
	if k == kindReply {
		answers = r.number()
	} else {
		address = r.text()
	}
	in := bus.Incoming{Published: k == kindPublish, TapsOnly: k == kindOverheard}
	if id := r.number(); id != 0 {
		in.Timeout = r.duration()
		in.Done = p.replier(id, typeID(r.number()))
	}
	in.Headers = r.headers()
	form := typeID(r.number())
	if r.err != nil {
		return r.err
	}
	in.Body, in.Err = decodeBody(form, r.rest)
	if k != kindReply {
		p.onBus.Deliver(address, in)
	} else if request, owed := p.outbox.claim(answers); owed {
		p.onBus.Answer(request, in)
	} else {
		return fmt.Errorf("%w: an answer to no request", errMalformed)
	}
	return nil
}

func (p *peer) replier(id uint64, wanted typeID) func(bus.Outgoing, error) {
	return func(reply bus.Outgoing, err error) {
		if err == nil {
			err = p.outbox.add(&p.replies, kindReply, reply, id, wanted)
		}
		if err != nil {
			p.outbox.tell(kindFailure, "", id, err)
		}
	}
}
