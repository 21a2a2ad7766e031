package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"time"

	"github.com/foxglove/mcap/go/mcap"
)

// Summary says what is in a recording.
type Summary struct {
	Start, End time.Duration  // of its first and last messages, on the car's clock
	Counts     map[string]int // of the messages on each address
	// Cut says that it was never closed. It then has no Dropped or Laps.
	Cut     bool
	Dropped int       // messages that the recorder had to leave out
	Laps    []float64 // s for each lap that ended in it
}

// Reader gives a recording's messages back in the order written. It is for one goroutine at a time.
type Reader struct {
	contents
	file    io.Closer // nil if the caller owns the source
	cursor  cursor
	only    []string
	from    uint64 // messages before this time are passed over
	skipped int
}

// Open opens a recording. One that was cut short is read through once, and gives all its whole messages.
func Open(path string) (*Reader, error) { return open(path, true) }

// open may leave a file that has no summary unread.
func open(path string, scan bool) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	stat, err := file.Stat()
	if err == nil && stat.IsDir() {
		err = errors.New("it is a folder; name an .mcap file")
	}
	var r *Reader
	if err == nil {
		r, err = newReader(file, stat.Size(), scan)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	r.file = file
	return r, nil
}

// NewReader is like [Open], for a source that it does not close.
func NewReader(source io.ReaderAt, size int64) (*Reader, error) { return newReader(source, size, true) }

func newReader(source io.ReaderAt, size int64, scan bool) (*Reader, error) {
	magic := make([]byte, min(size, int64(len(mcap.Magic))))
	if n, err := source.ReadAt(magic, 0); n < len(magic) {
		return nil, err
	}
	if !bytes.HasPrefix(mcap.Magic, bytes.TrimRight(magic, "\x00")) {
		return nil, errors.New("it is not an MCAP file; make one with `carctl record` or `carctl import tub`")
	}
	r := &Reader{cursor: cursor{source: source, size: size}}
	if err := r.load(&r.cursor, scan); err != nil {
		r.cursor.close()
		return nil, err
	}
	r.cursor.damaged = 0
	r.cursor.seek(int64(len(mcap.Magic)))
	return r, nil
}

// Info returns what the recording says about its start. It is empty for another program's file.
func (r *Reader) Info() Info { return r.info }

// Summary returns what is in the recording.
func (r *Reader) Summary() Summary {
	s := Summary{Counts: map[string]int{}, Cut: r.cut, Dropped: r.tail.Dropped, Laps: r.tail.Laps}
	for id, n := range r.counts {
		if address := r.addresses[id]; address != "" && n > 0 {
			s.Counts[address] += int(n)
			s.Start, s.End = r.clock.at(r.start), r.clock.at(r.end)
		}
	}
	return s
}

// Only makes Next pass over other addresses, without the cost of decoding them. With none, it gives all again.
func (r *Reader) Only(addresses ...string) { r.only = addresses }

// Seek makes Next go on from the first message at or after a time.
func (r *Reader) Seek(at time.Duration) {
	r.from = r.clock.logTime(at)
	offset := r.cursor.size
	if i := sort.Search(len(r.marks), func(i int) bool { return r.marks[i].reach >= r.from }); i < len(r.marks) {
		offset = r.marks[i].offset
	}
	r.cursor.seek(offset)
}

// Next returns a message that is the caller's to keep, or [io.EOF] after the last.
func (r *Reader) Next() (Message, error) {
	for {
		op, record, err := r.cursor.next()
		if err != nil {
			return Message{}, err
		}
		if op == mcap.OpDataEnd {
			r.cursor.seek(r.cursor.size)
		}
		var stored mcap.Message
		if op != mcap.OpMessage || !r.message(&r.cursor, record, &stored) {
			continue
		}
		address := r.addresses[stored.ChannelID]
		if address == "" || stored.LogTime < r.from || len(r.only) > 0 && !slices.Contains(r.only, address) {
			continue
		}
		body, err := decodeBody(address, stored.Data)
		if err == nil {
			return Message{Address: address, At: r.clock.at(stored.LogTime), Body: body}, nil
		}
		r.skipped++
	}
}

// Skipped counts the damaged chunks, and the bodies of the wrong form, that Next has passed over.
func (r *Reader) Skipped() int { return r.skipped + r.cursor.damaged }

// Close releases the file.
func (r *Reader) Close() error {
	r.cursor.close()
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

// copyUntil writes the messages before a time, and closes the writer.
func (r *Reader) copyUntil(w *Writer, end time.Duration) error {
	w.Dropped = r.tail.Dropped
	for {
		m, err := r.Next()
		if errors.Is(err, io.EOF) || err == nil && m.At >= end {
			return w.Close()
		}
		if err == nil {
			err = w.Write(m)
		}
		if err != nil && !errors.Is(err, ErrUnfit) {
			return cmp.Or(err, w.Close())
		}
	}
}
