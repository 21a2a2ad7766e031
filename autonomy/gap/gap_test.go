package gap_test

import (
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/sim"
)

func harbour(t *testing.T) *sim.Track {
	track, err := sim.LoadTrack("harbour")
	if err != nil {
		t.Fatal(err)
	}
	return track
}

// obstructed returns the track with a disc on it, some metres along and to the left.
func obstructed(track *sim.Track, along, left, radius float64) *sim.Track {
	m := track.Map.Clone()
	m.FillDisc(track.Centre.At(along).ToWorld(grid.Point{Y: left}), radius, grid.Occupied)
	return &sim.Track{Map: m, Field: grid.NewField(m), Caster: grid.NewCaster(m), Centre: track.Centre}
}

func lap(t *testing.T, car sim.Car, track *sim.Track, watch func(*sim.World)) race.Run {
	t.Helper()
	pilot, err := autonomy.Lookup("gap")
	if err != nil {
		t.Fatal(err)
	}
	fromTheLine := func(w *sim.World, _ *autonomy.Course) { w.Place(track.Centre.At(0)) }
	result, err := race.Race(t.Context(), race.Options{Track: track, Car: car, Pilot: pilot, Runs: 1, Prepare: fromTheLine, Watch: watch})
	if err != nil {
		t.Fatal(err)
	}
	return result.Runs[0]
}

func TestItLapsWithinItsGripAndUnhinderedByAutomaticBraking(t *testing.T) {
	lidarOnly := racetest.Car(t, "hobby")
	lidarOnly.Sensors.Encoder, lidarOnly.Sensors.IMU = nil, nil
	for name, car := range map[string]sim.Car{
		"hobby": racetest.Car(t, "hobby"), "f1tenth": racetest.Car(t, "f1tenth"), "lidar only": lidarOnly,
	} {
		if run := lap(t, car, harbour(t), nil); !run.Finished || run.Sideways > 1.05*car.Chassis.Grip || run.BrakedSeconds > run.LapSeconds/100 {
			t.Errorf("%s: %#v", name, run)
		}
	}
}

func TestItKeepsACarWithNoLimitOffTheWalls(t *testing.T) {
	car := racetest.Car(t, "hobby")
	car.Throttle.Limit = new(1.0)
	if run := lap(t, car, harbour(t), nil); !run.Finished || run.TopSpeed < 6 {
		t.Errorf("%#v", run)
	}
}

func TestItGoesRoundAnObstacle(t *testing.T) {
	for _, left := range []float64{-0.3, 0, 0.3} {
		if run := lap(t, racetest.Car(t, "hobby"), obstructed(harbour(t), 7, left, 0.2), nil); !run.Finished {
			t.Errorf("%v m to the left: %v", left, run)
		}
	}
}

func TestItStopsAtADeadEndAndSaysSo(t *testing.T) {
	for _, name := range []string{"hobby", "f1tenth"} {
		var took time.Duration
		run := lap(t, racetest.Car(t, name), obstructed(harbour(t), 9, 0, 1), func(w *sim.World) { took = w.Elapsed() })
		if run.Collisions > 0 || !strings.Contains(run.Reason, "no gap") || took > 15*time.Second {
			t.Errorf("%s: %v, after %v", name, run, took)
		}
	}
}
