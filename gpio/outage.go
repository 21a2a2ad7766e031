package gpio

import "time"

// OutageLimit is how long an output may fail before the car must not rely on it.
const OutageLimit = 100 * time.Millisecond

// Outage tracks an unbroken run of failed writes. The zero value has seen none.
type Outage struct {
	since time.Duration
	err   error
}

// Note records the outcome of a write that began at the given time.
func (o *Outage) Note(at time.Duration, err error) {
	if o.err == nil {
		o.since = at
	}
	o.err = err
}

// Err returns the latest failure once writes have failed for [OutageLimit].
func (o *Outage) Err(now time.Duration) error {
	if now-o.since < OutageLimit {
		return nil
	}
	return o.err
}
