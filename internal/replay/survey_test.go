package replay

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/sim"
)

func TestARecordedLapMakesAMapThatCanBeRaced(t *testing.T) {
	t.Parallel()
	var length float64
	r := simulated(t, "gap", func(s *racetest.Seat) bool {
		length = s.World.Track.Centre.Length()
		return s.World.Truth().Laps == 1 && s.World.Truth().LapSeconds > 4
	})
	yaml := filepath.Join(t.TempDir(), "lap.yaml")
	survey, err := Map(t.Context(), r, 0, yaml)
	if must(t, err); math.Abs(survey.Circuit/length-1) > 0.05 {
		t.Fatalf("the circuit is %.1f m, and the track %.1f m", survey.Circuit, length)
	}
	track, err := sim.LoadTrack(yaml)
	must(t, err)
	result, err := race.Race(t.Context(), race.Options{Track: track, Car: racetest.Car(t, "hobby"), Pilot: builtIn(t, "gap"), Runs: 1, Seed: 1})
	if must(t, err); !result.Runs[0].Finished {
		t.Errorf("on the map: %v", result.Runs[0])
	}

	part := filepath.Join(t.TempDir(), "part.yaml")
	survey, err = Map(t.Context(), r, r.Length()-2*time.Second, part)
	must(t, err)
	if _, err := grid.Load(part); err != nil || survey.Circuit != 0 {
		t.Errorf("a part of the lap gave %+v, %v", survey, err)
	}
}

func TestMapNeedsScans(t *testing.T) {
	if _, err := Map(t.Context(), byHand(t, time.Second, straight), 0, filepath.Join(t.TempDir(), "a.yaml")); err == nil || !strings.Contains(err.Error(), "lidar") {
		t.Errorf("got %v", err)
	}
}
