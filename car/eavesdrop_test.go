package car_test

import (
	"testing"

	"github.com/carctl/carctl/topic"
)

func TestAScriptThatListensForStopsTakesNoneFromTheGate(t *testing.T) {
	s := newScripted(t, map[string]string{
		"car.toml":  scriptedCar + `verticles = ["lights.js"]`,
		"lights.js": `require("carctl").bus.consumer("car.stop", () => {})`,
	})
	if got := s.scripts["lights.js"]; !got.Running {
		t.Fatal(got)
	}
	for i := range 2 {
		s.setOff(0)
		_ = topic.CarStop.Send(s.driver, topic.Stop{})
		if s.Advance(topic.Period); s.state.Status != topic.Disarmed {
			t.Fatalf("stop %d was lost: %+v", i+1, s.state)
		}
	}
}
