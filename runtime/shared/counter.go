package shared

import (
	"strconv"

	"github.com/carctl/carctl/runtime"
)

// Counter is a shared 64-bit number, which starts at zero.
type Counter struct {
	scope Scope
	name  string
}

// NewCounter returns the counter of that name.
func NewCounter(s Scope, name string) Counter { return Counter{s, name} }

// Get gives the counter's value.
func (c Counter) Get() runtime.Future[int64] { return c.Add(0) }

// Add gives the value after adding delta. An overflow fails with [ErrLimit].
func (c Counter) Add(delta int64) runtime.Future[int64] {
	r := request{Op: opAdd, Kind: kindCounters, Key: c.name, Delta: delta}
	return ask(c.scope, r, nil, func(r reply) (int64, error) { return r.Number, nil })
}

// CompareAndSwap sets the value only if it is expected, and tells whether it did.
func (c Counter) CompareAndSwap(expected, value int64) runtime.Future[bool] {
	r := request{Op: opWriteIfEqual, Kind: kindCounters, Key: c.name, Expected: countText(expected), Value: countText(value)}
	return ask(c.scope, r, nil, readWritten)
}

// countText is a counter's stored value. One at zero takes no room.
func countText(count int64) string {
	if count == 0 {
		return absent
	}
	return strconv.FormatInt(count, 10)
}
