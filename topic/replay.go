package topic

import (
	"cmp"
	"math"

	"github.com/carctl/carctl/bus"
)

// Playing a recording. Only `carctl replay` has these.
var (
	// ReplayStatus is published every [Period].
	ReplayStatus = bus.NewTopic[Playback]("replay.status", bus.KeepLatest(1))
	// ReplayControl seeks, pauses or changes the speed, and answers with the [Playback].
	ReplayControl = bus.NewTopic[PlaybackChange]("replay.control", bus.Mailbox(16), bus.Check(PlaybackChange.Validate))
)

// The bounds of a replay's speed, as a multiple of real time.
const (
	slowestReplay = 0.1
	fastestReplay = 16
)

// Playback is where a replay is.
type Playback struct {
	File     string  `json:"file"`
	Recorded string  `json:"recorded"` // when it began, as in RFC 3339; empty if unknown
	Seconds  float64 `json:"seconds"`  // from the start
	Length   float64 `json:"length"`   // s
	Speed    float64 `json:"speed"`
	Playing  bool    `json:"playing"`
	Problem  string  `json:"problem"` // with the file, in plain words
}

// PlaybackChange sets some of a [Playback].
type PlaybackChange struct {
	Seconds *float64 `json:"seconds,omitempty"` // past the end is the end
	Speed   *float64 `json:"speed,omitempty"`
	Playing *bool    `json:"playing,omitempty"` // at the end, playing starts again
}

// Validate reports the first field that is out of range.
func (p PlaybackChange) Validate() error {
	return cmp.Or(
		within("seconds", *cmp.Or(p.Seconds, new(0.0)), 0, math.MaxInt32),
		within("speed", *cmp.Or(p.Speed, new(1.0)), slowestReplay, fastestReplay),
	)
}
