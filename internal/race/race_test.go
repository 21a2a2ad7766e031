package race_test

import (
	"bytes"
	"image/png"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

func options(t *testing.T, car, pilot string) (o race.Options) {
	t.Helper()
	track, err := sim.LoadTrack("meadow")
	if err == nil {
		o.Pilot, err = autonomy.Lookup(pilot)
	}
	if err != nil {
		t.Fatal(err)
	}
	o.Track, o.Car, o.Runs, o.Seed = track, racetest.Car(t, car), 1, 1
	return o
}

func run(t *testing.T, o race.Options) race.Result {
	t.Helper()
	result, err := race.Race(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	result.WallSeconds = 0
	return result
}

func TestTheSameSeedGivesTheSameRace(t *testing.T) {
	o := options(t, "hobby", "gap")
	o.Runs, o.Trace = 2, true
	first := run(t, o)
	if again := run(t, o); !reflect.DeepEqual(first, again) {
		t.Errorf("%v, then %v", first, again)
	}
	o.Runs, o.Seed = 1, 2
	if other := run(t, o); other.Runs[0].Start == first.Runs[0].Start || first.Runs[0].Start == first.Runs[1].Start {
		t.Errorf("the starts do not vary: %v and %v", first.Runs, other.Runs)
	}
	var table, picture bytes.Buffer
	if err := first.WriteTable(&table); err != nil || !strings.Contains(table.String(), "2 of 2 clean") {
		t.Errorf("%s%v", &table, err)
	}
	if err := first.WritePNG(&picture, o.Track.Map); err != nil {
		t.Fatal(err)
	}
	if _, err := png.DecodeConfig(&picture); err != nil {
		t.Error(err)
	}
}

func TestALapIsTimedFromRestToTheFinish(t *testing.T) {
	for car, lap := range map[string]float64{"hobby": 1, "f1tenth": 0.995} {
		o := options(t, car, "gap")
		var world *sim.World
		o.Watch = func(w *sim.World) { world = w }
		result := run(t, o)
		truth, share := world.Truth(), world.Progress()/o.Track.Centre.Length()
		moving := truth.LastSeconds + truth.LapSeconds
		if r := result.Runs[0]; !r.Finished || r.LapSeconds < moving-0.011 || r.LapSeconds > moving+0.05 || share < lap || share > lap+0.005 {
			t.Errorf("%s: %v for %.4f of a lap, in which it moved for %.2f s", car, r, share, moving)
		}
		if result.Steps != int(world.Elapsed()/sim.Step) {
			t.Errorf("%d steps in %v", result.Steps, world.Elapsed())
		}
	}
}

func TestARunThatEndsEarlySaysWhy(t *testing.T) {
	steady := func(command autonomy.Command) func(*race.Options) {
		return func(o *race.Options) {
			o.Car.Sensors.Lidar, o.Pilot.Needs = nil, autonomy.Odometry // and so no automatic braking
			o.Pilot.Movable = false
			o.Pilot.New = func(autonomy.Setup) (autonomy.Pilot, error) {
				return autonomy.Func(func(autonomy.Input) (autonomy.Command, error) { return command, nil }), nil
			}
		}
	}
	for want, change := range map[string]func(*race.Options){
		"hit a wall": steady(autonomy.Command{Speed: 3}),
		"stopped":    steady(autonomy.Command{}),
		"the driver": func(o *race.Options) {
			o.Mishap = &race.Mishap{Faults: topic.Faults{LinkLoss: true}, After: time.Second / 2}
		},
	} {
		o := options(t, "f1tenth", "gap")
		if want != "the driver" {
			o.Car = racetest.Car(t, "hobby")
		}
		change(&o)
		r := run(t, o).Runs[0]
		if r.Finished || r.LapSeconds != 0 || !strings.Contains(r.Reason, want) || (r.Collisions > 0) != (want == "hit a wall") {
			t.Errorf("want %q: %#v", want, r)
		}
	}
}

func TestAPilotThatRefusesFailsTheRace(t *testing.T) {
	o := options(t, "hobby", "gap")
	o.Car.Sensors.Lidar = nil
	if _, err := race.Race(t.Context(), o); err == nil || !strings.Contains(err.Error(), "needs a lidar") {
		t.Error(err)
	}
}

func TestThePilotIsToldARoughStartAndItsErrorIsMeasured(t *testing.T) {
	o := options(t, "f1tenth", "gap")
	var off, turned float64
	o.Prepare = func(w *sim.World, c *autonomy.Course) {
		off, turned = c.Start.Sub(w.Motion().Point).Norm(), math.Abs(c.Start.Yaw-w.Motion().Yaw)
	}
	o.Pilot.Movable = false
	o.Pilot.New = func(s autonomy.Setup) (autonomy.Pilot, error) {
		return autonomy.Func(func(in autonomy.Input) (autonomy.Command, error) {
			s.Host.ShowPose(in.Tick, *s.Start)
			return autonomy.Command{}, nil
		}), nil
	}
	got := run(t, o).Runs[0].PoseError
	if off == 0 || off > 0.3 || turned == 0 || turned > 0.15 || got == nil || math.Abs(*got-off) > 1e-3 {
		t.Errorf("off by %v m and %v rad, with an error of %v", off, turned, got)
	}
}
