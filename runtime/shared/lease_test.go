package shared

import (
	"errors"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/runtimetest"
)

// These tests play the other node themselves, so that it can fall silent on the lockstep clock.

func withPeer(t *testing.T, role Role) (*runtimetest.Runtime, *bus.Endpoint) {
	rt := runtimetest.New(t)
	SetRole(rt.Bus(), role)
	return rt, rt.Bus().Endpoint(bus.EndpointOptions{Name: "peer", Kind: bus.Node})
}

func TestTheHubTakesALockFromASilentMemberAfterTheMemberGaveItUp(t *testing.T) {
	rt, member := withPeer(t, Hub)
	send := func(r request) reply {
		answer, err := bus.Call[reply](t.Context(), member, storeTopic, r)
		if err != nil {
			t.Fatal(err)
		}
		return answer.Body
	}
	send(request{Op: opLock, Name: "l", Ticket: 1})
	next := Acquire(Cluster(rt.Context), "l", time.Hour)
	for range 100 {
		rt.Advance(renewInterval)
		if unknown := send(request{Op: opRenew, Tickets: []uint64{1, 2}}).Tickets; len(unknown) != 1 || unknown[0] != 2 {
			t.Fatalf("the hub does not know tickets %v, want only 2", unknown)
		}
	}
	silent := rt.Now()
	runtimetest.Await(rt, next)
	if waited := rt.Now() - silent; waited != hubLease || waited <= memberLease {
		t.Errorf("the lock passed on after %v", waited)
	}
}

func TestAMemberLearnsThatItLostItsLock(t *testing.T) {
	for name, c := range map[string]struct {
		renewal func(bus.Message[request], *bus.Endpoint)
		within  time.Duration
	}{
		"silence":        {func(bus.Message[request], *bus.Endpoint) {}, memberLease},
		"a dropped link": {func(_ bus.Message[request], hub *bus.Endpoint) { hub.Close() }, renewInterval},
		"a new hub":      {func(m bus.Message[request], _ *bus.Endpoint) { m.Reply(reply{Tickets: m.Body.Tickets}) }, renewInterval},
	} {
		t.Run(name, func(t *testing.T) {
			rt, hub := withPeer(t, Member)
			healthy := true
			storeTopic.Subscribe(hub, func(m bus.Message[request]) {
				if healthy {
					m.Reply(reply{Number: 1})
				} else if m.Body.Op == opRenew {
					c.renewal(m, hub)
				}
			})
			lock := runtimetest.Await(rt, Acquire(Cluster(rt.Context), "l", 0))
			var why error
			lock.OnLost(func(err error) { why = err })
			if rt.Advance(time.Minute); !lock.Held() || why != nil {
				t.Fatalf("lost on a healthy link: %v", why)
			}
			healthy = false
			if rt.Advance(c.within); lock.Held() || !errors.Is(why, ErrHubAway) {
				t.Errorf("held is %v, and the reason %v", lock.Held(), why)
			}
		})
	}
}

func TestASilentHubFailsAnOperation(t *testing.T) {
	rt, hub := withPeer(t, Member)
	storeTopic.Subscribe(hub, func(bus.Message[request]) {})
	if _, err := NewCounter(Cluster(rt.Context), "n").Add(1).Await(); !errors.Is(err, ErrHubAway) || rt.Now() != answerTimeout {
		t.Errorf("got %v after %v", err, rt.Now())
	}
}

func TestTheHubServesOnlyNodes(t *testing.T) {
	rt, _ := withPeer(t, Hub)
	client := rt.Bus().Endpoint(bus.EndpointOptions{Kind: bus.Connection})
	if _, err := bus.Call[reply](t.Context(), client, storeTopic, request{Op: opSize}); !errors.Is(fromBus(err), ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func FuzzTheHubSurvivesAnyRequest(f *testing.F) {
	for op := range uint8(opRenew + 2) {
		f.Add(op, op%4, "n", "1", int64(op))
	}
	f.Fuzz(func(t *testing.T, op, kindOfData uint8, name, value string, number int64) {
		rt, member := withPeer(t, Hub) // which fails the test if a handler panics
		r := request{
			Op: operation(op), Kind: kind(kindOfData), Name: name, Key: name, Value: value,
			Delta: number, Duration: time.Duration(number), Tickets: []uint64{0},
		}
		for range 2 {
			if _, err := bus.Call[reply](t.Context(), member, storeTopic, r); errors.Is(fromBus(err), ErrHubAway) {
				t.Fatal(err)
			}
		}
		runtimetest.Await(rt, runtime.Sleep(rt.Context, 2*hubLease))
		if held := len(keeperOf(rt.Bus()).cluster.places); held > 0 {
			t.Errorf("%d locks outlive their lease", held)
		}
	})
}
