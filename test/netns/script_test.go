//go:build system && linux

package netns

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/topic"
)

// engage takes the driver's seat, as a person with the page open does, and hands over to the car's pilot.
func (c *car) engage(pilot string) {
	c.t.Helper()
	page, asked := c.dialBridge(secret), topic.Tick(0)
	page.Do("register", "car.state", "")
	go func() {
		var scratch sight
		for e, err := page.Read(); err == nil; e, err = page.Read() {
			if e.Address != "car.state" {
				continue
			}
			state := decode[topic.State](&scratch, e)
			page.Do("send", "drive.manual", fmt.Sprintf(`{"tick": %v, "throttle": 0, "steer": 0}`, float64(state.Tick)))
			if c.sight().engaged || state.Tick < asked+100 {
				continue
			}
			if asked = state.Tick; state.Status == topic.Disarmed {
				page.Ask("car.arm", "{}")
			} else if state.Mode != pilot {
				page.Ask("car.mode", fmt.Sprintf(`{"mode": %q}`, pilot))
			}
		}
	}()
	c.await("it is under way", func(s sight) bool { return s.state.Mode == pilot && s.truth.Speed > 0.5 })
}

func TestAScriptOnALaptopDrivesAndTheCarStopsWithoutIt(t *testing.T) {
	file, python := "middle.js", os.Getenv("CARCTL_TEST_PYTHON")
	if python != "" {
		file = "middle.py"
	}
	script, err := filepath.Abs("../../examples/pilots/" + file)
	must(t, err)
	n := newNetwork(t)
	car := n.host("pi").parkCar()
	laptop := n.host("laptop").carctl("join", script, "--python", python)
	car.engage("middle")
	car.drive(500 * time.Millisecond)

	laptop.kill()
	car.await("it has disarmed and stands", func(s sight) bool { return s.state.Status == topic.Disarmed && s.truth.Speed < 0.05 })
	car.mu.Lock()
	defer car.mu.Unlock()
	// The disarming is what was wanted. Any other fault, such as driving on a void command, fails the test as it ends.
	car.seen.faults = slices.DeleteFunc(car.seen.faults, func(fault string) bool { return strings.HasPrefix(fault, "disarmed") })
}
