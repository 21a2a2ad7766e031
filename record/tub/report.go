package tub

import (
	"fmt"
	"slices"
)

// Cause is why rows were left out.
type Cause string

// The causes.
const (
	Deleted      Cause = "deleted in Donkeycar"
	Garbled      Cause = "cut or garbled"
	NoControls   Cause = "with no user/angle or user/throttle"
	NoImage      Cause = "whose image is missing"
	BrokenImage  Cause = "whose image cannot be read"
	OutsideImage Cause = "whose image's name leads out of the tub"
	NotDriven    Cause = "from while the car was not being driven"
)

// Skipped counts the rows that were left out for one cause.
type Skipped struct {
	Cause Cause
	Rows  int
	First string // where the first one is, and what is wrong with it
}

// Report says what became of a tub's rows.
type Report struct {
	Rows    int // that were converted
	Skipped []Skipped
	Notes   []string // whatever else was mended or assumed
}

func (r *Report) skip(cause Cause, where string) {
	i := slices.IndexFunc(r.Skipped, func(s Skipped) bool { return s.Cause == cause })
	if i < 0 {
		i, r.Skipped = len(r.Skipped), append(r.Skipped, Skipped{Cause: cause, First: where})
	}
	r.Skipped[i].Rows++
}

func (r *Report) notef(format string, values ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, values...))
}

// Lines returns a sentence for each cause and each note.
func (r Report) Lines() (lines []string) {
	for _, s := range r.Skipped {
		if s.Rows == 1 {
			lines = append(lines, fmt.Sprintf("Skipped 1 row %s (%s).", s.Cause, s.First))
		} else {
			lines = append(lines, fmt.Sprintf("Skipped %d rows %s (the first: %s).", s.Rows, s.Cause, s.First))
		}
	}
	for _, note := range r.Notes {
		lines = append(lines, "Note: "+note+".")
	}
	return lines
}
