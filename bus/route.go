package bus

import (
	"container/list"
	"slices"
	"sync/atomic"

	"github.com/carctl/carctl/internal/loop"
)

// route is who listens to an address. The bus's mutex guards members and owner.
type route struct {
	bus     *Bus
	address string
	members list.List // of member, oldest first
	owner   *Endpoint
	current atomic.Pointer[view]
	sends   [reaches]atomic.Uint32
	dropped atomic.Uint64
	meter   loop.Meter
}

// view is a route at one moment, which senders read without a lock. It is built
// when first needed, so that many subscriptions in a row cost no copy each.
type view struct {
	bus             *Bus
	route           *route
	owner           *Endpoint
	consumers, taps []member
	// onlookers overhear what is sent: the taps, and the consumers that a sole one displaces.
	onlookers []member
	// turns lists the consumers within each reach, a proxy once for each that it stands for.
	turns   [reaches][]member
	proxied bool
	// queues is a []*loop.Queue[Message[T]] when every member is a plain consumer of one type.
	queues any
	stale  atomic.Bool
}

// nobody is the view of an address that has no route. It belongs to no bus, so
// it is never taken from a topic's cache.
var nobody = &view{}

// turn picks one of n consumers, round robin.
func (v *view) turn(r reach, n int) int {
	if n <= 1 {
		return 0
	}
	return int((v.route.sends[r].Add(1) - 1) % uint32(n))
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
	scoped := false
	for e := r.members.Front(); e != nil; e = e.Next() {
		m := e.Value.(member)
		c := m.consumer()
		if c.tap {
			v.taps = append(v.taps, m)
		}
		if !c.tap || c.weight > 0 {
			v.consumers = append(v.consumers, m)
		}
		v.proxied = v.proxied || c.remote()
		scoped = scoped || c.localOnly || c.remote()
	}
	takers := v.consumers
	v.onlookers = slices.Clip(v.taps)
	if sole := soleOf(address, v.consumers); sole != nil {
		takers = []member{sole}
		for _, m := range v.consumers {
			if m != sole && !m.consumer().tap {
				v.onlookers = append(v.onlookers, m)
			}
		}
	}
	for within := range reaches {
		if v.turns[within] = takers; scoped {
			v.turns[within] = turnsOf(takers, within)
		}
	}
	if len(v.consumers) > 0 && len(v.onlookers) == 0 {
		v.queues = v.consumers[0].queuesOf(v.consumers)
	}
	r.current.Store(v)
	return v
}

// soleOf returns nil if the consumers take turns.
func soleOf(address string, consumers []member) (sole member) {
	topic := declarationOf(address)
	for _, m := range consumers {
		if c := m.consumer(); c.sole {
			return m
		} else if c.endpoint.hub && topic != nil && topic.soleAtHub() {
			sole = m
		}
	}
	return sole
}

func turnsOf(consumers []member, within reach) (turns []member) {
	for _, m := range consumers {
		if c := m.consumer(); c.hears(within) {
			for range max(c.weight, 1) {
				turns = append(turns, m)
			}
		}
	}
	return turns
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
