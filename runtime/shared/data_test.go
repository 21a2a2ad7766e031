package shared_test

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/shared"
)

type lap struct {
	Seconds float64 `json:"seconds"`
	Sectors []int   `json:"parts"`
}

func TestMap(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, _ user) {
		mine, yours := shared.NewMap[int](a.Scope, "m"), shared.NewMap[int](b.Scope, "m")
		none := shared.Optional[int]{}
		of(yours.Get("x")).is(t, none)
		of(yours.Replace("x", 1)).is(t, none)
		of(yours.CompareAndSwap("x", 0, 1)).is(t, false)
		of(yours.Keys()).is(t, []string{})
		of(mine.PutIfAbsent("x", 0)).is(t, true)
		of(yours.PutIfAbsent("x", 9)).is(t, false)
		of(yours.Get("x")).is(t, some(0))
		of(yours.CompareAndSwap("x", 9, 2)).is(t, false)
		of(yours.CompareAndSwap("x", 0, 2)).is(t, true)
		of(mine.Replace("x", 3)).is(t, some(2))
		of(mine.Put("", 4)).ok(t)
		of(mine.Put("é *.>", 5)).ok(t)
		of(yours.Size()).is(t, 3)
		of(yours.Keys()).is(t, []string{"", "x", "é *.>"})
		of(yours.Entries()).is(t, map[string]int{"": 4, "x": 3, "é *.>": 5})
		of(yours.CompareAndRemove("x", 2)).is(t, false)
		of(yours.CompareAndRemove("x", 3)).is(t, true)
		of(mine.Remove("x")).is(t, none)
		of(mine.Remove("")).is(t, some(4))
		of(shared.NewMap[int](a.Scope, "other").Size()).is(t, 0)
		of(shared.NewSet[int](a.Scope, "m").Size()).is(t, 0)
		of(yours.Clear()).ok(t)
		of(mine.Entries()).is(t, map[string]int{})
	})
}

func TestValuesAreCopiedAndComparedAsJSON(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, _ user) {
		laps, raw := shared.NewMap[lap](a.Scope, "laps"), shared.NewMap[json.RawMessage](b.Scope, "laps")
		best := lap{1.5, []int{1, 2}}
		laps.Put("best", best)
		best.Sectors[0] = 7
		of(laps.Get("best")).ok(t).Value.Sectors[1] = 7
		of(laps.Get("best")).is(t, some(lap{1.5, []int{1, 2}}))

		of(raw.CompareAndSwap("best", []byte(`{"parts": [1, 2], "seconds": 1.5}`), []byte("null"))).is(t, true)
		of(raw.Get("best")).is(t, some(json.RawMessage("null")))
		of(raw.Put("big", []byte("9007199254740993"))).ok(t)
		of(shared.NewMap[int64](a.Scope, "laps").Get("big")).is(t, some(int64(9007199254740993)))
		of(laps.Get("big")).fails(t, shared.ErrInvalid)
		of(laps.Entries()).fails(t, shared.ErrInvalid)
	})
}

func TestEntriesExpire(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, _ user) {
		const brief = 20 * time.Millisecond
		m, set := shared.NewMap[int](a.Scope, "m"), shared.NewSet[int](a.Scope, "s")
		m.WithTTL(brief).Put("gone", 1)
		m.WithTTL(brief).Put("kept", 1)
		m.Put("kept", 2)
		m.WithTTL(math.MaxInt64).Put("slow", 3)
		of(set.WithTTL(brief).Add(1)).is(t, true)
		of(runtime.Sleep(a.c, brief)).ok(t)
		of(shared.NewMap[int](b.Scope, "m").Entries()).is(t, map[string]int{"kept": 2, "slow": 3})
		of(m.PutIfAbsent("gone", 4)).is(t, true)
		of(set.Contains(1)).is(t, false)
	})
}

func TestSet(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, _ user) {
		type cell struct{ X, Y int }
		mine, yours := shared.NewSet[cell](a.Scope, "s"), shared.NewSet[cell](b.Scope, "s")
		of(mine.Add(cell{2, 0})).is(t, true)
		of(yours.Add(cell{2, 0})).is(t, false)
		of(yours.Add(cell{1, 5})).is(t, true)
		of(mine.Members()).is(t, []cell{{1, 5}, {2, 0}})
		of(mine.Contains(cell{1, 5})).is(t, true)
		of(mine.Remove(cell{1, 5})).is(t, true)
		of(yours.Remove(cell{1, 5})).is(t, false)
		of(yours.Contains(cell{1, 5})).is(t, false)
		of(yours.Size()).is(t, 1)
	})
}

func TestCounter(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, _ user) {
		mine, yours := shared.NewCounter(a.Scope, "n"), shared.NewCounter(b.Scope, "n")
		of(mine.Get()).is(t, 0)
		of(mine.CompareAndSwap(0, 5)).is(t, true)
		of(yours.CompareAndSwap(0, 6)).is(t, false)
		of(yours.Add(-5)).is(t, 0)
		of(yours.CompareAndSwap(0, math.MaxInt64)).is(t, true)
		of(mine.Add(1)).fails(t, shared.ErrLimit)
		of(mine.CompareAndSwap(math.MaxInt64, math.MinInt64)).is(t, true)
		of(mine.Add(-1)).fails(t, shared.ErrLimit)
		of(yours.Get()).is(t, math.MinInt64)
	})
}

func TestRacingUpdatesAreAtomic(t *testing.T) {
	everywhere(t, func(t *testing.T, a, b, c user) {
		const each = 100
		var racers []runtime.Future[[]int64]
		for _, u := range []user{a, b, c} {
			done, complete := runtime.NewPromise[[]int64](u.c)
			u.c.Post(func() {
				var adds []runtime.Future[int64]
				for range each {
					adds = append(adds, shared.NewCounter(u.Scope, "n").Add(1))
				}
				runtime.All(u.c, adds...).OnDone(complete)
			})
			racers = append(racers, done)
		}
		seen := map[int64]bool{}
		for _, racer := range racers {
			last := int64(0)
			for _, value := range of(racer).ok(t) {
				if value <= last || seen[value] {
					t.Fatalf("%d came twice, or after %d", value, last)
				}
				seen[value], last = true, value
			}
		}
		of(shared.NewCounter(a.Scope, "n").Get()).is(t, 3*each)
	})
}

func TestBadArgumentsAreRefused(t *testing.T) {
	everywhere(t, func(t *testing.T, a, _, _ user) {
		m, tooLong := shared.NewMap[any](a.Scope, "m"), strings.Repeat("k", shared.MaxKeyBytes+1)
		of(m.Put(tooLong, 1)).fails(t, shared.ErrLimit)
		of(m.Put("k", strings.Repeat("v", shared.MaxValueBytes))).fails(t, shared.ErrLimit)
		of(m.Put("\xff", 1)).fails(t, shared.ErrInvalid)
		of(m.Put("k", math.NaN())).fails(t, shared.ErrInvalid)
		of(m.CompareAndRemove("k", func() {})).fails(t, shared.ErrInvalid)
		of(m.WithTTL(-1).Put("k", 1)).fails(t, shared.ErrInvalid)
		of(shared.NewSet[string](a.Scope, "s").Add(tooLong)).fails(t, shared.ErrLimit)
		of(shared.Acquire(a.Scope, tooLong, 0)).fails(t, shared.ErrLimit)
		of(m.Size()).is(t, 0)
	})
}

func TestLocalAndClusterDataAreApart(t *testing.T) {
	rt := newRuntime(t, runtime.Options{})
	of(shared.NewCounter(newUser(t, rt, shared.Local).Scope, "n").Add(1)).is(t, 1)
	of(shared.NewCounter(newUser(t, rt, shared.Cluster).Scope, "n").Get()).is(t, 0)
	of(shared.NewCounter(newUser(t, newRuntime(t, runtime.Options{}), shared.Local).Scope, "n").Get()).is(t, 0)
}

func BenchmarkPut(b *testing.B) {
	for _, size := range []int{10, 40_000} {
		b.Run(strconv.Itoa(size)+" keys", func(b *testing.B) {
			m := shared.NewMap[int](newUser(b, newRuntime(b, runtime.Options{}), shared.Local).Scope, "m").WithTTL(time.Hour)
			for i := range size {
				m.Put(strconv.Itoa(i), i)
			}
			for i := 0; b.Loop(); i++ {
				of(m.Put(strconv.Itoa(i%size), i)).ok(b)
			}
		})
	}
}
