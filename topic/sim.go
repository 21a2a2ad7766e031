package topic

import (
	"fmt"
	"slices"

	"github.com/carctl/carctl/bus"
)

// What only the simulator knows. No pilot may use these.
var (
	// SimTruth is published every [Period].
	SimTruth = bus.NewTopic[Truth]("sim.truth", bus.KeepLatest(1), bus.Exclusive())
	// SimTrack answers with the [Track].
	SimTrack = bus.NewTopic[Empty]("sim.track")
	// SimReset puts the car back on the track, at rest and facing the right way.
	SimReset = bus.NewTopic[Empty]("sim.reset")
	// SimSetFaults replaces the faults in force, and answers with them.
	SimSetFaults = bus.NewTopic[Faults]("sim.faults.set", bus.Mailbox(16), bus.Check(Faults.Validate))
	// SimFaults is published each second, and at once when it changes.
	SimFaults = bus.NewTopic[Faults]("sim.faults", bus.KeepLatest(1))
)

// Faults are the simulator's mishaps. The zero value is none.
type Faults struct {
	LinkLoss     bool     `json:"link_loss"` // the driver's commands are lost
	DelayMS      float64  `json:"delay_ms"`  // or reach the car this much later
	Dropout      []Sensor `json:"dropout"`   // these are unplugged; a camera hangs
	Slippery     bool     `json:"slippery"`
	FlatBattery  bool     `json:"flat_battery"`
	UnderVoltage bool     `json:"under_voltage"`
}

// Validate reports the first field that is out of range.
func (f Faults) Validate() error {
	known := []Sensor{Lidar, Camera, Sonar, Encoder, Gyro, BatteryMonitor}
	for _, s := range f.Dropout {
		if !slices.Contains(known, s) {
			return fmt.Errorf("there is no sensor %.40q to drop out; choose from %v", s, known)
		}
	}
	return within("the delay in ms", f.DelayMS, 0, 2000)
}

// Truth is the simulated car's exact state.
type Truth struct {
	Tick        Tick    `json:"tick"`
	X           float64 `json:"x"`           // m, of the centre of gravity
	Y           float64 `json:"y"`           // m
	Yaw         float64 `json:"yaw"`         // rad
	Speed       float64 `json:"speed"`       // m/s, negative in reverse
	WheelAngle  float64 `json:"wheel_angle"` // rad, positive to the left
	ThrottleUS  float64 `json:"throttle_us"` // the pulse on the wire; 0 for none
	SteerUS     float64 `json:"steer_us"`
	Laps        int     `json:"laps"`
	Collisions  int     `json:"collisions"`
	LapSeconds  float64 `json:"lap_seconds"`  // of the lap under way; 0 until the car moves
	LastSeconds float64 `json:"last_seconds"` // 0 until a lap is done
	BestSeconds float64 `json:"best_seconds"`
}

// Point is x and y in metres.
type Point [2]float64

// Track is what the page needs to draw the world.
type Track struct {
	Name string `json:"name"`
	// Walls are closed outlines whose even-odd fill is the drivable floor.
	Walls     [][]Point `json:"walls"`
	Centre    []Point   `json:"centre"` // closed, in driving order; empty if the map has none
	Finish    [2]Point  `json:"finish"` // the ends of the start and finish line
	CarLength float64   `json:"car_length"`
	CarWidth  float64   `json:"car_width"`
}
