package bus

import (
	"container/list"
	"sync/atomic"
)

// route is who listens to an address. The bus's mutex guards members and owner.
type route struct {
	bus     *Bus
	address string
	members list.List // of member, oldest first
	owner   *Endpoint
	current atomic.Pointer[view]
	sends   atomic.Uint32
	dropped atomic.Uint64
}

// view is a route at one moment, which senders read without a lock. It is built
// when first needed, so that many subscriptions in a row cost no copy each.
type view struct {
	bus             *Bus
	route           *route
	owner           *Endpoint
	consumers, taps []member
	// queues is a []*loop.Queue[Message[T]] when every member is a plain consumer of one type.
	queues any
	stale  atomic.Bool
}

// nobody is the view of an address that has no route. It belongs to no bus, so
// it is never taken from a topic's cache.
var nobody = &view{}

// turn picks one of n consumers, round robin.
func (v *view) turn(n int) int {
	if n <= 1 {
		return 0
	}
	return int((v.route.sends.Add(1) - 1) % uint32(n))
}

// view returns nil for an address that has no route.
func (b *Bus) view(address string) *view {
	found, ok := b.routes.Load(address)
	if !ok {
		return nil
	}
	if v := found.(*route).current.Load(); v != nil {
		return v
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if found, ok = b.routes.Load(address); !ok {
		return nil
	}
	r := found.(*route)
	if v := r.current.Load(); v != nil {
		return v
	}
	v := &view{bus: b, route: r, owner: r.owner}
	for e := r.members.Front(); e != nil; e = e.Next() {
		if m := e.Value.(member); m.consumer().tap {
			v.taps = append(v.taps, m)
		} else {
			v.consumers = append(v.consumers, m)
		}
	}
	if len(v.consumers) > 0 && len(v.taps) == 0 {
		v.queues = v.consumers[0].queuesOf(v.consumers)
	}
	r.current.Store(v)
	return v
}

// change edits an address's route, making and forgetting it as needed.
func (b *Bus) change(address string, edit func(*route)) *route {
	b.mu.Lock()
	defer b.mu.Unlock()
	found, ok := b.routes.Load(address)
	if !ok {
		found = &route{bus: b, address: address}
		b.routes.Store(address, found)
	}
	r := found.(*route)
	edit(r)
	if v := r.current.Swap(nil); v != nil {
		v.stale.Store(true)
	}
	if _, keep := declared.Load(address); !keep && r.members.Len() == 0 && r.owner == nil {
		b.routes.Delete(address)
	}
	return r
}

func (r *route) countDrop() {
	r.dropped.Add(1)
	r.bus.dropped.Add(1)
	if r.bus.onDrop != nil {
		r.bus.onDrop(r.address)
	}
}
