package shared

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// Lock is a verticle's hold on a name. It ends with [Lock.Unlock], when the
// verticle is undeployed, or when its node and the hub lose each other. Its
// methods are safe from any goroutine.
type Lock struct {
	scope  Scope
	lost   runtime.Future[error]
	tell   func(error, error) // completes lost
	settle func(*Lock, error) // completes what Acquire returned

	// The keeper's mutex guards the rest.
	ticket      uint64
	token       int64 // 0 until it is granted
	ended       bool
	cancelDefer func()
	lease       *bus.Timer // nil unless another node keeps the lock
	leaseEnds   time.Duration
}

// Acquire gives the lock of that name to those who ask, first come, first served.
// It fails with [ErrLockBusy] if that takes longer than wait; 0 does not wait.
// A lock is not re-entrant: a holder that asks again waits like anybody else.
func Acquire(s Scope, name string, wait time.Duration) runtime.Future[*Lock] {
	r := request{Op: opLock, Name: name, Duration: min(wait, forever)}
	if err := r.check(); err != nil {
		return runtime.Completed[*Lock](s.c, nil, err)
	}
	l := &Lock{scope: s}
	var acquired runtime.Future[*Lock]
	acquired, l.settle = runtime.NewPromise[*Lock](s.c)
	l.lost, l.tell = runtime.NewPromise[error](s.c)
	cancelDefer := s.c.Defer(l.Unlock)

	k := s.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	if l.ended { // the verticle is gone already
		return acquired
	}
	k.lastTicket++
	l.ticket, l.cancelDefer, r.Ticket = k.lastTicket, cancelDefer, k.lastTicket
	k.locks[l.ticket] = l
	if s.clusterWide && k.cluster == nil {
		l.startLease()
	}
	k.route(s.clusterWide, r, l.answered)
	return acquired
}

func (l *Lock) answered(r reply, err error) {
	if err != nil {
		l.lose(err)
	} else if !l.ended {
		l.token = r.Number
		l.settle(l, nil)
	}
}

// Unlock passes the lock to the next in line. A second call does nothing.
func (l *Lock) Unlock() {
	k := l.scope.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	l.end()
}

// Held reports whether the lock is still this holder's, as far as this node can know.
func (l *Lock) Held() bool {
	k := l.scope.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	return !l.ended && (l.lease == nil || k.endpoint.Now() < l.leaseEnds)
}

// OnLost calls lost on the verticle's loop, with the reason, if the lock ends
// other than by Unlock or undeployment. That happens only to cluster-wide locks.
func (l *Lock) OnLost(lost func(why error)) {
	l.lost.OnDone(func(why, _ error) { lost(why) })
}

// Token is higher for each later holder, for as long as the same hub runs. What a
// lock protects can use it to refuse a holder that was frozen while it lost the lock.
func (l *Lock) Token() int64 { return l.token }

func (l *Lock) end() {
	if l.ended {
		return
	}
	l.ended = true
	if l.ticket == 0 {
		return
	}
	k := l.scope.keeper
	delete(k.locks, l.ticket)
	l.cancelDefer()
	stop(l.lease)
	// If the hub misses this, the lease runs out.
	k.route(l.scope.clusterWide, request{Op: opUnlock, Ticket: l.ticket}, func(reply, error) {})
}

// lose ends the lock or the wait for it, and tells the verticle why.
func (l *Lock) lose(why error) {
	if l.ended {
		return
	}
	l.end()
	if l.token == 0 {
		l.settle(nil, why)
	} else {
		l.tell(why, nil)
	}
}

func (l *Lock) startLease() {
	k := l.scope.keeper
	l.leaseEnds = k.endpoint.Now() + memberLease
	l.lease = k.after(memberLease, func() {
		l.lose(fmt.Errorf("%w: it has not answered for %v", ErrHubAway, memberLease))
	})
	if !k.renewing {
		k.renewing = true
		k.after(renewInterval, k.renewLeases)
	}
}

// clusterLocks lists them newest first, so that ending them in turn grants none of them.
func (k *keeper) clusterLocks() []*Lock {
	var locks []*Lock
	for _, ticket := range slices.Backward(slices.Sorted(maps.Keys(k.locks))) {
		if l := k.locks[ticket]; l.scope.clusterWide {
			locks = append(locks, l)
		}
	}
	return locks
}

func (k *keeper) loseClusterLocks(why error) {
	for _, l := range k.clusterLocks() {
		l.lose(why)
	}
}

func (k *keeper) renewLeases() {
	locks := k.clusterLocks()
	if k.renewing = k.cluster == nil && len(locks) > 0; !k.renewing {
		return
	}
	k.after(renewInterval, k.renewLeases)
	r := request{Op: opRenew}
	for _, l := range locks {
		r.Tickets = append(r.Tickets, l.ticket)
	}
	// Counted from the asking, so that it ends before the hub's however slow the answer is.
	leaseEnds := k.endpoint.Now() + memberLease
	k.askHub(r, func(answer reply, err error) {
		for _, ticket := range answer.Tickets {
			if l := k.locks[ticket]; l != nil {
				l.lose(fmt.Errorf("%w: it was out of touch for too long, or has restarted", ErrHubAway))
			}
		}
		now := k.endpoint.Now()
		for _, l := range locks {
			if errors.Is(err, bus.ErrNoHandlers) {
				l.lose(err)
			} else if err == nil && !l.ended && now < l.leaseEnds && l.leaseEnds < leaseEnds {
				l.leaseEnds = leaseEnds
				l.lease.Reset(leaseEnds - now)
			}
		}
	})
}
