package shared

import (
	"cmp"
	"container/list"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
)

// A member renews its locks while it holds or awaits any. It gives one up before
// the hub would take it away, and a lost message cannot leave one held for ever.
const (
	renewInterval = 500 * time.Millisecond
	memberLease   = 3 * time.Second
	hubLease      = 4 * time.Second
)

// thisNode stands where a member's requests have the ID of their origin.
const thisNode = 0

// store is the data and the locks of one scope. The keeper's mutex guards it.
type store struct {
	keeper    *keeper
	table     table
	queues    map[string]*list.List // of *place, the holder first; none is empty
	places    map[placeID]*place
	lastToken int64
}

type placeID struct{ node, ticket uint64 }

// place is a position in the queue for a lock.
type place struct {
	id      placeID
	name    string
	element *list.Element
	granted answer // nil once it has been called
	wait    *bus.Timer
	lease   *bus.Timer // nil for this node's
}

func newStore(k *keeper) *store {
	return &store{
		keeper: k,
		table:  table{collections: map[collectionID]*collection{}},
		queues: map[string]*list.List{},
		places: map[placeID]*place{},
	}
}

func (s *store) apply(node uint64, r request, done answer) {
	switch r.Op {
	case opLock:
		s.enqueue(placeID{node, r.Ticket}, r.Name, r.Duration, done)
	case opUnlock:
		s.leave(s.places[placeID{node, r.Ticket}], ErrLockBusy)
		done(reply{}, nil)
	case opRenew:
		done(reply{Tickets: s.renew(node, r.Tickets)}, nil)
	default:
		done(s.table.apply(r, s.keeper.endpoint.Now()))
	}
}

func (s *store) enqueue(id placeID, name string, wait time.Duration, granted answer) {
	busy := func() error { return fmt.Errorf("%w: %q did not come free within %v", ErrLockBusy, name, wait) }
	queue := s.queues[name]
	switch {
	case s.places[id] != nil:
		granted(reply{}, fmt.Errorf("%w: ticket %d is in use", ErrInvalid, id.ticket))
		return
	case len(s.places) >= MaxLocks:
		granted(reply{}, fmt.Errorf("%w: %d locks are held or waited for; unlock some first", ErrLimit, MaxLocks))
		return
	case queue == nil:
		queue = list.New()
		s.queues[name] = queue
	case wait == 0:
		granted(reply{}, busy())
		return
	}
	p := &place{id: id, name: name, granted: granted}
	p.element, s.places[id] = queue.PushBack(p), p
	if id.node != thisNode {
		p.lease = s.keeper.after(hubLease, func() { s.leave(p, ErrHubAway) })
	}
	if queue.Len() == 1 {
		s.grant(p)
		return
	}
	p.wait = s.keeper.after(wait, func() {
		if p.granted != nil {
			s.leave(p, busy())
		}
	})
}

func (s *store) grant(p *place) {
	s.lastToken++
	p.answer(reply{Number: s.lastToken}, nil)
}

func (p *place) answer(r reply, err error) {
	if granted := p.granted; granted != nil {
		p.granted = nil
		stop(p.wait)
		granted(r, err)
	}
}

// leave takes p out of its queue, if it is still there. If it was waiting, it fails with why.
func (s *store) leave(p *place, why error) {
	if p == nil || s.places[p.id] != p {
		return
	}
	queue := s.queues[p.name]
	held := queue.Front() == p.element
	queue.Remove(p.element)
	delete(s.places, p.id)
	stop(p.lease)
	if queue.Len() == 0 {
		delete(s.queues, p.name)
	} else if held {
		s.grant(queue.Front().Value.(*place))
	}
	p.answer(reply{}, why)
}

func (s *store) renew(node uint64, tickets []uint64) (unknown []uint64) {
	for _, ticket := range tickets {
		if p := s.places[placeID{node, ticket}]; p != nil {
			p.lease.Reset(hubLease)
		} else {
			unknown = append(unknown, ticket)
		}
	}
	return unknown
}

// evict ends the places of the nodes that match. Those who wait go first, so that none is granted on the way out.
func (s *store) evict(matches func(node uint64) bool, why error) {
	places := slices.SortedFunc(maps.Values(s.places), func(a, b *place) int {
		return cmp.Or(cmp.Compare(a.id.node, b.id.node), cmp.Compare(a.id.ticket, b.id.ticket))
	})
	for _, waiting := range []bool{true, false} {
		for _, p := range places {
			if matches(p.id.node) && (p.granted != nil) == waiting {
				s.leave(p, why)
			}
		}
	}
}

func stop(timer *bus.Timer) {
	if timer != nil {
		timer.Stop()
	}
}
