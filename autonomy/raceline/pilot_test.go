package raceline_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/sim"
)

// trial is one run of the whole simulated car.
type trial struct {
	track  *sim.Track
	car    string
	values autonomy.Values
	known  *grid.Map  // the pilot's map, if it is not the track's
	start  *grid.Pose // on the finish line if nil
	watch  func(*sim.World)
}

type outcome struct {
	race.Run
	refusal error
	last    sim.Motion
	turned  float64 // rad, in all
	room    float64 // the least beside the body
}

func (tr trial) run(ctx context.Context) (o outcome) {
	start := tr.track.Centre.At(0)
	if tr.start != nil {
		start = *tr.start
	}
	o.room = math.Inf(1)
	result, err := race.Race(ctx, race.Options{
		Track: tr.track, Car: must(sim.CarNamed(tr.car)), Pilot: must(autonomy.Lookup("raceline")), Values: tr.values, Runs: 1,
		Prepare: func(w *sim.World, course *autonomy.Course) {
			w.Place(start)
			course.Start = &grid.Pose{Point: start.Add(grid.Point{X: 0.2, Y: -0.2}), Yaw: start.Yaw + 0.15}
			if tr.known != nil {
				course.Map = tr.known
			}
		},
		Watch: func(w *sim.World) {
			o.last = w.Motion()
			o.turned += o.last.YawRate * sim.Step.Seconds()
			o.room = min(o.room, plan.Room(w.Track.Field, w.Car.Chassis, o.last.Pose))
			if tr.watch != nil {
				tr.watch(w)
			}
		},
	})
	if o.refusal = err; err == nil {
		o.Run = result.Runs[0]
	}
	return o
}

func (o outcome) mustFinish(t *testing.T) {
	t.Helper()
	if !o.Finished {
		t.Fatalf("it did not finish: %v, %v", o.refusal, o.Run)
	}
}

func (o outcome) mustStop(t *testing.T, reason string) {
	t.Helper()
	if o.Collisions > 0 || math.Abs(o.last.Speed) > 0.05 || !strings.Contains(o.Reason, reason) {
		t.Fatalf("want a stop for %q; got %v, %v, at %.2f m/s", reason, o.refusal, o.Run, o.last.Speed)
	}
}

// beside returns a pose to the left of a track's centre line, turned to the left.
func beside(track *sim.Track, place, left, turn float64) *grid.Pose {
	p := track.Centre.At(place)
	return &grid.Pose{Point: p.ToWorld(grid.Point{Y: left}), Yaw: p.Yaw + turn}
}

func lineOf(track *sim.Track, car string) *plan.Line {
	return must(plan.New(track.Field, track.Centre, must(sim.CarNamed(car)).Chassis, plan.Options{}))
}

func TestALapIsCloseToItsPlan(t *testing.T) {
	track := must(sim.LoadTrack("harbour"))
	o := trial{track: track, car: "f1tenth"}.run(t.Context())
	o.mustFinish(t)
	const standingStart = 0.8
	if planned := lineOf(track, "f1tenth").LapTime(); o.LapSeconds > planned+standingStart || o.room < 0.1 || *o.PoseError > 0.05 || o.BrakedSeconds > 0 {
		t.Errorf("planned %.2f s; got %+v, with a pose error of %.3f m", planned, o, *o.PoseError)
	}
}

func TestAMapThatIsSlightlyWrongIsGoodEnough(t *testing.T) {
	track := bean(2)
	rough, _ := redraw(track, 0, 1, 0.07, 0.06, 1)
	for _, car := range []string{"f1tenth", "hobby"} {
		trial{track: track, car: car, known: rough}.run(t.Context()).mustFinish(t)
	}
}

func TestItTakesTheRightBranchAtACrossing(t *testing.T) {
	track := figureOfEight()
	o := trial{track: track, car: "f1tenth", start: beside(track, 5, 0, 0)}.run(t.Context())
	if o.mustFinish(t); math.Abs(o.turned) > 1 {
		t.Errorf("it turned by %.1f rad, and an eight turns by none", o.turned)
	}
	// Put down on the crossing, along each branch, and nearer to the other one.
	for _, place := range []float64{0, track.Centre.Length() / 2} {
		ctx, stop := context.WithCancel(t.Context())
		watch := func(w *sim.World) {
			if w.Motion().Norm() > 4 {
				stop()
			}
		}
		o := trial{track: track, car: "f1tenth", start: beside(track, place, 0.4, 0), watch: watch}.run(ctx)
		if want := track.Centre.At(place + 4); o.last.Sub(want.Point).Norm() > 1 {
			t.Errorf("from %.0f m it went to %+v, and not towards %+v", place, o.last.Point, want.Point)
		}
		stop()
	}
}

func TestItJoinsTheLineFromAnywhereInTheLane(t *testing.T) {
	track := bean(4)
	for _, start := range []*grid.Pose{beside(track, 0, -1.6, 0), beside(track, 9, 1.6, -0.5), beside(track, 15, -1, 1.1), beside(track, 30, 0, -1.1)} {
		o := trial{track: track, car: "f1tenth", start: start}.run(t.Context())
		if o.mustFinish(t); math.Abs(o.turned-2*math.Pi) > 2 {
			t.Errorf("from %+v it turned by %.1f rad in a lap", start, o.turned)
		}
	}
}

func TestItRefusesToStartWhereItCannotJoin(t *testing.T) {
	narrow, yard := bean(2), bean(2)
	yard.Map.FillDisc(grid.Point{X: 10, Y: 5}, 4.5, grid.Free)
	yard = must(sim.NewTrack("yard", yard.Map, yard.Centre))
	for reason, tr := range map[string]trial{
		"not facing along":    {track: narrow, start: beside(narrow, 5, 0, math.Pi)},
		"no room to steer":    {track: narrow, start: beside(narrow, 5, -0.6, -1)},
		"m from the line":     {track: yard, start: &grid.Pose{Point: grid.Point{X: 12, Y: 7}}},
		"sees is on the map":  {track: narrow, known: bean(3.5).Map},
		"no racing line fits": {track: narrow, known: withBox(narrow, narrow.Centre.At(9).Point, 1.5).Map},
	} {
		tr.car = "f1tenth"
		if o := tr.run(t.Context()); o.refusal == nil || !strings.Contains(o.refusal.Error(), reason) || o.turned != 0 {
			t.Errorf("want a refusal for %q; got %v, %v", reason, o.refusal, o.Run)
		}
	}
}

func TestItGoesRoundObstaclesSlowly(t *testing.T) {
	track := bean(2)
	for _, car := range []string{"f1tenth", "hobby"} {
		line := lineOf(track, car)
		first, second := line.At(12).Point, line.At(22).Point
		fastest := 0.0
		watch := func(w *sim.World) {
			if m := w.Motion(); min(m.Sub(first).Norm(), m.Sub(second).Norm()) < 0.6 {
				fastest = max(fastest, m.Speed)
			}
		}
		o := trial{track: withBox(withBox(track, first, 0.15), second, 0.2), car: car, known: track.Map, watch: watch}.run(t.Context())
		if o.mustFinish(t); fastest > 2.2 || o.room < 0.06 {
			t.Errorf("%s passed at %.1f m/s, with %.2f m to spare", car, fastest, o.room)
		}
	}
}

func TestItStopsForWhatItCannotOrMayNotPass(t *testing.T) {
	track := bean(2)
	for _, car := range []string{"f1tenth", "hobby"} {
		wall, box := withBox(track, track.Centre.At(18).Point, 0.9), withBox(track, lineOf(track, car).At(18).Point, 0.15)
		trial{track: wall, car: car, known: track.Map}.run(t.Context()).mustStop(t, "blocks the way")
		trial{track: box, car: car, known: track.Map, values: autonomy.Values{"passing": 0}}.run(t.Context()).mustStop(t, "blocks the way")
	}
}

func TestItDrivesOnWhenTheWayClears(t *testing.T) {
	track := bean(2)
	waited := 0
	watch := func(w *sim.World) {
		if w.Progress() > 5 && w.Motion().Speed < 0.05 {
			if waited++; waited == 50 {
				w.Track = track
			}
		}
	}
	trial{track: withBox(track, track.Centre.At(12).Point, 0.9), car: "f1tenth", known: track.Map, watch: watch}.run(t.Context()).mustFinish(t)
	if waited < 50 {
		t.Error("it never stopped")
	}
}

func TestItStopsAndSaysWhyWhenLost(t *testing.T) {
	track, moved := bean(2), false
	watch := func(w *sim.World) {
		if w.Progress() > 8 && !moved {
			w.Track, moved = bean(3.5), true
		}
	}
	trial{track: track, car: "f1tenth", watch: watch}.run(t.Context()).mustStop(t, "is lost: only")
}
