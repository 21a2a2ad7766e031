package topic

import "github.com/carctl/carctl/bus"

// The guided drive that measures the throttle-to-speed curve.
var (
	// CurveAct moves the drive on, and answers with the [Curve]. While someone drives, only they may ask.
	CurveAct = bus.NewTopic[CurveRequest]("curve.act", bus.Mailbox(16), bus.Check(CurveRequest.Validate))
	// CurveStatus is published on change, and twice a second.
	CurveStatus = bus.NewTopic[Curve]("curve.status", bus.KeepLatest(1))
)

// CurveAction is something that the owner can do in the guided drive.
type CurveAction string

// The owner's actions.
const (
	CurveBegin  CurveAction = "begin"
	CurveReady  CurveAction = "ready"  // the car stands at the first mark
	CurveStill  CurveAction = "still"  // it does not move at this throttle
	CurveBack   CurveAction = "back"   // measure the last step again
	CurveFinish CurveAction = "finish" // leave the faster steps out
	CurveSave   CurveAction = "save"   // the car must be disarmed
	CurveCancel CurveAction = "cancel"
)

// CurveRequest asks for one of the actions that [Curve] offers.
type CurveRequest struct {
	Action CurveAction `json:"action"`
	// Metres is the distance between two marks, to begin a drive that is timed. With 0, a sensor measures it.
	Metres float64 `json:"metres"`
}

// Validate reports a distance that is out of range.
func (r CurveRequest) Validate() error {
	if r.Metres == 0 {
		return nil
	}
	return within("metres", r.Metres, 2, 100)
}

// CurvePhase is where the guided drive has got to.
type CurvePhase string

// The phases of the guided drive.
const (
	CurveIdle     CurvePhase = "idle"
	CurvePlacing  CurvePhase = "placing" // before each timed run
	CurveRunning  CurvePhase = "running"
	CurveCoasting CurvePhase = "coasting"
	CurveDone     CurvePhase = "done"
)

// Curve is the state of the guided drive.
type Curve struct {
	Phase  CurvePhase `json:"phase"`
	Sensor Sensor     `json:"sensor"` // that can measure this car's speed; empty if it must be timed
	// Throttle is what the driver sends in [DriveManual], for as long as a person holds the control.
	Throttle float64       `json:"throttle"`
	Prompt   string        `json:"prompt"`
	Note     string        `json:"note"` // why the last try did not count
	Actions  []CurveAction `json:"actions"`
	// Points are as in [Chassis.SpeedCurve]: those measured so far, or, while idle, those in use.
	Points   [][2]float64 `json:"points"`
	Lag      float64      `json:"lag"`      // as in Chassis; 0 if it was not measured
	Coasting float64      `json:"coasting"` // likewise
}
