package bridge

import (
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

func (p *parcel) parts() [][]byte { return [][]byte{p.prefix, p.message.Body, p.suffix} }

// lane is one registration's share of the outbox.
type lane struct {
	policy bus.Policy
	drop   func(message)
	// Its parcels are chained through their slots.
	waiting        int
	oldest, newest int32
}

// slot holds a parcel in two chains: the outbox's, and its lane's. Slots are
// used again, so a steady flow allocates nothing.
type slot struct {
	parcel
	previous, next, nextInLane int32
}

// outbox is what waits for one client. Adding never blocks. When the client falls
// behind, each new message pushes out the oldest of its own address, so a flood
// on one address cannot cost another its newest state.
type outbox struct {
	limit  int
	ready  chan struct{}
	giveUp func() // for a client so far behind that dropping does not help

	mu sync.Mutex
	// slots[0] holds no parcel, and closes the ring of those that do.
	slots []slot
	free  int32 // the first of a chain of unused slots, or 0
	bytes int
}

func newOutbox(limit int, giveUp func()) *outbox {
	return &outbox{limit: limit, ready: make(chan struct{}, 1), giveUp: giveUp, slots: make([]slot, 1)}
}

func (o *outbox) add(p *parcel) {
	var dropped []message
	o.mu.Lock()
	wasEmpty := o.bytes == 0
	if l := p.lane; l != nil {
		for l.waiting > 0 && (o.bytes+p.size() > o.limit || l.policy.KeepLatest && l.waiting >= l.policy.Size) {
			dropped = append(dropped, o.slots[l.oldest].message)
			o.remove(l.oldest)
		}
	}
	hopeless := o.bytes-o.limit > o.limit // twice the limit may not fit in 32 bits
	if !hopeless {
		o.insert(p)
	}
	o.mu.Unlock()

	for _, old := range dropped {
		p.lane.drop(old)
	}
	if hopeless {
		o.giveUp()
	}
	if wasEmpty {
		o.signal()
	}
}

func (o *outbox) signal() {
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

func (o *outbox) insert(p *parcel) {
	i := o.free
	if i == 0 {
		i, o.slots = int32(len(o.slots)), append(o.slots, slot{})
	}
	s, last := &o.slots[i], o.slots[0].previous
	o.free = s.next
	s.parcel, s.previous, s.next = *p, last, 0
	o.slots[last].next, o.slots[0].previous = i, i
	o.bytes += p.size()
	if l := p.lane; l != nil {
		if l.waiting++; l.waiting == 1 {
			l.oldest = i
		} else {
			o.slots[l.newest].nextInLane = i
		}
		l.newest = i
	}
}

// remove takes out a parcel that is the oldest of its lane.
func (o *outbox) remove(i int32) {
	s := &o.slots[i]
	o.bytes -= s.size()
	if l := s.lane; l != nil {
		l.oldest, l.waiting = s.nextInLane, l.waiting-1
	}
	o.slots[s.previous].next, o.slots[s.next].previous = s.next, s.previous
	*s, o.free = slot{next: o.free}, i
}

// keptSlots is how many an outbox keeps once it is empty, so that one backlog does not cost memory for ever.
const keptSlots = 1024

// batchBytes is about how much is written at once. The rest can still be replaced by newer messages.
const batchBytes = 64 << 10

// take appends the oldest parcels to batch.
func (o *outbox) take(batch []parcel) []parcel {
	o.mu.Lock()
	defer o.mu.Unlock()
	for end := max(o.bytes-batchBytes, 0); o.bytes > end; {
		oldest := o.slots[0].next
		batch = append(batch, o.slots[oldest].parcel)
		o.remove(oldest)
	}
	if o.bytes > 0 {
		o.signal()
	} else if len(o.slots) > keptSlots {
		o.slots, o.free = make([]slot, 1), 0
	}
	return batch
}
