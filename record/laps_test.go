package record

import (
	"math"
	"path/filepath"
	"testing"
	"time"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/runtimetest"
	"github.com/carctl/carctl/topic"
)

func TestLapsAreTimedFromAPilotsPoses(t *testing.T) {
	const radius, lapSeconds = 3, 7.37
	rt, home := runtimetest.New(t), t.TempDir()
	rt.Start("recorder", NewRecorder(home))
	heard := runtimetest.Record(rt, topic.RecordLaps)
	runtimetest.Await(rt, runtime.Ask[topic.Recording](rt.Context, topic.RecordStart, topic.RecordRequest{Name: "laps"}))
	place := func(turns float64) {
		sin, cos := math.Sincos(2 * math.Pi * turns)
		pose := topic.Pose{X: radius * sin, Y: radius * (1 - cos), Yaw: math.Atan2(sin, cos)}
		check(topic.PilotPose.Publish(rt.Context, topic.Estimate{Pilot: "raceline", Tick: topic.TickAt(rt.Context.Now()), Pose: pose}))
		rt.Advance(50 * time.Millisecond)
	}
	for range 100 {
		place(0) // waiting at the start is no part of a lap
	}
	for seconds := 0.0; seconds < 3.2*lapSeconds; seconds += 0.05 {
		place(seconds / lapSeconds)
	}
	made := runtimetest.Await(rt, runtime.Ask[topic.Recording](rt.Context, topic.RecordStop, topic.Empty{}))
	if len(made.Laps) != 3 || math.Abs(made.Laps[0]-lapSeconds) > 0.1 || math.Abs(made.Laps[2]-lapSeconds) > 0.005 {
		t.Fatalf("the laps took %v", made.Laps)
	}
	saved := must(Open(filepath.Join(home, "recordings", "laps.mcap")))
	defer saved.Close()
	same(t, saved.Summary().Laps, made.Laps)

	rt.Advance(time.Second)
	before := len(heard())
	rt.Advance(time.Second)
	if all := heard(); len(all) == before || all[before].Laps != 3 {
		t.Fatal("a page that is opened after the drive would not see its laps")
	}
}

func TestTheSimulatorsLapsAreTakenAsTheyAre(t *testing.T) {
	rt := runtimetest.New(t)
	rt.Start("recorder", NewRecorder(t.TempDir()))
	check(topic.SimTruth.Claim(rt.Context))
	heard := runtimetest.Record(rt, topic.RecordLaps)
	after := func(truth topic.Truth) topic.Laps {
		check(topic.SimTruth.Publish(rt.Context, truth))
		rt.Advance(time.Second)
		all := heard()
		return all[len(all)-1]
	}
	after(topic.Truth{Laps: 1, LastSeconds: 9})
	same(t, after(topic.Truth{Laps: 2, LastSeconds: 11, LapSeconds: 1}), topic.Laps{Laps: 2, LapSeconds: 1, BestSeconds: 9, Times: []float64{9, 11}})
	same(t, after(topic.Truth{}), topic.Laps{}) // it was reset
}
