package topic

import "github.com/carctl/carctl/bus"

// Setting the car up. The car leads a calibration as a series of questions, so a
// client only shows each [Step], sends its probes through [CarCalibrate] and
// [DriveProbe], and returns an [Answer]. Every request answers with the [Setup].
var (
	// SetupStatus changes nothing.
	SetupStatus = bus.NewTopic[Empty]("setup.status", bus.Mailbox(64))
	// SetupBegin starts a calibration, unless one is under way. The car must be disarmed.
	SetupBegin = bus.NewTopic[Empty]("setup.begin", bus.Mailbox(16))
	// SetupAnswer moves to the next step. Whatever changes the car's settings
	// frees the driver's seat, and the car then does not arm until they are saved or cancelled.
	SetupAnswer = bus.NewTopic[Answer]("setup.answer", bus.Mailbox(16))
	// SetupCancel ends a calibration, and returns to the saved settings.
	SetupCancel = bus.NewTopic[Empty]("setup.cancel", bus.Mailbox(16))
	// SetupChanged is published when the [Setup] or the car's settings change.
	SetupChanged = bus.NewTopic[Setup]("setup.changed", bus.KeepLatest(1))
)

// Settings is the [Part] that keeps a car from arming while its settings are missing, broken or changing.
const Settings Part = "settings"

// Setup says how far the car is from being ready.
type Setup struct {
	Problem    string `json:"problem"`    // what is wrong with car.toml, and the cure; empty if nothing
	Calibrated bool   `json:"calibrated"` // whether the settings in effect are confirmed
	Step       *Step  `json:"step"`       // null unless a calibration is under way
}

// Step is one question of a calibration.
type Step struct {
	ID       int      `json:"id"`   // changes with each step shown
	Name     string   `json:"name"` // says which question it is
	Title    string   `json:"title"`
	Text     string   `json:"text"`
	Progress float64  `json:"progress"` // 0 .. 1
	Dial     *Dial    `json:"dial"`     // null if there is no value to set
	Trial    *Trial   `json:"trial"`    // null if there is nothing to run
	Choices  []Choice `json:"choices"`
	Back     bool     `json:"back"` // whether the choice [Back] may be given
}

// Back is the choice that returns to the step before.
const Back = "back"

// Dial is a value for the owner to set.
type Dial struct {
	Value float64 `json:"value"` // to start from
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Step  float64 `json:"step"`
	Unit  string  `json:"unit"`
}

// Trial is what to send for as long as a person holds the control: each move
// in turn, staying at the last.
type Trial struct {
	Output Part   `json:"output"`
	Moves  []Move `json:"moves"`
}

// Move is a pulse of PulseUS plus PerUnit times the dial's value.
type Move struct {
	PulseUS float64 `json:"pulse_us"`
	PerUnit float64 `json:"per_unit"`
	Seconds float64 `json:"seconds"`
}

// Probe returns what to send once the control has been held for some seconds.
func (t Trial) Probe(held, value float64) Probe {
	var move Move
	for _, move = range t.Moves {
		if held -= move.Seconds; held < 0 {
			break
		}
	}
	return Probe{Output: t.Output, PulseUS: move.PulseUS + move.PerUnit*value}
}

// Choice is one way to answer a step.
type Choice struct {
	ID     string `json:"id"`
	Label  string `json:"label"`
	Detail string `json:"detail"`
	Sensor Sensor `json:"sensor"` // set if the choice concerns a sensor that is on, and so is in [SensorStatus]
}

// Answer answers a step. It is refused if the calibration has moved on since.
type Answer struct {
	Step   int     `json:"step"`
	Choice string  `json:"choice"`
	Value  float64 `json:"value"` // of the dial
}
