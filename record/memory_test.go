package record_test

import (
	"os"
	"path/filepath"
	goruntime "runtime"
	"testing"
	"time"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/runtimetest"
	"github.com/carctl/carctl/topic"
)

func liveHeap() int64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.GC() // for what pools held
	goruntime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryStaysFlatWhileRecording(t *testing.T) {
	length := time.Minute
	if os.Getenv("CARCTL_LONG_TESTS") == "1" {
		length = time.Hour
	}
	rt, home, sd := runtimetest.New(t), t.TempDir(), new(card)
	sd.free.Store(1e12)
	recorder := record.NewRecorder(home)
	recorder.UseCard(func(f *os.File) record.File { return cardFile{f, sd} }, func() uint64 { return 1e12 })
	rt.Start("recorder", recorder)
	runtimetest.Await(rt, runtime.Ask[topic.Recording](rt.Context, topic.RecordStart, topic.RecordRequest{Name: "long"}))
	check(topic.CarState.Claim(rt.Context))
	check(topic.SimTruth.Claim(rt.Context))
	steps := 0
	rt.Context.Every(topic.Period, func() {
		c := rt.Context
		tick := topic.TickAt(c.Now())
		check(topic.CarState.Publish(c, topic.State{Tick: tick, Status: topic.Armed, Mode: topic.Manual, Throttle: 0.5}))
		check(topic.SimTruth.Publish(c, topic.Truth{Tick: tick, Laps: steps / 500, LastSeconds: 10}))
		if steps++; steps%5 == 0 {
			check(topic.SensorScan.Publish(c, topic.Scan{Tick: tick, AngleStep: 0.01, Ranges: make([]float32, 360)}))
			check(topic.SensorFrame.Publish(c, topic.Frame{Tick: tick, JPEG: make([]byte, 3000)}))
		}
	})
	const settling = 10 * time.Second
	rt.Advance(settling)
	before := liveHeap()
	rt.Advance(length - settling)
	grown := liveHeap() - before
	made := runtimetest.Await(rt, runtime.Ask[topic.Recording](rt.Context, topic.RecordStop, topic.Empty{}))
	t.Logf("%v made %d MB, and the heap grew by %d kB", length, made.Bytes/1e6, grown/1e3)
	saved := must(record.Open(filepath.Join(home, "recordings", "long.mcap")))
	defer saved.Close()
	if states := saved.Summary().Counts["car.state"]; grown > 250e3 || made.Dropped > 0 || states != int(length/topic.Period) {
		t.Fatalf("it has %d states, and dropped %d messages", states, made.Dropped)
	}
}
