package cluster

import (
	"slices"
	"sync"

	"github.com/carctl/carctl/bus"
)

// parcel is a record that has yet to be encoded.
type parcel struct {
	kind    kind
	message bus.Outgoing
	address string
	wanted  typeID
	request uint64 // the one that it answers
	err     error

	lane           *lane
	flow           *flow
	order          uint64
	previous, next *parcel
}

// lane is the mailbox, on this side of the link, of a peer's listeners to one address.
type lane struct {
	address string
	policy  bus.Policy
	waiting int
	latest  []*parcel // those waiting, under a keep-latest policy
}

// flow is what one sender has for the peer, in order. Flows take turns, so that
// one sender's large bodies do not hold up another's small ones.
type flow struct {
	sender      uint64
	first, last *parcel
	// unsent is a record that leaves in pieces, and offset how much of it has. The writer alone uses these.
	unsent []byte
	offset int
	order  uint64 // of that record
}

func (f *flow) idle() bool { return f.first == nil && f.unsent == nil }

// barrier is a sync, which leaves after all that was queued before it.
type barrier struct {
	order   uint64
	arrived func()
}

// outbox holds what waits for one peer. Adding to it never blocks.
type outbox struct {
	wake chan struct{}

	mu     sync.Mutex
	closed bool
	order  uint64
	// control goes first, so that a registration is known before the message that follows it.
	control  flow
	flows    map[uint64]*flow
	turns    []*flow
	spare    *parcel
	spares   int
	changed  map[string]bool // addresses whose interest is in control
	barriers []barrier
	syncing  []func()                // barriers that have left
	owed     map[uint64]bus.Outgoing // requests that have left
	lastID   uint64
}

// maxSpares lets a full lane of the default size drain and fill again without allocating.
const maxSpares = bus.DefaultMailbox

func newOutbox() *outbox {
	return &outbox{wake: make(chan struct{}, 1), flows: map[uint64]*flow{}, changed: map[string]bool{}, owed: map[uint64]bus.Outgoing{}}
}

func (o *outbox) rouse() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// add queues a message under its lane's policy.
func (o *outbox) add(l *lane, k kind, m bus.Outgoing, request uint64, wanted typeID) error {
	o.mu.Lock()
	full := l.waiting >= l.policy.Size
	if refusal := o.refusal(full && !l.policy.KeepLatest); refusal != nil {
		o.mu.Unlock()
		m.Drop(refusal)
		return refusal
	}
	sender := m.Origin().ID
	f := o.flows[sender]
	if f == nil {
		f = &flow{sender: sender}
		o.flows[sender], o.turns = f, append(o.turns, f)
	}
	p := o.append(f)
	p.kind, p.message, p.address, p.request, p.wanted, p.lane = k, m, l.address, request, wanted, l
	if l.waiting++; l.policy.KeepLatest {
		l.latest = append(l.latest, p)
	}
	var replaced parcel
	if full && len(l.latest) > 1 {
		o.remove(l.latest[0], &replaced)
	}
	o.mu.Unlock()
	o.rouse()
	if replaced.lane != nil {
		replaced.message.Drop(bus.ErrMailboxFull)
	}
	return nil
}

func (o *outbox) refusal(full bool) error {
	switch {
	case o.closed:
		return bus.ErrNoHandlers
	case full:
		return bus.ErrMailboxFull
	default:
		return nil
	}
}

// tell queues a record of the link's own.
func (o *outbox) tell(k kind, address string, request uint64, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed || k == kindInterest && o.changed[address] {
		return
	}
	if k == kindInterest {
		o.changed[address] = true
	}
	p := o.append(&o.control)
	p.kind, p.address, p.request, p.err = k, address, request, err
	o.rouse()
}

// sync calls arrived once the peer has all that is queued now, or has gone.
func (o *outbox) sync(arrived func()) {
	o.mu.Lock()
	open := !o.closed
	if open {
		o.barriers = append(o.barriers, barrier{o.order, arrived})
	}
	o.mu.Unlock()
	if o.rouse(); !open {
		arrived()
	}
}

func (o *outbox) synced() {
	o.mu.Lock()
	arrived := func() {}
	if len(o.syncing) > 0 {
		arrived, o.syncing = o.syncing[0], o.syncing[1:]
	}
	o.mu.Unlock()
	arrived()
}

func (o *outbox) append(f *flow) *parcel {
	p := o.spare
	if p == nil {
		p = new(parcel)
	} else {
		o.spare, o.spares = p.next, o.spares-1
	}
	o.order++
	p.flow, p.order, p.previous, p.next = f, o.order, f.last, nil
	if f.last == nil {
		f.first = p
	} else {
		f.last.next = p
	}
	f.last = p
	return p
}

// remove moves a parcel out of its flow and lane, into taken.
func (o *outbox) remove(p, taken *parcel) {
	if p.previous == nil {
		p.flow.first = p.next
	} else {
		p.previous.next = p.next
	}
	if p.next == nil {
		p.flow.last = p.previous
	} else {
		p.next.previous = p.previous
	}
	if l := p.lane; l != nil {
		l.waiting--
		if i := slices.Index(l.latest, p); i == 0 && len(l.latest) > 1 {
			l.latest = l.latest[1:]
		} else if i >= 0 {
			l.latest = slices.Delete(l.latest, i, i+1)
		}
	} else if p.kind == kindInterest {
		delete(o.changed, p.address)
	}
	if *taken = *p; o.spares < maxSpares {
		*p = parcel{next: o.spare}
		o.spare, o.spares = p, o.spares+1
	}
}

// next returns the flow whose turn it is, or nil. If that has no unsent record,
// its first parcel is moved into taken. Flows with an unsent record are passed
// over unless ready agrees.
func (o *outbox) next(taken *parcel, ready func(*flow) bool) *flow {
	o.mu.Lock()
	defer o.mu.Unlock()
	f := &o.control
	switch {
	case o.closed, f.unsent != nil && !ready(f):
		return nil
	case !f.idle():
	case len(o.barriers) > 0 && o.cleared(o.barriers[0].order):
		o.syncing, o.barriers = append(o.syncing, o.barriers[0].arrived), o.barriers[1:]
		*taken = parcel{kind: kindSync}
		return f
	default:
		if f = o.turn(ready); f == nil {
			return nil
		}
	}
	if f.unsent == nil {
		o.remove(f.first, taken)
	}
	return f
}

func (o *outbox) cleared(order uint64) bool {
	return !slices.ContainsFunc(o.turns, func(f *flow) bool {
		return f.unsent != nil && f.order <= order || f.first != nil && f.first.order <= order
	})
}

func (o *outbox) turn(ready func(*flow) bool) *flow {
	for range len(o.turns) {
		f := o.turns[0]
		if len(o.turns) > 1 { // the last one stays, since its sender is likely to go on
			if o.turns = o.turns[1:]; f.idle() {
				delete(o.flows, f.sender)
				continue
			}
			o.turns = append(o.turns, f)
		}
		if !f.idle() && (f.unsent == nil || ready(f)) {
			return f
		}
	}
	return nil
}

// await keeps a request until its answer comes, which at the latest is the peer's timeout.
func (o *outbox) await(request bus.Outgoing) (id uint64, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.lastID++; !o.closed {
		o.owed[o.lastID] = request
	}
	return o.lastID, !o.closed
}

func (o *outbox) claim(id uint64) (bus.Outgoing, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	request, owed := o.owed[id]
	delete(o.owed, id)
	return request, owed
}

// close drops what waits, and fails the requests that the peer has not answered.
func (o *outbox) close() {
	o.mu.Lock()
	o.closed = true
	flows, owed, barriers, syncing := o.turns, o.owed, o.barriers, o.syncing
	o.turns, o.owed, o.barriers, o.syncing = nil, nil, nil, nil
	o.mu.Unlock()
	for _, request := range owed {
		request.Reject(bus.ErrNoHandlers)
	}
	for _, f := range flows {
		for p := f.first; p != nil; p = p.next {
			p.message.Drop(bus.ErrNoHandlers)
		}
	}
	for _, arrived := range syncing {
		arrived()
	}
	for _, b := range barriers {
		b.arrived()
	}
}
