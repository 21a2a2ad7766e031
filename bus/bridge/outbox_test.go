package bridge

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/carctl/carctl/bus"
	_ "github.com/carctl/carctl/internal/seeded"
)

// The outbox's chains must behave as one plain list does.
func TestOutboxKeepsOrderAndDropsTheOldestOfALane(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want []parcel
		dropped, wantDropped := 0, 0
		drop := func(message) { dropped++ }
		lanes := []*lane{nil, {policy: bus.Mailbox(1), drop: drop}, {policy: bus.KeepLatest(1), drop: drop}, {policy: bus.KeepLatest(3), drop: drop}}
		out := newOutbox(1<<30, func() { t.Fatal("it gave up") })
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				p := parcel{prefix: make([]byte, rapid.IntRange(1, batchBytes).Draw(t, "size")), lane: rapid.SampledFrom(lanes).Draw(t, "lane")}
				var inLane []int
				for i := range want {
					if want[i].lane == p.lane {
						inLane = append(inLane, i)
					}
				}
				if l := p.lane; l != nil && l.policy.KeepLatest && len(inLane) == l.policy.Size {
					want, wantDropped = slices.Delete(want, inLane[0], inLane[0]+1), wantDropped+1
				}
				out.add(&p)
				want = append(want, p)
			},
			"take": func(t *rapid.T) {
				select {
				case <-out.ready:
				default:
					if len(want) > 0 {
						t.Fatal("parcels wait, and the writer would sleep")
					}
				}
				got := out.take(nil)
				same := func(a, b parcel) bool { return &a.prefix[0] == &b.prefix[0] }
				if len(got) < min(len(want), 1) || len(got) > len(want) || !slices.EqualFunc(got, want[:len(got)], same) || dropped != wantDropped {
					t.Fatalf("took %d of %d, or out of order; dropped %d, want %d", len(got), len(want), dropped, wantDropped)
				}
				want = want[len(got):]
			},
		})
	})
}
