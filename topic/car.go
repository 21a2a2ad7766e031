package topic

import (
	"encoding/json"

	"github.com/carctl/carctl/bus"
)

// The driver's seat, and what the car says about itself.
var (
	// CarState is published every [Period], and at once when the status changes.
	CarState = bus.NewTopic[State]("car.state", bus.KeepLatest(1), bus.Exclusive())
	// CarArm makes the sender the driver, and answers with a [Seat].
	CarArm = bus.NewTopic[Empty]("car.arm", bus.Sole())
	// CarCalibrate makes the sender the driver of a calibration, and answers with a [Seat].
	CarCalibrate = bus.NewTopic[Empty]("car.calibrate", bus.Sole())
	// CarMode chooses who steers. Only the driver may ask.
	CarMode = bus.NewTopic[Mode]("car.mode", bus.Sole(), bus.Check(Mode.Validate))
	// CarStop disarms. Only a newer stop can push one out of the mailbox, so none is lost.
	CarStop = bus.NewTopic[Stop]("car.stop", bus.Sole(), bus.KeepLatest(64))
	// CarInfo answers with an [Info].
	CarInfo = bus.NewTopic[Empty]("car.info")
	// CarTrim moves the steering's centre, saves it, and answers with the new [Trim].
	CarTrim = bus.NewTopic[Trim]("car.trim", bus.Mailbox(16), bus.Check(Trim.Validate))
	// SteeringTrim is published when the trim changes.
	SteeringTrim = bus.NewTopic[Trim]("steering.trim", bus.KeepLatest(1), bus.Check(Trim.Validate))
)

// Status is the state of the gate.
type Status string

// The states of the gate.
const (
	Disarmed    Status = "disarmed"
	Armed       Status = "armed"
	Holding     Status = "holding" // the driver keeps the seat, but the motor is stopped
	Calibrating Status = "calibrating"
)

// Manual is the mode in which the driver steers. Any other mode names a pilot.
const Manual = "manual"

// State is the gate's account of itself.
type State struct {
	Tick     Tick    `json:"tick"`
	Status   Status  `json:"status"`
	Reason   string  `json:"reason"` // why the car is stopped or restricted, in plain words
	Mode     string  `json:"mode"`
	Throttle float64 `json:"throttle"` // as in Output
	Steer    float64 `json:"steer"`
	Brake    float64 `json:"brake"`
	Limit    float64 `json:"limit"`   // the share of the motor's range that full throttle gives
	Driver   uint64  `json:"driver"`  // as in Seat; 0 while the seat is free
	Blocked  string  `json:"blocked"` // why arming would be refused now; empty if it would not
	Warning  string  `json:"warning"` // a fault that does not stop the car

	PilotSpeed   float64 `json:"pilot_speed"` // as in Mode; 0 in manual mode
	SteeringOnly bool    `json:"steering_only"`
}

// Seat tells a driver the number under which [State] shows it.
type Seat struct {
	Driver uint64 `json:"driver"`
}

// Mode asks for [Manual], or for a pilot by name.
type Mode struct {
	Mode string `json:"mode"`
	// Speed is the share of the car's limit that the pilot may use: all of it, if left out.
	Speed *float64 `json:"speed,omitempty"`
	// SteeringOnly leaves the throttle and the brake to the driver.
	SteeringOnly bool `json:"steering_only,omitempty"`
	// Adjust takes the place of Mode. It changes the two settings of the engaged
	// pilot, and cannot restart one that the driver has just taken over from.
	Adjust bool `json:"adjust,omitempty"`
}

// Validate reports a speed that is out of range.
func (m Mode) Validate() error {
	if m.Speed == nil {
		return nil
	}
	return within("speed", *m.Speed, 0, 1)
}

// Stop asks the car to disarm.
type Stop struct {
	Reason string `json:"reason,omitempty"` // shown to everyone watching
}

// UnmarshalJSON accepts any body, because a malformed stop is still a stop.
func (s *Stop) UnmarshalJSON(data []byte) error {
	type plain Stop
	_ = json.Unmarshal(data, (*plain)(s))
	return nil
}

// Info describes the car to its page.
type Info struct {
	Name      string  `json:"name"`
	Simulated bool    `json:"simulated"`
	TrimUS    float64 `json:"trim_us"`
}

// MaxTrimUS bounds the steering trim on either side.
const MaxTrimUS = 200

// Trim shifts the steering's centre, and leaves its ends where they are.
type Trim struct {
	TrimUS float64 `json:"trim_us"` // positive toward the right end
}

// Validate reports a trim that is out of range.
func (t Trim) Validate() error { return within("trim_us", t.TrimUS, -MaxTrimUS, MaxTrimUS) }
