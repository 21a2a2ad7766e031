package bus

import (
	"context"
	"reflect"
	"time"
)

// Load is an address's [AddressStats], with who listens and how busy they are.
type Load struct {
	AddressStats
	Listeners []Origin // its consumers; another node appears once
	// Waiting counts the messages in its mailboxes, behind the batches being handled.
	Waiting int
	// Handled and Busy sum its handlers' calls, and the real time that those
	// took. Above a thousand batches a second they are estimated from a sample.
	Handled uint64
	Busy    time.Duration
}

// Loads is [Bus.Stats] in more detail.
func (b *Bus) Loads() (loads []Load) {
	for _, stats := range b.Stats() {
		v := b.view(stats.Address)
		if v == nil {
			continue
		}
		load := Load{AddressStats: stats}
		load.Handled, load.Busy = v.route.meter.Read()
		for _, m := range v.consumers {
			load.Listeners = append(load.Listeners, m.consumer().endpoint.origin)
			if box, ok := m.(interface{ waiting() int }); ok {
				load.Waiting += box.waiting()
			}
		}
		loads = append(loads, load)
	}
	return loads
}

func (b *mailbox[T]) waiting() int {
	if b.queue == nil {
		return 0
	}
	return b.queue.Waiting()
}

// WatchLag measures, each period until ctx ends, how long new work waits for
// each loop. Report gets the name of the endpoint that owns the loop, or "" for
// a shared one. It runs on any goroutine, and must not block.
func (b *Bus) WatchLag(ctx context.Context, period time.Duration, report func(owner string, lag time.Duration)) {
	b.scheduler.WatchLag(ctx, period, report)
}

// Observer is told of a message. It runs on the sender's goroutine, and must not block.
type Observer func(address string, from Origin, body any)

// Observe shows every valid message but replies to o, in place of any earlier
// observer, until stop is called. Unlike an interceptor it changes nothing,
// and costs one allocation for each message.
func (b *Bus) Observe(o Observer) (stop func()) {
	b.observer.Store(&o)
	return func() { b.observer.CompareAndSwap(&o, nil) }
}

// Topics returns the type of each address that [NewTopic] has declared.
func Topics() map[string]reflect.Type {
	topics := map[string]reflect.Type{}
	for address, d := range declared.Range {
		topics[address.(string)] = d.(declaration).bodyType()
	}
	return topics
}
