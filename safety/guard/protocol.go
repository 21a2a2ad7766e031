// Package guard stops the motor when the car's own process cannot. Pulse outputs
// outlive the process that set them, so a second one watches the first, and the
// first watches it.
//
// They talk over a pair of pipes. The main process writes lines that start with
// one of the letters below, and the guard answers each with the same letter.
package guard

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/carctl/carctl/gpio"
)

const (
	sayPlan    = 'p' // followed by a plan, as JSON
	sayBeat    = 'b' // the motor's output has just been written
	sayFailing = 'f' // the process is alive and disarmed, but cannot write the output
	sayRest    = 'r' // the motor is stopped, and no beat is due until it starts again
	sayQuit    = 'q' // the motor is stopped, and the process is leaving in good order
)

// Silence is how long either process waits for the other before it acts.
const Silence = 150 * time.Millisecond

// plan is all that is needed to stop the motor, with no car.toml.
type plan struct {
	Sysfs string    `json:"sysfs"`
	Stop  gpio.Stop `json:"stop"`
}

func (p plan) apply() error { return p.Stop.Apply(p.Sysfs) }

// StopFromFile writes the stop that [Verticle.CopyTo] saved. It is for a
// service manager's stop hook, for when both processes have died.
func StopFromFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var p plan
	if err := json.Unmarshal(text, &p); err != nil {
		return fmt.Errorf("guard: %s: %w", path, err)
	}
	return p.apply()
}
