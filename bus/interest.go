package bus

import (
	"reflect"
	"slices"
)

// Interest is what one node wants of an address.
type Interest struct {
	Consumers int
	Tapped    bool
	// Policy is the most demanding of its mailboxes' policies.
	Policy Policy
	// Type is what its bodies are wanted as, or nil if the listeners differ.
	Type reflect.Type
}

// Interest sums up the consumers and taps here that listen to other nodes.
func (b *Bus) Interest(address string) (in Interest) {
	v, topic := b.view(address), declarationOf(address)
	if v == nil || topic != nil && topic.local() {
		return in
	}
	for _, m := range slices.Concat(v.consumers, v.taps) {
		c := m.consumer()
		if !c.hears(fromNode) {
			continue
		}
		if in.Consumers == 0 && !in.Tapped {
			in.Policy, in.Type = c.policy, m.bodyType()
		}
		in.Policy = Policy{Size: max(in.Policy.Size, c.policy.Size), KeepLatest: in.Policy.KeepLatest && c.policy.KeepLatest}
		if in.Type != m.bodyType() {
			in.Type = nil
		}
		if c.tap {
			in.Tapped = true
		} else {
			in.Consumers++
		}
	}
	if topic != nil {
		in.Type = topic.bodyType()
	}
	return in
}

// WatchInterest calls changed with each address that has an [Interest] now, and
// whenever one may have changed. It must neither block nor use the bus.
func (b *Bus) WatchInterest(changed func(address string)) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.watchers = append(b.watchers, &changed)
	for _, r := range b.routes.Range {
		for e := r.(*route).members.Front(); e != nil; e = e.Next() {
			if c := e.Value.(member).consumer(); c.hears(fromNode) {
				changed(c.route.address)
				break
			}
		}
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.watchers = slices.DeleteFunc(b.watchers, func(w *func(string)) bool { return w == &changed })
	}
}

// announce tells the watchers that r has come or gone. The bus's mutex is held.
func (r *registration) announce() {
	if r.hears(fromNode) {
		for _, changed := range r.route.bus.watchers {
			(*changed)(r.route.address)
		}
	}
}
