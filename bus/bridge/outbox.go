package bridge

import (
	"container/list"
	"sync"

	"github.com/carctl/carctl/bus"
)

// parcel is an envelope for a client, in three parts so that all clients share one body.
type parcel struct {
	prefix  []byte
	message message
	suffix  []byte
	lane    *lane // nil for replies and errors, which are never dropped
}

// parcelOverhead makes tiny messages count for what they cost to hold.
const parcelOverhead = 192

func (p *parcel) size() int {
	return parcelOverhead + len(p.prefix) + len(p.message.Body) + len(p.suffix)
}

func (p *parcel) appendTo(text []byte) []byte {
	return append(append(append(text, p.prefix...), p.message.Body...), p.suffix...)
}

// lane is one registration's share of the outbox.
type lane struct {
	policy  bus.Policy
	drop    func(message)
	waiting []*list.Element // oldest first
}

// outbox is what waits for one client. Adding never blocks. When the client falls
// behind, each new message pushes out the oldest of its own address, so a flood
// on one address cannot cost another its newest state.
type outbox struct {
	limit  int
	ready  chan struct{}
	giveUp func() // for a client so far behind that dropping does not help

	mu      sync.Mutex
	parcels list.List
	bytes   int
}

func newOutbox(limit int, giveUp func()) *outbox {
	return &outbox{limit: limit, ready: make(chan struct{}, 1), giveUp: giveUp}
}

func (o *outbox) add(p *parcel) {
	var dropped []*parcel
	o.mu.Lock()
	if l := p.lane; l != nil {
		for len(l.waiting) > 0 && (o.bytes+p.size() > o.limit || l.policy.KeepLatest && len(l.waiting) >= l.policy.Size) {
			dropped = append(dropped, o.remove(l.waiting[0]))
		}
	}
	hopeless := o.bytes > 2*o.limit
	if !hopeless {
		o.bytes += p.size()
		if element := o.parcels.PushBack(p); p.lane != nil {
			p.lane.waiting = append(p.lane.waiting, element)
		}
	}
	o.mu.Unlock()

	for _, old := range dropped {
		old.lane.drop(old.message)
	}
	if hopeless {
		o.giveUp()
	}
	o.signal()
}

func (o *outbox) signal() {
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

// remove takes out a parcel that is the oldest of its lane.
func (o *outbox) remove(element *list.Element) *parcel {
	p := o.parcels.Remove(element).(*parcel)
	o.bytes -= p.size()
	if l := p.lane; l != nil {
		l.waiting[0] = nil
		l.waiting = l.waiting[1:]
	}
	return p
}

// batchBytes is about how much is written at once. The rest can still be replaced by newer messages.
const batchBytes = 64 << 10

// take appends the oldest parcels to batch.
func (o *outbox) take(batch []*parcel) []*parcel {
	o.mu.Lock()
	defer o.mu.Unlock()
	for end := o.bytes - batchBytes; o.parcels.Len() > 0 && o.bytes > end; {
		batch = append(batch, o.remove(o.parcels.Front()))
	}
	if o.parcels.Len() > 0 {
		o.signal()
	}
	return batch
}
