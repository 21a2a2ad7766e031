// Package replay puts recordings to use: it plays them in a page, tries pilots
// against them, and makes maps from them.
//
// A replay cannot move a car. Its bus is its own, with no gate, no outputs and no
// link to another machine, and this package cannot reach the code for any output.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/carctl/carctl/record"
)

// maxLength is the longest recording. Its silences cost time too.
const maxLength = 7 * 24 * time.Hour

// Recording is an open file that has messages.
type Recording struct {
	*record.Reader
	// Progress is told the share that has been read. It may be nil.
	Progress func(share float64)

	path    string
	summary record.Summary
}

// Open opens a recording, whole or cut short.
func Open(path string) (*Recording, error) {
	reader, err := record.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Recording{Reader: reader, path: path, summary: reader.Summary()}
	if len(r.summary.Counts) == 0 {
		err = fmt.Errorf("%s has no messages: nothing was recorded, or it was cut before the first", path)
	} else if r.Length() < 0 || r.Length() > maxLength {
		err = fmt.Errorf("%s spans more than the limit of %v days; its times may be damaged", path, maxLength.Hours()/24)
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return r, nil
}

// Length is the time from its first message to its last.
func (r *Recording) Length() time.Duration { return r.summary.End - r.summary.Start }

func (r *Recording) has(t addressed) bool { return r.summary.Counts[t.Address()] > 0 }

// Flaws returns a sentence for each thing that the recording is known to lack so far.
func (r *Recording) Flaws() (flaws []string) {
	if r.summary.Cut {
		flaws = append(flaws, fmt.Sprintf("The recording was cut short. All its whole records are used: %.1f s.", r.Length().Seconds()))
	}
	if r.summary.Dropped > 0 {
		flaws = append(flaws, fmt.Sprintf("Messages that the recorder had to leave out: %d.", r.summary.Dropped))
	}
	if r.Skipped() > 0 {
		flaws = append(flaws, "Parts of the recording are damaged, and were skipped.")
	}
	return flaws
}

// Messages reads some addresses to the end, from a time after the start. An error is the last thing that it yields.
func (r *Recording) Messages(ctx context.Context, from time.Duration, addresses ...string) iter.Seq2[record.Message, error] {
	return func(yield func(record.Message, error) bool) {
		r.Only(addresses...)
		r.Seek(r.summary.Start + from)
		for {
			m, err := r.Next()
			if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				err = fmt.Errorf("%s: %w", r.path, err)
			} else if err = ctx.Err(); r.Progress != nil {
				r.Progress(float64(m.At-r.summary.Start) / float64(max(r.Length(), 1)))
			}
			if !yield(m, err) || err != nil {
				return
			}
		}
	}
}

type addressed interface{ Address() string }

func addresses(topics ...addressed) []string {
	all := make([]string, len(topics))
	for i, t := range topics {
		all[i] = t.Address()
	}
	return all
}
