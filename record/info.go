// Package record keeps a car's messages in MCAP files, and gives them back.
//
// [Writer] and [Reader] stream, so neither holds more than a moment of a drive.
// [Recorder] is the verticle that records a running car and keeps its black box.
// docs/recording.md states the format.
package record

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// formatVersion numbers the layout that this version writes. It reads every earlier one.
const formatVersion = 1

// Message is one body, as it passed on the bus.
type Message struct {
	Address string
	At      time.Duration // on the car's clock, which the ticks in bodies share
	// Body comes back from a [Reader] as the type of its topic, such as
	// [topic.Scan]. On an address that is not the car's, it is a [json.RawMessage].
	Body any
}

// Info is what a recording says about its own start.
type Info struct {
	// Epoch is when the car's clock read zero. The zero value stands for 1970.
	Epoch time.Time `json:"epoch"`
	Setup
	// Pilot was engaged; empty if none was. car.state tells of later changes.
	Pilot string `json:"pilot,omitempty"`
	// Params are the values of each pilot's parameters. pilot.status tells of later changes.
	Params map[string]map[string]float64 `json:"params,omitempty"`
	// Notes are free text, such as where an import came from.
	Notes map[string]string `json:"notes,omitempty"`
	// Stop is the unplanned stop for which a black box was saved.
	Stop *topic.UnplannedStop `json:"stop,omitempty"`
}

// SetupAddress is where a recording has a new [Setup], when the settings or the map changed during it.
const SetupAddress = "record.setup"

// Setup is the car that was recorded.
type Setup struct {
	Car       string         `json:"car"`
	Simulated bool           `json:"simulated"`
	Config    string         `json:"config"`  // as car.toml would have it; empty for an import
	Chassis   topic.Chassis  `json:"chassis"` // as the pilots were given it
	Sensors   []topic.Sensor `json:"sensors"`
	Course    *Course        `json:"course,omitempty"` // nil if the pilots had no map
	Track     *topic.Track   `json:"track,omitempty"`  // the simulator's; nil on a real car
}

// Course is a map, packed for keeping.
type Course struct {
	Width      int           `json:"width"`
	Height     int           `json:"height"`
	Resolution float64       `json:"resolution"` // m per cell
	Origin     topic.Pose    `json:"origin"`
	Cells      []byte        `json:"cells"`            // zlib of one byte a cell, bottom row first
	Centre     []topic.Point `json:"centre,omitempty"` // the way round
	Start      *topic.Pose   `json:"start,omitempty"`  // roughly where the car was; nil if nobody knew
}

// storedCells gives the meaning of each byte of [Course.Cells].
var storedCells = [...]grid.Cell{grid.Unknown, grid.Free, grid.Occupied}

// PackCourse packs a map, with its centre line and the car's place if they are not nil. No map gives nil.
func PackCourse(m *grid.Map, centre *grid.Path, start *grid.Pose) *Course {
	if m == nil {
		return nil
	}
	c := &Course{Resolution: m.Resolution(), Origin: poseOf(m.Origin())}
	c.Width, c.Height = m.Size()
	var code [256]byte
	for stored, cell := range storedCells {
		code[cell] = byte(stored)
	}
	var packed bytes.Buffer
	packer, row := zlib.NewWriter(&packed), make([]byte, c.Width)
	for y := range c.Height {
		for x := range row {
			row[x] = code[m.At(x, y)]
		}
		_, _ = packer.Write(row) // to memory
	}
	_ = packer.Close()
	c.Cells = packed.Bytes()
	if centre != nil {
		for _, p := range centre.Points() {
			c.Centre = append(c.Centre, topic.Point{p.X, p.Y})
		}
	}
	if start != nil {
		c.Start = new(poseOf(*start))
	}
	return c
}

// Unpack is the inverse of [PackCourse].
func (c *Course) Unpack() (m *grid.Map, centre *grid.Path, start *grid.Pose, err error) {
	if c == nil {
		return nil, nil, nil, nil
	}
	if m, err = c.unpackMap(); err == nil && len(c.Centre) > 0 {
		points := make([]grid.Point, len(c.Centre))
		for i, p := range c.Centre {
			points[i] = grid.Point{X: p[0], Y: p[1]}
		}
		centre, err = grid.NewPath(points)
	}
	if err != nil {
		return nil, nil, nil, fmt.Errorf("the recording's map is damaged: %w", err)
	}
	if c.Start != nil {
		start = new(gridPose(*c.Start))
	}
	return m, centre, start, nil
}

func (c *Course) unpackMap() (*grid.Map, error) {
	if c.Width < 1 || c.Height < 1 || c.Width > grid.MaxCells/c.Height || c.Resolution < 1e-4 || c.Resolution > 100 {
		return nil, fmt.Errorf("it has %d by %d cells of %v m", c.Width, c.Height, c.Resolution)
	}
	unpacker, err := zlib.NewReader(bytes.NewReader(c.Cells))
	if err != nil {
		return nil, err
	}
	m, row := grid.New(c.Width, c.Height, c.Resolution, gridPose(c.Origin)), make([]byte, c.Width)
	for y := range c.Height {
		if _, err := io.ReadFull(unpacker, row); err != nil {
			return nil, err
		}
		for x, stored := range row {
			if int(stored) >= len(storedCells) {
				return nil, errors.New("a cell is of no known kind")
			}
			m.Set(x, y, storedCells[stored])
		}
	}
	return m, nil
}

func poseOf(p grid.Pose) topic.Pose { return topic.Pose{X: p.X, Y: p.Y, Yaw: p.Yaw} }

func gridPose(p topic.Pose) grid.Pose {
	return grid.Pose{Point: grid.Point{X: p.X, Y: p.Y}, Yaw: p.Yaw}
}

// clock converts between the car's clock and a file's, which counts nanoseconds from 1970.
type clock int64

func clockOf(epoch time.Time) clock {
	if epoch.Unix() <= 0 {
		return 0
	}
	return clock(epoch.UnixNano())
}

func (c clock) logTime(at time.Duration) uint64 { return uint64(max(int64(c)+int64(at), 0)) }
func (c clock) at(logTime uint64) time.Duration { return time.Duration(int64(logTime) - int64(c)) }
