package tub

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// maxLineBytes has room for a lidar's ranges, many times over.
const maxLineBytes = 1 << 20

// number may be in quotes, as scripts that edit catalogs leave it.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(bytes.Trim(text, `"`), (*float64)(n)); err != nil {
		return fmt.Errorf("%.40q is not a number", text)
	}
	return nil
}

// row is a line of a catalog. Donkeycar leaves out what it has no value for.
type row struct {
	Index    *number `json:"_index"`
	Session  string  `json:"_session_id,omitempty"`
	TimeMS   number  `json:"_timestamp_ms"`
	Image    string  `json:"cam/image_array"`
	Speed    *number `json:"enc/speed,omitempty"`
	Angle    *number `json:"user/angle"`
	Mode     string  `json:"user/mode"`
	Throttle *number `json:"user/throttle"`

	PilotAngle    *number `json:"pilot/angle,omitempty"`
	PilotThrottle *number `json:"pilot/throttle,omitempty"`
}

// imported lists the inputs that a [row] takes, and an old name for its time.
var imported = append([]string{"enc/speed", "pilot/angle", "pilot/throttle", "timestamp"}, inputs...)

// Who drives, in Donkeycar's words.
const (
	modeUser       = "user"
	modePilot      = "local"
	modePilotSteer = "local_angle"
)

// controls returns what drove the car. Donkeycar keeps its pilot's values apart from the user's.
func (r row) controls() (steer, throttle *number) {
	switch r.Mode {
	case modePilot:
		return cmp.Or(r.PilotAngle, r.Angle), cmp.Or(r.PilotThrottle, r.Throttle)
	case modePilotSteer:
		return cmp.Or(r.PilotAngle, r.Angle), r.Throttle
	}
	return r.Angle, r.Throttle
}

// line is a row, or the damage that is in its place.
type line struct {
	row
	catalog string
	nth     int
	damage  error
}

func (l line) place() string { return fmt.Sprintf("%s line %d", l.catalog, l.nth) }

// lines reads every catalog, a line at a time.
func (f *folder) lines() iter.Seq[line] {
	return func(yield func(line) bool) {
		for _, name := range f.catalogs {
			file, err := f.openFile(name)
			if err != nil {
				if !yield(line{catalog: name, nth: 1, damage: err}) {
					return
				}
				continue
			}
			more := parseCatalog(name, file, yield)
			_ = file.Close() // it was only read
			if !more {
				return
			}
		}
	}
}

func parseCatalog(name string, r io.Reader, yield func(line) bool) (more bool) {
	text := bufio.NewReaderSize(asText(r), maxLineBytes)
	for nth := 1; ; nth++ {
		content, err := text.ReadSlice('\n')
		here := line{catalog: name, nth: nth}
		for errors.Is(err, bufio.ErrBufferFull) {
			here.damage = fmt.Errorf("it is longer than %d kB", maxLineBytes>>10)
			content, err = text.ReadSlice('\n')
		}
		if err != nil && !errors.Is(err, io.EOF) {
			here.damage = err
		}
		if here.damage != nil {
			content = nil
		}
		for part := range bytes.SplitSeq(content, []byte("\r")) {
			if !parseLine(here, bytes.Trim(part, " \t\n,"), yield) {
				return false
			}
		}
		if err != nil {
			return true
		}
	}
}

func parseLine(here line, content []byte, yield func(line) bool) (more bool) {
	if here.damage != nil {
		return yield(here)
	}
	if len(content) == 0 {
		return true
	}
	here.damage = json.Unmarshal(content, &here.row)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](here.damage); ok {
		here.damage = fmt.Errorf("%s cannot be %.40s", cmp.Or(mistyped.Field, "a row"), mistyped.Value)
	}
	if !yield(here) {
		return false
	}
	// After a power cut, Donkeycar writes its next row straight behind the cut one.
	if start := bytes.LastIndexByte(content, '{'); here.damage != nil && start > 0 {
		behind := line{catalog: here.catalog, nth: here.nth}
		if json.Unmarshal(content[start:], &behind.row) == nil && behind.Index != nil {
			return yield(behind)
		}
	}
	return true
}
