package topic

import (
	"errors"

	"github.com/carctl/carctl/bus"
)

// What pilots say about themselves, and what they are told.
var (
	// PilotOffer is sent by a pilot to the gate as it starts, and whenever its readiness changes.
	PilotOffer = bus.NewTopic[Offer]("pilot.offer", bus.Check(Offer.Validate))
	// PilotStatus is published by each pilot on change, and each second.
	PilotStatus = bus.NewTopic[Pilot]("pilot.status", bus.KeepLatest(64))
	// PilotHint is published to tell the pilots roughly where the car now is on their map.
	PilotHint = bus.NewTopic[Pose]("pilot.hint", bus.KeepLatest(1))
	// PilotIntent is published by an engaged pilot that knows its path, with each command.
	PilotIntent = bus.NewTopic[Intent]("pilot.intent", bus.KeepLatest(1))
	// PilotPose is published by a pilot that localises, for each reading.
	PilotPose = bus.NewTopic[Estimate]("pilot.pose", bus.KeepLatest(1))
)

// PilotRequests matches every [PilotTune] and [PilotLine].
const PilotRequests = `pilot\.(tune|line)\.[a-z][a-z0-9_-]*`

// PilotTune changes some of a pilot's parameters, and answers with its [Pilot].
func PilotTune(pilot string) bus.Topic[Tuning] { return bus.At[Tuning]("pilot.tune." + pilot) }

// PilotLine answers with the [Line] that a pilot means to drive.
func PilotLine(pilot string) bus.Topic[Empty] { return bus.At[Empty]("pilot.line." + pilot) }

// Offer tells the gate that its sender is the pilot of this name. A new sender
// for the engaged pilot is a reload, which disarms.
type Offer struct {
	Name    string `json:"name"`
	Refusal string `json:"refusal"` // why it cannot drive, such as a missing sensor; empty if it can
	Lost    string `json:"lost"`    // why it cannot go on just now; the gate brakes, and soon disarms
	// Epoch changes when the pilot moves between machines. Commands of any other are void.
	Epoch int `json:"epoch,omitempty"`
}

// Validate reports a name that no pilot may have.
func (o Offer) Validate() error {
	if o.Name == "" || o.Name == Manual {
		return errors.New(`a pilot needs a name other than "manual"`)
	}
	return nil
}

// Pilot describes a pilot to the page.
type Pilot struct {
	Offer
	Summary  string             `json:"summary"`
	UsesMap  bool               `json:"uses_map"`
	Params   []Param            `json:"params"`
	Values   map[string]float64 `json:"values"`    // of each parameter
	TopSpeed float64            `json:"top_speed"` // m/s that the car's limit allows
	Line     int                `json:"line"`      // counts the lines that it has planned; see PilotLine
}

// Param is one of a pilot's tunable numbers.
type Param struct {
	Name    string  `json:"name"` // its key in car.toml
	Help    string  `json:"help"`
	Unit    string  `json:"unit"`
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	Default float64 `json:"default"`
}

// Check reports a value that is out of range.
func (p Param) Check(value float64) error { return within(p.Name, value, p.Min, p.Max) }

// Tuning holds new values for some of a pilot's parameters.
type Tuning struct {
	Values map[string]float64 `json:"values"`
	Save   bool               `json:"save"` // also writes them in car.toml
}

// Pose is a place and a heading on a map.
type Pose struct {
	X   float64 `json:"x"`   // m
	Y   float64 `json:"y"`   // m
	Yaw float64 `json:"yaw"` // rad
}

// Estimate is where a pilot believes that the car was at a tick.
type Estimate struct {
	Pilot string `json:"pilot"`
	Tick  Tick   `json:"tick"`
	Pose
}

// Intent is the path that a pilot is about to take, in the car's frame at a tick.
type Intent struct {
	Tick   Tick    `json:"tick"`
	Points []Point `json:"points"`
}

// Line is a closed path on a map.
type Line struct {
	Points []Point   `json:"points"`
	Speeds []float64 `json:"speeds"` // m/s at each point; may be empty
}
