package shared_test

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/shared"
)

// queueUp returns once the user waits for the lock.
func (u user) queueUp(t testing.TB, name string) runtime.Future[*shared.Lock] {
	waiting := shared.Acquire(u.Scope, name, patience)
	u.settle(t)
	return waiting
}

func TestLocksAreFirstComeFirstServed(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, c user) {
		holder := of(shared.Acquire(a.Scope, "l", 0)).ok(t)
		var queue []runtime.Future[*shared.Lock]
		for _, u := range []user{c, b, a, b, c} {
			queue = append(queue, u.queueUp(t, "l"))
		}
		for _, waiting := range queue {
			if !holder.Held() {
				t.Fatal("the holder does not hold the lock")
			}
			holder.Unlock()
			holder.Unlock() // which must not free the next holder's
			next := of(waiting).ok(t)
			if holder.Held() || next.Token() != holder.Token()+1 {
				t.Fatalf("token %d follows %d, whose Held is %v", next.Token(), holder.Token(), holder.Held())
			}
			of(shared.Acquire(a.Scope, "l", 0)).fails(t, shared.ErrLockBusy)
			holder = next
		}
	})
}

func TestAWaitForALockEnds(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, _ user) {
		holder := of(shared.Acquire(a.Scope, "l", math.MaxInt64)).ok(t)
		of(shared.Acquire(b.Scope, "other", 0)).ok(t)
		of(shared.Acquire(b.Scope, "l", 10*time.Millisecond)).fails(t, shared.ErrLockBusy)
		holder.Unlock()
		of(shared.Acquire(a.Scope, "l", 0)).ok(t)
	})
}

func TestALockAndAWaitDieWithTheirVerticle(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, c user) {
		of(shared.Acquire(a.Scope, "l", 0)).ok(t)
		b.queueUp(t, "l")
		last := c.queueUp(t, "l")
		for _, u := range []user{b, a} {
			if err := u.deployment.Undeploy(); err != nil {
				t.Fatal(err)
			}
		}
		shared.Acquire(a.Scope, "l", patience) // a stray goroutine of a verticle that has gone
		of(last).ok(t).Unlock()
		of(shared.Acquire(c.Scope, "l", 0)).ok(t)
	})
}

func TestALockProtectsAReadAndAWrite(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, c user) {
		var increments []runtime.Future[struct{}]
		for range 20 {
			for _, u := range []user{a, b, c} {
				m := shared.NewMap[int](u.Scope, "m")
				increments = append(increments, runtime.Then(shared.Acquire(u.Scope, "l", patience), func(lock *shared.Lock) runtime.Future[struct{}] {
					return runtime.Then(m.Get("n"), func(n shared.Optional[int]) runtime.Future[struct{}] {
						defer lock.Unlock()
						return m.Put("n", n.Value+1)
					})
				}))
			}
		}
		of(runtime.All(a.c, increments...)).ok(t)
		of(shared.NewMap[int](a.Scope, "m").Get("n")).is(t, some(60))
	})
}

func TestLocksAreLimited(t *testing.T) {
	u := newUser(t, newRuntime(t, runtime.Options{Lockstep: true}), shared.Local)
	for i := range shared.MaxLocks - 1 {
		shared.Acquire(u.Scope, strconv.Itoa(i), 0)
	}
	last := of(shared.Acquire(u.Scope, "last", 0)).ok(t)
	of(shared.Acquire(u.Scope, "more", 0)).fails(t, shared.ErrLimit)
	last.Unlock()
	of(shared.Acquire(u.Scope, "more", 0)).ok(t)
}

func TestBecomingAMemberDropsTheClusterDataOnly(t *testing.T) {
	rt := newRuntime(t, runtime.Options{Lockstep: true})
	u, local := newUser(t, rt, shared.Cluster), newUser(t, rt, shared.Local)
	count := shared.NewCounter(u.Scope, "n")
	of(count.Add(1)).is(t, 1)
	shared.SetRole(rt.Bus(), shared.Hub)
	of(count.Get()).is(t, 1)
	lock, localLock := of(shared.Acquire(u.Scope, "l", 0)).ok(t), of(shared.Acquire(local.Scope, "l", 0)).ok(t)
	waiting := u.queueUp(t, "l")

	shared.SetRole(rt.Bus(), shared.Member)
	of(waiting).fails(t, shared.ErrHubAway)
	of(u.lossOf(lock)).fails(t, shared.ErrHubAway)
	of(count.Add(1)).fails(t, shared.ErrHubAway)
	if lock.Held() || !localLock.Held() {
		t.Errorf("held: the cluster's %v, the local one %v", lock.Held(), localLock.Held())
	}
	shared.SetRole(rt.Bus(), shared.Hub)
	of(count.Get()).is(t, 0)
}

func BenchmarkLock(b *testing.B) {
	for _, others := range []int{0, 9000} {
		b.Run(strconv.Itoa(others)+" others held", func(b *testing.B) {
			u := newUser(b, newRuntime(b, runtime.Options{}), shared.Local)
			for i := range others {
				shared.Acquire(u.Scope, strconv.Itoa(i), 0)
			}
			for b.Loop() {
				of(shared.Acquire(u.Scope, "l", 0)).ok(b).Unlock()
			}
		})
	}
}
