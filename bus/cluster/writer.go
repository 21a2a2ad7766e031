package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"time"

	"github.com/carctl/carctl/bus"
)

const (
	// smallRecord is the most that may use the window's headroom.
	smallRecord = 1 << 10
	// maxUnfinished bounds the records that a peer has to hold in part.
	maxUnfinished = 8
	// maxRecords keeps one batch from overflowing a mailbox of the default size.
	maxRecords = 512
	// batchHeader is room for a batch's three numbers.
	batchHeader = 30
)

// writer is the goroutine that encodes a peer's records, and sends them in batches.
type writer struct {
	*peer
	hello      hello
	batch      []byte
	scratch    []byte
	room       int // for large records in this batch
	unfinished int
	complainAt time.Duration
}

func (w *writer) run() {
	subject := dataSubject(w.id.String(), w.mesh.me.ID.String())
	w.batch = make([]byte, batchHeader, 2*smallRecord)
	for {
		w.fill()
		if text := w.seal(); text != nil {
			if w.mesh.conn.Publish(subject, text) != nil {
				return // the connection's handlers report its end
			}
			if len(text) > startWindow {
				runtime.Gosched()
			}
			continue
		}
		if cap(w.scratch) > maxWindow {
			w.scratch = nil
		}
		select {
		case <-w.outbox.wake:
		case <-w.left:
			return
		}
	}
}

func (w *writer) used() int { return len(w.batch) - batchHeader }

func (w *writer) ready(f *flow) bool {
	return w.room-w.used() >= smallRecord && (f.offset > 0 || w.unfinished < maxUnfinished || f == &w.outbox.control)
}

func (w *writer) fill() {
	w.batch = w.batch[:batchHeader]
	var small int
	w.mu.Lock()
	w.room, small = w.window.room(w.mesh.now())
	w.mu.Unlock()
	var p parcel
	ready := w.ready
	for n := 0; n < maxRecords && w.used() < small; n++ {
		f := w.outbox.next(&p, ready)
		if f == nil {
			return
		}
		if f.unsent == nil {
			record := w.encode(&p)
			if len(record) <= max(smallRecord, w.room-w.used()) {
				w.batch = append(w.batch, record...)
				continue
			}
			f.unsent, f.order, w.scratch = record, p.order, nil
		}
		if ready(f) {
			w.cutPiece(f)
		}
	}
}

func (w *writer) cutPiece(f *flow) {
	n, start := min(len(f.unsent)-f.offset, w.room-w.used()), len(w.batch)
	w.batch = append(appendNumbers(beginRecord(w.batch, kindPiece), f.sender), f.unsent[f.offset:f.offset+n]...)
	endRecord(w.batch[start:])
	if f.offset == 0 {
		w.unfinished++
	}
	if f.offset += n; f.offset == len(f.unsent) {
		w.scratch, f.unsent, f.offset = f.unsent, nil, 0
		w.unfinished--
	}
}

// seal puts the numbers in front of the batch. It returns nil if there is nothing to say.
func (w *writer) seal() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.used() == 0 && w.received-w.reported < ackEvery {
		return nil
	}
	now := w.mesh.now()
	var room [batchHeader]byte
	header := appendNumbers(room[:0], w.window.sent, w.received, uint64(now-w.receivedAt))
	if w.reported = w.received; w.used() > 0 {
		w.window.send(w.used(), now)
	}
	text := w.batch[batchHeader-len(header):]
	copy(text, header)
	return text
}

// encode returns nil for a parcel that cannot leave.
func (w *writer) encode(p *parcel) []byte {
	b := beginRecord(w.scratch[:0], p.kind)
	switch p.kind {
	case kindHello:
		text, _ := json.Marshal(w.hello) // it holds only strings and whole numbers
		b = append(b, text...)
	case kindInterest:
		in := w.mesh.cluster.bus.Interest(p.address)
		b = appendNumbers(appendText(b, p.address),
			uint64(in.Consumers), bit(in.Tapped), uint64(in.Policy.Size), bit(in.Policy.KeepLatest), uint64(idOf(in.Type)))
	case kindFailure:
		b = appendFailure(appendNumbers(b, p.request), p.err)
	case kindSync, kindSynced:
	default:
		b = w.encodeMessage(b, p)
	}
	if b == nil || len(b) > recordHeader+MaxMessage {
		return nil
	}
	endRecord(b)
	w.scratch = b
	return b
}

func (w *writer) encodeMessage(b []byte, p *parcel) []byte {
	m := p.message
	if p.kind == kindReply {
		b = appendNumbers(b, p.request)
	} else {
		b = appendText(b, p.address)
	}
	var id uint64
	if m.WantsReply() {
		var open bool
		if id, open = w.outbox.await(m); !open {
			m.Drop(bus.ErrNoHandlers)
			return nil
		}
		timeout, replyType := m.Awaited()
		b = appendNumbers(b, id, uint64(max(timeout, 1)), uint64(idOf(replyType)))
	} else {
		b = append(b, 0)
	}
	b, err := appendBody(appendHeaders(b, m.Headers()), m.Body, p.wanted)
	if size := len(b) - recordHeader; err == nil && size > MaxMessage {
		err = fmt.Errorf("it is %d bytes, and a message between nodes may have %d", size, MaxMessage)
	}
	if err == nil {
		return b
	}
	err = fmt.Errorf("%w for %s: %w", bus.ErrInvalid, cmp.Or(p.address, "a reply"), err)
	w.outbox.claim(id)
	if m.Drop(err); p.kind == kindReply {
		w.outbox.tell(kindFailure, "", p.request, err)
	} else if now := w.mesh.now(); !m.WantsReply() && now >= w.complainAt {
		w.complainAt = now + 10*time.Second
		w.mesh.cluster.options.Log.Warn("a message cannot go to another node", "why", err)
	}
	return nil
}
