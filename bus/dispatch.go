package bus

import (
	"cmp"
	"errors"

	"github.com/carctl/carctl/internal/loop"
)

// dispatch checks a message and hands it to its consumers.
func (s *spec[T]) dispatch(body T, env *envelope) error {
	if s.other != nil {
		return s.other.convey(body, env)
	}
	from := env.from
	if from.closed.Load() {
		return ErrClosed
	}
	if s.floats != nil && !finite(s.floats, &body) {
		return invalid(s.address, errNotFinite)
	}
	if s.check != nil {
		if err := s.check(body); err != nil {
			return invalid(s.address, err)
		}
	}
	v := s.cached.Load()
	if v == nil || v.bus != from.bus || v.stale.Load() {
		v = cmp.Or(from.bus.view(s.address), nobody)
		s.cached.Store(v)
	}
	if v.owner != from && (v.owner != nil || s.exclusive && !from.hub) {
		return ErrExclusive
	}
	if observe := from.bus.observer.Load(); observe != nil {
		(*observe)(s.address, from.origin, body)
	}
	if chain := from.bus.interceptors.Load(); chain != nil && len(chain.outbound) > 0 && !from.peer {
		var err error
		if env, err = intercept(chain.outbound, s.address, body, env); err != nil {
			return err
		}
		if env.delay > 0 {
			deliverLater(s.address, Message[T]{Body: body, env: env})
			return nil
		}
	}

	m := Message[T]{Body: body, env: env}
	if queues, uniform := v.queues.([]*loop.Queue[Message[T]]); uniform {
		if env.published {
			if loop.PushAll(queues, m) {
				return ErrMailboxFull
			}
			return nil
		}
		if env.call == nil && !env.tapsOnly {
			return errorOf(queues[v.turn(anywhere, len(queues))].Push(m))
		}
	}
	return deliver(v, m)
}

func deliverLater[T any](address string, m Message[T]) {
	from := m.env.from
	from.After(m.env.delay, func() {
		if err := deliver(cmp.Or(from.bus.view(address), nobody), m); err != nil {
			m.env.fail(err)
		}
	})
}

// deliver is the general path: requests, taps, scopes, and consumers of other types.
func deliver[T any](v *view, m Message[T]) (err error) {
	env := m.env
	var converted *foreign // made for the first consumer of another type, and shared
	offer := func(to member, env *envelope) error {
		if box, same := to.(*mailbox[T]); same {
			return box.offer(Message[T]{Body: m.Body, env: env})
		}
		if node, remote := to.(*proxy); remote && !env.published { // the only one to get it, but for taps
			return node.offerForeign(&foreign{value: m.Body}, env)
		}
		if converted == nil {
			converted = &foreign{value: m.Body}
		}
		return to.offerForeign(converted, env)
	}

	reach := env.reach()
	var chosen member
	if turns := v.turns[reach]; !env.published && !env.tapsOnly && len(turns) > 0 {
		chosen = turns[v.turn(reach, len(turns))]
	}

	taps := v.onlookers
	if env.published {
		taps = v.taps
	}
	if len(taps) > 0 {
		overheard := env
		if env.call != nil || !env.published && v.proxied {
			overheard = &envelope{from: env.from, headers: env.headers, localOnly: env.localOnly, tapsOnly: true}
		}
		for _, tap := range taps {
			// A node that gets the message for a consumer shows it to its own taps.
			if r := tap.consumer(); r.hears(reach) && tap != chosen && (!env.published || r.weight == 0) {
				_ = offer(tap, overheard) // a tap's losses are counted, and are not the sender's concern
			}
		}
	}

	switch {
	case env.published:
		for _, to := range v.consumers {
			if to.consumer().hears(reach) {
				if failed := offer(to, env); err == nil && !errors.Is(failed, ErrNoHandlers) {
					err = failed
				}
			}
		}
		return err
	case chosen == nil:
		return ErrNoHandlers
	case env.call != nil:
		env.call.recipient = chosen.consumer().endpoint
		if s := env.call.span; s != nil {
			s.reach(env.call.recipient)
		}
	}
	return offer(chosen, env)
}

func errorOf(o loop.Outcome) error {
	switch o {
	case loop.Full:
		return ErrMailboxFull
	case loop.Closed:
		return ErrNoHandlers
	default:
		return nil
	}
}
