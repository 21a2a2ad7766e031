package record_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

// onlyStop returns the timeline of the only stop, and the moment at which the car stopped.
func (r *rig) onlyStop() (topic.Timeline, topic.Moment) {
	r.t.Helper()
	stops := r.list().Stops
	if last := r.sees().status.LastStop; len(stops) != 1 || last == nil || last.Name != stops[0].Name {
		r.t.Fatalf("the stops are %+v, with %+v", stops, r.sees())
	}
	timeline := must(ask[topic.Timeline](r, topic.RecordTimeline, topic.RecordingName{Name: stops[0].Name, Stop: true}))
	stopped := func(m topic.Moment) bool { return m.Tick >= timeline.Stop.Tick && m.Reason != "" }
	return timeline, timeline.Moments[slices.IndexFunc(timeline.Moments, stopped)]
}

func TestALostLinkLeavesThirtySeconds(t *testing.T) {
	r := newRig(t, rigOptions{}).setOff(0.4, 0.5)
	r.suffer(topic.Faults{DelayMS: 60}, 34*time.Second) // the rings have wrapped
	r.suffer(topic.Faults{LinkLoss: true}, 3*time.Second)
	timeline, at := r.onlyStop()
	first, last := timeline.Moments[0], timeline.Moments[len(timeline.Moments)-1]
	if kept := (timeline.Stop.Tick - first.Tick).Time(); kept > record.Memory || kept < record.Memory-2*topic.Period {
		t.Errorf("it kept %v", kept)
	}
	if first.Throttle <= 0 || first.DelayMS < 60 || first.DelayMS > 80 || first.Volts < 6 || at.DelayMS < 200 || at.Throttle != 0 || last.Status != topic.Disarmed {
		t.Errorf("from %+v, through %+v, to %+v", first, at, last)
	}
	info, _, messages := read(t, filepath.Join(r.home, "stops", "stop-0001.mcap"))
	if *info.Stop != timeline.Stop || info.Stop.Reason != r.sees().state.Reason {
		t.Errorf("the file says %+v, and the car %+v", info.Stop, r.sees().state)
	}
	for _, address := range []string{"car.state", "drive.manual", "drive.out", "sensor.odometry", "sensor.battery"} {
		if kept := messages[address]; len(kept) == 0 || kept[0].At > first.Tick.Time()+time.Second {
			t.Errorf("%s does not reach back 30 s", address)
		}
	}
}

func TestEachUnplannedStopIsSavedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		mishap func(*rig)
		reason string
		shows  func(before, at topic.Moment) bool
	}{
		"a flat battery": {
			func(r *rig) { r.suffer(topic.Faults{FlatBattery: true}, 5*time.Second) },
			"battery", func(before, at topic.Moment) bool { return at.Volts > 0 && at.Volts < before.Volts-1 },
		},
		"a hold that does not disarm": {
			func(r *rig) {
				r.suffer(topic.Faults{LinkLoss: true}, time.Second)
				r.with(func(s *seen) { s.stick = topic.Command{} })
			},
			"", func(_, at topic.Moment) bool { return at.Status == topic.Holding },
		},
		"a hidden page": {
			func(r *rig) { _ = topic.CarStop.Send(r.driver, topic.Stop{Reason: "the page was hidden"}) },
			"the page was hidden", func(_, at topic.Moment) bool { return at.Status == topic.Disarmed },
		},
		"a wall": {
			func(r *rig) { r.pass(12 * time.Second) },
			"obstacle", func(_, at topic.Moment) bool {
				return at.Throttle < 0.1 && at.Distance > 0 && at.Distance < 1
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := rigOptions{}
			if name == "a wall" {
				o.radius = 4
			}
			r := newRig(t, o).setOff(0.6, 0)
			c.mishap(r)
			r.pass(time.Second)
			timeline, at := r.onlyStop()
			before := timeline.Moments[slices.IndexFunc(timeline.Moments, func(m topic.Moment) bool { return m.Throttle > 0 })]
			if timeline.Stop.Reason == "" || !strings.Contains(timeline.Stop.Reason, c.reason) || !c.shows(before, at) {
				t.Fatalf("%+v, from %+v to %+v", timeline.Stop, before, at)
			}
		})
	}
}

func TestAHiccupOfTheLinkIsNoStop(t *testing.T) {
	r := newRig(t, rigOptions{}).setOff(0.5, 0.5)
	r.suffer(topic.Faults{LinkLoss: true}, 350*time.Millisecond)
	held := r.sees().state.Status
	if r.pass(4 * time.Second); held != topic.Holding || len(r.files()) > 0 {
		t.Fatalf("the car was %s, and wrote %v", held, r.files())
	}
}

func TestOnlyTheOldestStopsMakeWay(t *testing.T) {
	r := newRig(t, rigOptions{config: record.Config{Stops: 2}})
	r.start("stop-0001", "car.state")
	r.stop()
	for i := range 4 {
		r.setOff(0.5, 0.5)
		_ = topic.CarStop.Send(r.driver, topic.Stop{Reason: fmt.Sprint("mishap ", i)})
		r.pass(time.Second)
	}
	if want := []string{"recordings/stop-0001.mcap", "stops/stop-0003.mcap", "stops/stop-0004.mcap"}; !slices.Equal(r.files(), want) || r.list().Stops[0].Stop.Reason != "mishap 3" {
		t.Fatalf("the card has %v", r.files())
	}
}
