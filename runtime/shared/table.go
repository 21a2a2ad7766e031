package shared

import (
	"container/heap"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// table holds the maps, sets and counters of one scope.
type table struct {
	collections map[collectionID]*collection // none is empty
	bytes       int
	expiring    expiryHeap
}

type collectionID struct {
	kind kind
	name string
}

type collection struct {
	entries map[string]*entry
	bytes   int
}

type entry struct {
	in         collectionID
	key, value string
	expires    time.Duration // 0 for never
	heapIndex  int
}

func (e *entry) bytes() int {
	if e == nil {
		return 0
	}
	return len(e.key) + len(e.value) + entryOverhead
}

// bytes is what a collection costs besides its entries.
func (id collectionID) bytes() int { return len(id.name) + 4*entryOverhead }

func (t *table) apply(r request, now time.Duration) (reply, error) {
	for len(t.expiring) > 0 && t.expiring[0].expires <= now {
		t.remove(t.expiring[0])
	}
	id := collectionID{r.Kind, r.Name}
	var entries map[string]*entry
	if c := t.collections[id]; c != nil {
		entries = c.entries
	}
	var result reply
	old := entries[r.Key]
	switch r.Op {
	case opGet:
		result.Value = old.text()
	case opWrite, opWriteIfEqual, opWriteIfPresent:
		result.Value = old.text()
		result.Written = r.Op == opWrite || r.Op == opWriteIfEqual && old.text() == r.Expected || r.Op == opWriteIfPresent && old != nil
		if result.Written {
			return result, t.write(old, &entry{in: id, key: r.Key, value: r.Value, expires: expiry(now, r.Duration)})
		}
	case opAdd:
		before, _ := strconv.ParseInt(old.text(), 10, 64) // absent is zero
		if result.Number = before + r.Delta; result.Number > before != (r.Delta > 0) {
			return reply{}, fmt.Errorf("%w: adding %d to counter %q would overflow 64 bits", ErrLimit, r.Delta, r.Key)
		}
		return result, t.write(old, &entry{in: id, key: r.Key, value: countText(result.Number)})
	case opSize:
		result.Number = int64(len(entries))
	case opKeys:
		result.Keys = slices.Sorted(maps.Keys(entries))
	case opEntries:
		for key, e := range entries {
			result.Keys, result.Values = append(result.Keys, key), append(result.Values, e.value)
		}
	case opClear:
		for _, e := range entries {
			t.remove(e)
		}
	default:
		return reply{}, fmt.Errorf("%w: the hub does not know operation %d; run the same version of carctl on both nodes", ErrInvalid, r.Op)
	}
	return result, nil
}

func (e *entry) text() string {
	if e == nil {
		return absent
	}
	return e.value
}

// forever stands for any longer duration, so that adding it to a clock cannot overflow.
const forever = time.Duration(math.MaxInt64 / 4)

func expiry(now, ttl time.Duration) time.Duration {
	if ttl == 0 {
		return 0
	}
	return now + min(ttl, forever)
}

// write puts e in the place of old, which may be nil.
func (t *table) write(old, e *entry) error {
	if e.value != absent {
		if err := t.checkRoom(e.in, e.bytes()-old.bytes()); err != nil {
			return err
		}
		t.insert(e)
	}
	if old != nil {
		t.remove(old)
	}
	return nil
}

func (t *table) checkRoom(id collectionID, growth int) error {
	if c := t.collections[id]; c == nil {
		growth += id.bytes()
	} else if c.bytes+growth > MaxCollectionBytes {
		what := [...]string{kindMap: "map " + strconv.Quote(id.name), kindSet: "set " + strconv.Quote(id.name), kindCounters: "the counters"}
		return fmt.Errorf("%w: %s would pass %d MiB; remove entries, or give them a TTL", ErrLimit, what[id.kind], MaxCollectionBytes>>20)
	}
	if t.bytes+growth > MaxScopeBytes {
		return fmt.Errorf("%w: the shared data would pass %d MiB in all; remove entries, or give them a TTL", ErrLimit, MaxScopeBytes>>20)
	}
	return nil
}

func (t *table) insert(e *entry) {
	c := t.collections[e.in]
	if c == nil {
		c = &collection{entries: map[string]*entry{}}
		t.collections[e.in] = c
		t.bytes += e.in.bytes()
	}
	c.entries[e.key] = e
	c.bytes += e.bytes()
	t.bytes += e.bytes()
	if e.expires != 0 {
		heap.Push(&t.expiring, e)
	}
}

// remove forgets e, whose key may already have a newer entry.
func (t *table) remove(e *entry) {
	c := t.collections[e.in]
	if c.entries[e.key] == e {
		delete(c.entries, e.key)
	}
	c.bytes -= e.bytes()
	t.bytes -= e.bytes()
	if e.expires != 0 {
		heap.Remove(&t.expiring, e.heapIndex)
	}
	if len(c.entries) == 0 {
		delete(t.collections, e.in)
		t.bytes -= e.in.bytes()
	}
}

// expiryHeap has the entry that expires first on top.
type expiryHeap []*entry

func (h expiryHeap) Len() int           { return len(h) }
func (h expiryHeap) Less(i, j int) bool { return h[i].expires < h[j].expires }

func (h expiryHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].heapIndex, h[j].heapIndex = i, j
}

func (h *expiryHeap) Push(x any) {
	e := x.(*entry)
	e.heapIndex = len(*h)
	*h = append(*h, e)
}

func (h *expiryHeap) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return e
}
