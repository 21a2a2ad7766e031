package topic

import "github.com/carctl/carctl/bus"

// Recording drives, and the black box.
var (
	// RecordStatus is published on change, and each second.
	RecordStatus = bus.NewTopic[Recorder]("record.status", bus.KeepLatest(1))
	// RecordStart begins a recording, and answers with its [Recording] once the file exists.
	RecordStart = bus.NewTopic[RecordRequest]("record.start", bus.Mailbox(16))
	// RecordStop ends the recording, and answers with its [Recording] once the file is whole.
	RecordStop = bus.NewTopic[Empty]("record.stop", bus.Mailbox(16))
	// RecordTrim drops the last five seconds of a recording, under way or not, and answers with the [Recording].
	RecordTrim = bus.NewTopic[RecordingName]("record.trim", bus.Mailbox(16))
	// RecordList answers with the [Recordings].
	RecordList = bus.NewTopic[Empty]("record.list", bus.Mailbox(64))
	// RecordDelete deletes a recording or a saved stop, and answers with an [Empty].
	RecordDelete = bus.NewTopic[RecordingName]("record.delete", bus.Mailbox(64))
	// RecordTimeline answers with the [Timeline] of a saved stop.
	RecordTimeline = bus.NewTopic[RecordingName]("record.timeline", bus.Mailbox(16))
	// RecordLaps is published at each lap, five times a second while one is being timed, and each second after that.
	RecordLaps = bus.NewTopic[Laps]("record.laps", bus.KeepLatest(1))
)

// RecordRequest says what to record.
type RecordRequest struct {
	Name     string   `json:"name,omitempty"`      // the date and time, if left out; one that is taken gets a number
	Topics   []string `json:"topics,omitempty"`    // addresses, or patterns with *; the car's own, if left out
	NoCamera bool     `json:"no_camera,omitempty"` // leaves sensor.frame out
}

// RecordingName names a recording.
type RecordingName struct {
	Name string `json:"name"`
	Stop bool   `json:"stop,omitempty"` // it is one of the black box's
}

// Recorder says what is being recorded.
type Recorder struct {
	Active   *Recording `json:"active"`    // nil unless a recording is under way
	Problem  string     `json:"problem"`   // why the last recording ended by itself, or the last stop was not saved
	LastStop *Recording `json:"last_stop"` // the latest that was saved since the program started
	Changes  int        `json:"changes"`   // changes when RecordList has something new
}

// Recording describes one file.
type Recording struct {
	Name    string    `json:"name"`
	Time    float64   `json:"time"` // s since 1970 at which it was last written
	Seconds float64   `json:"seconds"`
	Bytes   int64     `json:"bytes"`
	Dropped int       `json:"dropped"` // messages that were left out, as when the card is too slow
	Laps    []float64 `json:"laps"`    // s for each lap that ended in it
	// Cut says that it was never closed, as when the battery is pulled. Only its name, time and size are then listed.
	Cut     bool           `json:"cut"`
	Problem string         `json:"problem"` // why it cannot be read
	Stop    *UnplannedStop `json:"stop"`    // nil unless it is one of the black box's
}

// Recordings lists the files, newest first.
type Recordings struct {
	Recordings []Recording `json:"recordings"`
	Stops      []Recording `json:"stops"`
	Free       int64       `json:"free"` // bytes that recordings may still take
}

// UnplannedStop is a stop that nobody asked for.
type UnplannedStop struct {
	Tick   Tick   `json:"tick"`
	Reason string `json:"reason"`
}

// Timeline is what led up to a stop.
type Timeline struct {
	Stop    UnplannedStop `json:"stop"`
	Moments []Moment      `json:"moments"`
}

// Moment sums the car up at one [State]. A reading is 0 if there was none.
type Moment struct {
	Tick     Tick    `json:"tick"`
	Status   Status  `json:"status"`
	Reason   string  `json:"reason,omitempty"`
	Mode     string  `json:"mode"`
	Throttle float64 `json:"throttle"` // as in State
	Brake    float64 `json:"brake"`
	DelayMS  float64 `json:"delay_ms"` // from a state to the driver's answer; it grows while none comes
	Volts    float64 `json:"volts"`
	Distance float64 `json:"distance"` // m from the lidar or sonar to the nearest thing ahead
}

// Laps are timed from the simulator's truth, or else from where a pilot finds the car to be.
type Laps struct {
	Laps        int       `json:"laps"`
	LapSeconds  float64   `json:"lap_seconds"` // of the lap under way
	BestSeconds float64   `json:"best_seconds"`
	Times       []float64 `json:"times"` // s for each of the last 100 laps, oldest first
}
