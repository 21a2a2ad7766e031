package mapping_test

import (
	"testing"
	"time"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/topic"
)

func TestAMapUnderWayMovesToALaptopAndBack(t *testing.T) {
	laptop := &racetest.Laptop{RoundTrip: 10 * time.Millisecond}
	r := newRig(t, t.TempDir(), newWorld(t, "hobby", "meadow"), laptop.Link)
	length := r.world.Track.Centre.Length()
	driveTo := func(share float64, away bool) {
		t.Helper()
		r.until("a part of the lap", time.Minute, func() bool { return r.world.Progress() > share*length })
		if laptop.Runs("mapping") != away {
			t.Fatalf("at %v of the lap: %+v", share, laptop.State)
		}
	}
	mustAsk[topic.Maps](r, topic.MapStart, topic.MapName{Name: "moved"})
	r.engage("gap", 2)
	driveTo(0.2, false)
	r.must(laptop.Join(r.rt, car.Lendable()))
	driveTo(0.45, true)
	laptop.Freeze(time.Second)
	driveTo(0.55, false)
	driveTo(0.9, true)
	r.until("the lap to close", time.Minute, func() bool { return r.maps.HasMap })
	if r.flyingLap(); !laptop.Runs("pilot.raceline") {
		t.Errorf("the laptop did not race on the new map: %+v", laptop.State)
	}
}
