package topic

import (
	"cmp"
	"errors"
	"time"

	"github.com/carctl/carctl/bus"
)

// The path from a person or a pilot, through the gate, to the outputs.
var (
	// DriveManual is the driver's answer to every [CarState], in every mode.
	// The mailbox is deep enough that a pass through zero throttle is seen.
	DriveManual = bus.NewTopic[Command]("drive.manual", bus.Sole(), bus.KeepLatest(64), bus.Check(Command.Validate))
	// DrivePilot is sent by the engaged pilot for each sensor reading.
	DrivePilot = bus.NewTopic[Command]("drive.pilot", bus.KeepLatest(64), bus.Check(Command.Validate))
	// DriveProbe takes the place of [DriveManual] while calibrating.
	DriveProbe = bus.NewTopic[ProbeCommand]("drive.probe", bus.Sole(), bus.KeepLatest(64), bus.Check(ProbeCommand.Validate))
	// DriveLimit is sent by any verticle that restricts the car or warns its driver.
	DriveLimit = bus.NewTopic[Limit]("drive.limit", bus.Sole(), bus.Check(Limit.Validate))
	// DriveOut is published by the gate alone: for each command, and every [Period].
	DriveOut = bus.NewTopic[Output]("drive.out", bus.KeepLatest(1), bus.Exclusive())
	// OutputHealth is published every [Period] by each part that the gate needs.
	OutputHealth = bus.NewTopic[Health]("output.health", bus.KeepLatest(64))
)

// Command is what a person or a pilot wants the car to do.
type Command struct {
	Tick     Tick    `json:"tick"`     // of the input that the command was computed from
	Throttle float64 `json:"throttle"` // -1 full reverse .. 1 full forward, as a share of the car's limit
	Steer    float64 `json:"steer"`    // -1 full left .. 1 full right
	Brake    float64 `json:"brake"`    // 0 .. 1; any brake overrides the throttle
	// Epoch is for a pilot, and must be that of its latest [Offer].
	Epoch int `json:"epoch,omitempty"`
}

// maxTick, thirty years, keeps tick arithmetic clear of overflow.
const maxTick = 1e12

// Validate reports the first field that is out of range.
func (c Command) Validate() error {
	return cmp.Or(
		within("tick", float64(c.Tick), -maxTick, maxTick),
		within("throttle", c.Throttle, -1, 1),
		within("steer", c.Steer, -1, 1),
		within("brake", c.Brake, 0, 1),
	)
}

// Part names something that must work for the car to be armed.
type Part string

// The parts that report their [Health].
const (
	Steering Part = "steering"
	Throttle Part = "throttle"
	Guard    Part = "guard"
)

// Probe is a raw pulse on one output, for calibration. The zero value is none.
type Probe struct {
	Output  Part    `json:"output"`   // Steering, Throttle, or empty while the control is released
	PulseUS float64 `json:"pulse_us"` // 500 .. 2500
}

// ProbeCommand asks for a [Probe] for as long as a person holds the control.
type ProbeCommand struct {
	Tick Tick `json:"tick"`
	Probe
}

// Validate reports the first field that is out of range.
func (p ProbeCommand) Validate() error {
	tick := within("tick", float64(p.Tick), -maxTick, maxTick)
	switch p.Output {
	case "":
		return tick
	case Steering, Throttle:
		return cmp.Or(tick, within("pulse_us", p.PulseUS, 500, 2500))
	default:
		return errors.New(`output must be "steering", "throttle" or empty`)
	}
}

// Output is what the gate lets through. The zero value is a stopped car.
type Output struct {
	// Deadline is when the throttle, brake and probe become void. From then on,
	// the motor gets its stop at once, with no ramp or reverse sequence.
	Deadline Tick    `json:"deadline"`
	Throttle float64 `json:"throttle"` // -1 .. 1 of the motor's full range, every limit applied; 0 while braking
	Steer    float64 `json:"steer"`    // -1 full left .. 1 full right; kept after the deadline
	Brake    float64 `json:"brake"`    // 0 .. 1
	Probe    Probe   `json:"probe"`    // only while calibrating
}

// Live reports whether the output may still move the car.
func (o Output) Live(now time.Duration) bool { return now < o.Deadline.Time() }

// MaxLimitLife is the longest that a [Limit] lasts without being sent again.
const MaxLimitLife = 10 * time.Second

// Limit restricts the car for a while. Sending one of the same name again
// replaces it. A warning is a limit whose Forward and Reverse are both 1.
type Limit struct {
	Name    string  `json:"name"`
	Reason  string  `json:"reason"`  // shown to the driver
	Seconds float64 `json:"seconds"` // how long it lasts
	Forward float64 `json:"forward"` // 0 .. 1: the most forward throttle, as a share of the motor's full range
	Reverse float64 `json:"reverse"` // 0 .. 1: likewise in reverse
	Brake   float64 `json:"brake"`   // 0 .. 1: the least brake
	Disarm  bool    `json:"disarm"`  // stops the car, and refuses arming while it lasts
}

// Validate reports the first field that is out of range.
func (l Limit) Validate() error {
	if l.Name == "" {
		return errors.New("a limit needs a name")
	}
	return cmp.Or(
		within("seconds", l.Seconds, 0, MaxLimitLife.Seconds()),
		within("forward", l.Forward, 0, 1),
		within("reverse", l.Reverse, 0, 1),
		within("brake", l.Brake, 0, 1),
	)
}

// Health says whether a part works. The gate treats silence as a fault too.
type Health struct {
	Part  Part   `json:"part"`
	Fault string `json:"fault"` // why the car must not be armed, in plain words; empty when all is well
	// Uncalibrated says that calibrating cures the fault, and so may go ahead.
	Uncalibrated bool `json:"uncalibrated"`
}
