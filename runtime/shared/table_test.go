package shared

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/carctl/carctl/internal/seeded"
)

func newTable() *table { return &newStore(nil).table }

func TestTheTableAgreesWithAPlainMap(t *testing.T) {
	type modelEntry struct {
		value   string
		expires time.Duration
	}
	rapid.Check(t, func(t *rapid.T) {
		tab, model, now := newTable(), map[string]modelEntry{}, time.Duration(0)
		values := rapid.SampledFrom([]string{absent, "1", "22"})
		for range rapid.IntRange(1, 60).Draw(t, "steps") {
			now += time.Duration(rapid.IntRange(0, 2).Draw(t, "pause"))
			maps.DeleteFunc(model, func(_ string, e modelEntry) bool { return e.expires != 0 && e.expires <= now })
			r := request{
				Op: rapid.SampledFrom([]operation{opWrite, opWriteIfEqual}).Draw(t, "op"), Key: rapid.StringMatching("[a-e]").Draw(t, "key"),
				Value: values.Draw(t, "value"), Expected: values.Draw(t, "expected"), Duration: time.Duration(rapid.IntRange(0, 9).Draw(t, "ttl")),
			}
			before := model[r.Key].value
			writes := r.Op == opWrite || before == r.Expected
			if got, err := tab.apply(r, now); err != nil || got.Value != before || got.Written != writes {
				t.Fatalf("got %+v and %v, want %q and written %v", got, err, before, writes)
			}
			if writes && r.Value == absent {
				delete(model, r.Key)
			} else if writes {
				model[r.Key] = modelEntry{r.Value, expiry(now, r.Duration)}
			}
			if got, _ := tab.apply(request{Op: opKeys}, now); !slices.Equal(got.Keys, slices.Sorted(maps.Keys(model))) {
				t.Fatalf("keys %q, want those of %v", got.Keys, model)
			}
		}
		if _, _ = tab.apply(request{Op: opClear}, now); tab.bytes != 0 || len(tab.collections)+len(tab.expiring) != 0 {
			t.Fatalf("left behind: %+v", tab)
		}
	})
}

func TestAFullTableRefusesOnlyGrowth(t *testing.T) {
	tab, value := newTable(), strings.Repeat("v", MaxValueBytes)
	put := func(name, key int, value string, now time.Duration) error {
		_, err := tab.apply(request{Op: opWrite, Name: strconv.Itoa(name), Key: strconv.Itoa(key), Value: value, Duration: time.Second}, now)
		return err
	}
	fill := func(name int) (count int, err error) {
		for err = put(name, 0, value, 0); err == nil; err = put(name, count, value, 0) {
			count++
		}
		return count, err
	}
	for name := range 8 {
		if count, err := fill(name); count != 15 || !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), "4 MiB") {
			t.Fatalf("a map took %d values, then: %v", count, err)
		}
	}
	if count, err := fill(8); count != 7 || !strings.Contains(err.Error(), "32 MiB") {
		t.Fatalf("the last map took %d values, then: %v", count, err)
	}
	if err := errors.Join(put(0, 0, value, 0), put(0, 1, absent, 0), put(9, 0, value, 0), put(9, 1, value, time.Second)); err != nil {
		t.Errorf("after overwriting, removing and expiry: %v", err)
	}
}
