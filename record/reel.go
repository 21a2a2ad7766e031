package record

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/carctl/carctl/topic"
)

// reel is the file of a recording under way. Its methods block, and run one after another.
type reel struct {
	shelves *shelves
	name    string
	file    file
	w       *Writer
	closed  error // why nothing more can be written

	began time.Duration
	// end is the time of the last message that the file keeps.
	end   time.Duration
	empty bool
}

func (r *reel) open(wanted string, info Info) (topic.Recording, error) {
	r.closed, r.empty = errNotRecording, true
	folder := r.shelves.recordings
	if err := cmp.Or(folder.prepare(), r.keepReserve()); err != nil {
		return topic.Recording{}, err
	}
	name, created, err := folder.create(wanted)
	if err != nil {
		return topic.Recording{}, err
	}
	r.name, r.file = name, r.shelves.wrap(created)
	if r.w, err = newSpooling(r.file, string(folder), info); err != nil {
		return topic.Recording{}, errors.Join(err, r.file.Close(), os.Remove(created.Name()))
	}
	r.closed = nil
	r.shelves.active.Store(&r.name)
	return r.made(), nil
}

func (r *reel) keepReserve() error {
	room, err := r.shelves.room()
	if err == nil && room == 0 {
		return fmt.Errorf("the disk is down to its reserve of %d MB; download and delete some recordings", r.shelves.reserve.Load()/1e6)
	}
	return err
}

// write puts a batch on the card itself, and takes one more step. After a failure the file is closed, as well as it can be.
func (r *reel) write(batch []Message, dropped int, then func() error) (topic.Recording, error) {
	if r.closed != nil {
		return r.made(), r.closed
	}
	r.w.Dropped += dropped
	err := each(batch, r.add)
	if err == nil {
		err = cmp.Or(r.w.Flush(), r.file.Sync())
	}
	if err == nil {
		err = then()
	}
	if err != nil && r.closed == nil {
		_ = r.close() // the first failure is the cause
		r.closed = err
	}
	return r.made(), err
}

func (r *reel) add(m Message) error {
	if subject, ok := m.Body.(Subject); ok {
		m.Body = subject.packed()
	}
	err := r.w.Write(m)
	if errors.Is(err, ErrUnfit) {
		r.w.Dropped++
		return nil
	}
	if r.end = m.At; r.empty {
		r.began, r.empty = m.At, false
	}
	return err
}

func (r *reel) trim() (err error) {
	r.end, err = r.w.rewind(r.file, r.end-trimmed)
	r.empty = r.empty || r.end < r.began
	return cmp.Or(err, r.file.Sync())
}

func (r *reel) close() error {
	r.closed = errNotRecording
	defer r.shelves.active.Store(nil)
	return cmp.Or(r.w.Close(), r.file.Sync(), r.file.Close())
}

func (r *reel) made() topic.Recording {
	if r.w == nil {
		return topic.Recording{}
	}
	made := topic.Recording{Name: r.name, Time: float64(time.Now().Unix()), Bytes: r.w.Size(), Dropped: r.w.Dropped, Laps: slices.Clone(listedLaps(r.w.laps.times))}
	if !r.empty {
		made.Seconds = (r.end - r.began).Seconds()
	}
	return made
}
