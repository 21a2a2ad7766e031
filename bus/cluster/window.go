package cluster

import "time"

const (
	minWindow   = 16 << 10
	startWindow = 32 << 10
	maxWindow   = 2 << 20
	// headroom lets small records pass a window that large ones have filled.
	headroom = 8 << 10
	// ackEvery is how much a receiver takes before it acknowledges without other news.
	ackEvery = 4 << 10

	// The window grows while a queue on the way adds less delay than this, and shrinks above that.
	easyDelay, hardDelay = 15 * time.Millisecond, 25 * time.Millisecond
	// swift is a round trip so short that larger batches would delay nothing.
	swift = 2 * time.Millisecond
	// probePeriod is how often a busy link is left to drain, to learn its round trip when empty.
	probePeriod = 2 * time.Second
)

// window bounds the bytes that are on their way to a peer, wherever they wait:
// in NATS, a kernel or a router. Only what is still in the outbox can be
// overtaken or replaced, so it is as small as keeps the link busy.
type window struct {
	size        int
	sent, acked uint64
	flights     []flight
	empty       time.Duration // the round trip with nothing queued
	probeAt     time.Duration
}

// flight is a batch that has not been acknowledged.
type flight struct {
	end   uint64
	at    time.Duration
	alone bool // nothing much was ahead of it
	tight bool // it filled half the window
	full  bool // it was as large as a batch may be, and a larger window would allow more
}

func (w *window) inFlight() int { return int(w.sent - w.acked) }

func (w *window) batch() int { return min(w.size/4, largestBatch) }

// room says how many bytes the next batch may have, if they are large records or small ones.
func (w *window) room(now time.Duration) (large, small int) {
	size := w.size
	if now > w.probeAt && w.inFlight() >= ackEvery {
		size = 0
	}
	batch := w.batch()
	if size-w.inFlight() >= batch {
		return batch, batch
	}
	if size == 0 && w.inFlight() >= ackEvery+headroom && w.size > startWindow {
		return 0, 0 // or a flood of small records would keep the link from draining
	}
	return 0, min(batch, w.size+headroom-w.inFlight())
}

func (w *window) send(bytes int, now time.Duration) {
	alone := w.inFlight() < ackEvery
	if alone {
		w.probeAt = now + probePeriod
	}
	w.sent += uint64(bytes)
	w.flights = append(w.flights, flight{w.sent, now, alone, w.inFlight() >= w.size/2, bytes >= w.size/4})
}

// ack takes the peer's count of bytes received, and when its answer would have come had it not been held.
func (w *window) ack(received uint64, at time.Duration) {
	if received <= w.acked || received > w.sent {
		return
	}
	n := 0
	for n < len(w.flights) && w.flights[n].end <= received {
		n++
	}
	bytes := int(received - w.acked)
	if w.acked = received; n == 0 {
		return
	}
	last := w.flights[n-1]
	w.flights = w.flights[:copy(w.flights, w.flights[n:])]
	roundTrip := max(at-last.at, 0)
	if last.alone {
		w.empty += (roundTrip - w.empty) / 2
	}
	// The half on top allows for jitter.
	switch delay := roundTrip - w.empty*3/2; {
	case delay > hardDelay:
		w.size = max(w.size-bytes/2, minWindow)
	case delay < easyDelay && last.tight, roundTrip < swift && last.full:
		w.size = min(w.size+bytes, maxWindow)
	case last.alone && w.size > startWindow:
		w.size -= w.size / 256 // an idle link may since have become slower
	}
}
