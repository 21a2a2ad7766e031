package record

import (
	"errors"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/topic"
)

const (
	// flushEvery leaves the card most of a second to take each batch.
	flushEvery = 400 * time.Millisecond
	// A stalled card is waited for until this much is queued. Pictures and scans
	// give way first, so that commands and state last much longer.
	maxBulkyBytes, maxQueuedBytes = 8 << 20, 12 << 20
	smallBytes                    = 256 // what a small message is taken to hold in memory

	trimmed = 5 * time.Second
)

var errNotRecording = errors.New("nothing is being recorded; start a recording first")

// take is a recording under way, as the recorder's loop sees it.
type take struct {
	r     *Recorder
	reel  *reel
	made  topic.Recording // as of the last batch
	taps  []func()
	timer *bus.Timer

	queue   []Message
	queued  int // bytes
	dropped int
	writing bool
	// subjectChanged says that the car is not as the file's start describes it.
	subjectChanged bool
}

func (r *Recorder) begin(m bus.Message[topic.RecordRequest]) {
	topics, err := chosenTopics(r.c.Bus(), m.Body)
	if r.take != nil {
		err = errors.New("a recording is under way; stop it first")
	}
	if err != nil {
		m.Fail(0, err.Error())
		return
	}
	t := &take{r: r, reel: &reel{shelves: r.shelves}}
	r.take, r.status.Problem, t.writing = t, "", true
	t.timer = r.c.Every(flushEvery, t.flush)
	for _, address := range topics {
		t.listen(address)
	}
	info, subject := r.info(), r.present()
	onDisk(r, func() (topic.Recording, error) {
		info.Setup = subject.packed()
		return t.reel.open(m.Body.Name, info)
	}, func(made topic.Recording, err error) {
		if t.made, t.writing = made, false; err != nil {
			t.detach()
		}
		r.changed()
		answer(m, made, err)
	})
}

// listen takes bodies as they are, so that a sender encodes nothing.
func (t *take) listen(address string) {
	listen := bus.At[any](address).Tap
	if address == topic.SensorFrame.Address() {
		listen = bus.At[any](address).Subscribe // a simulated camera works only for a consumer
	}
	tap := listen(t.r.c, func(m bus.Message[any]) { t.add(address, m.Body) }, bus.Mailbox(bus.DefaultMailbox))
	t.taps = append(t.taps, tap.Unsubscribe)
}

func (t *take) add(address string, body any) {
	size, most := smallBytes+bulkOf(body), maxQueuedBytes
	if size > 4*smallBytes {
		most = maxBulkyBytes
	}
	if t.queued+size > most {
		t.dropped++
		return
	}
	t.queued += size
	t.queue = append(t.queue, Message{address, t.r.c.Now(), body})
}

// bulkOf estimates the memory behind a body: one of the car's, or decoded JSON.
func bulkOf(body any) (bytes int) {
	const slot = 32
	switch b := body.(type) {
	case topic.Frame:
		return len(b.JPEG)
	case topic.Scan:
		return 4 * len(b.Ranges)
	case topic.Intent:
		return 16 * len(b.Points)
	case []byte:
		return len(b)
	case string:
		return len(b)
	case []any:
		for _, item := range b {
			bytes += slot + bulkOf(item)
		}
	case map[string]any:
		for key, item := range b {
			bytes += slot + len(key) + bulkOf(item)
		}
	}
	return bytes
}

func (t *take) noteSubject() {
	t.subjectChanged = true
	t.add(SetupAddress, t.r.subject)
}

// write hands the queue to the disk, followed by one more step.
func (t *take) write(then func() error, done func(error)) {
	batch, dropped := t.queue, t.dropped
	t.queue, t.queued, t.dropped = make([]Message, 0, min(len(batch), 1024)), 0, 0
	onDisk(t.r, func() (topic.Recording, error) { return t.reel.write(batch, dropped, then) }, func(made topic.Recording, err error) {
		t.made = made
		if err != nil && t.r.take == t {
			t.detach()
			t.r.status.Problem = "Recording stopped: " + err.Error()
			t.r.changed()
		}
		done(err)
	})
}

func (t *take) flush() {
	if !t.writing && len(t.queue) > 0 {
		t.writing = true
		t.write(t.reel.keepReserve, func(error) { t.writing = false })
	}
}

func (t *take) progress() topic.Recording {
	made := t.made
	made.Dropped += t.dropped
	return made
}

func (t *take) trim(m bus.Message[topic.RecordingName]) {
	t.write(t.reel.trim, func(err error) {
		t.r.publish()
		answer(m, t.made, err)
	})
	if t.subjectChanged {
		t.noteSubject() // the note of it may be among what goes
	}
}

func (t *take) end(done func(topic.Recording, error)) {
	t.detach()
	t.write(t.reel.close, func(err error) {
		t.r.changed()
		done(t.made, err)
	})
}

func (t *take) detach() {
	t.timer.Stop()
	for _, untap := range t.taps {
		untap()
	}
	t.taps = nil
	if t.r.take == t {
		t.r.take = nil
	}
}
