package record_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

func TestADriveIsRecordedWithItsCar(t *testing.T) {
	r := newRig(t, rigOptions{}).setOff(0.5, 0.5)
	r.start("first")
	_, err := ask[topic.Recording](r, topic.RecordStart, topic.RecordRequest{})
	refused(t, err, "under way")
	r.pass(time.Second)
	made := r.stop()
	_, err = ask[topic.Recording](r, topic.RecordStop, topic.Empty{})
	refused(t, err, "nothing is being recorded")

	info, summary, messages := read(t, r.path("first"))
	for address, least := range map[string]int{"car.state": 50, "drive.manual": 50, "drive.out": 50, "sim.truth": 50, "sensor.scan": 15, "sensor.frame": 5} {
		if len(messages[address]) < least {
			t.Errorf("%s has %d messages", address, len(messages[address]))
		}
	}
	if info.Car != "sim" || !info.Simulated || info.Track == nil || !strings.Contains(info.Config, "[throttle]") || !slices.Contains(info.Sensors, topic.Lidar) {
		t.Errorf("the car is described as %+v", info.Setup)
	}
	listed := r.list().Recordings
	if summary.Cut || made.Dropped > 0 || len(listed) != 1 || listed[0].Bytes != made.Bytes || listed[0].Seconds != made.Seconds || made.Seconds < 0.95 {
		t.Errorf("made %+v, and listed %+v", made, listed)
	}
}

func TestChosenTopics(t *testing.T) {
	r := newRig(t, rigOptions{})
	must(ask[topic.Recording](r, topic.RecordStart, topic.RecordRequest{Name: "some", Topics: []string{"sensor.*r*", "mine", "mine", "pi.*"}, NoCamera: true}))
	_ = bus.At[any]("mine").Publish(r.driver, map[string]any{"n": 1})
	_ = bus.At[any]("mine").Publish(r.driver, make(chan int))
	_ = topic.PiWifiJoin.Publish(r.driver, topic.Join{SSID: "home", Password: "hunter2hunter2"})
	r.pass(time.Second)
	made := r.stop()
	_, _, messages := read(t, r.path("some"))
	for address := range messages {
		if matched := strings.HasPrefix(address, "sensor.") && strings.Contains(address[7:], "r"); address != "mine" && !matched || address == "sensor.frame" {
			t.Errorf("%s was recorded", address)
		}
	}
	if mine := messages["mine"]; len(mine) != 1 || string(mine[0].Body.(json.RawMessage)) != `{"n":1}` || made.Dropped != 1 || len(messages["sensor.odometry"]) == 0 {
		t.Errorf("recorded %v of %v, and dropped %d", mine, slices.Collect(maps.Keys(messages)), made.Dropped)
	}
	for want, topics := range map[string][]string{
		"no address matches": {"nothing.*"}, "cannot be recorded": {topic.PiWifiJoin.Address()}, `"" cannot`: {""}, "up to 256": make([]string, 257),
	} {
		_, err := ask[topic.Recording](r, topic.RecordStart, topic.RecordRequest{Topics: topics})
		refused(t, err, want)
	}
}

func TestAnIdleCarWritesNothing(t *testing.T) {
	r := newRig(t, rigOptions{})
	r.list()
	r.setOff(0.5, 0.5).pass(time.Second)
	_ = topic.CarStop.Send(r.driver, topic.Stop{})
	r.pass(5 * time.Second)
	check(r.Close())
	if entries := must(os.ReadDir(r.home)); len(entries) > 0 {
		t.Fatalf("it wrote %v", entries)
	}
}

func TestDroppingTheLastFiveSeconds(t *testing.T) {
	r := newRig(t, rigOptions{})
	r.start("crash", "car.state")
	r.pass(12 * time.Second)
	left := must(ask[topic.Recording](r, topic.RecordTrim, topic.RecordingName{}))
	r.pass(8 * time.Second)
	r.stop()
	_, summary, messages := read(t, r.path("crash"))
	if gap := longestGap(messages["car.state"]); left.Seconds > 7 || left.Seconds < 6.5 || gap < 5*time.Second || gap > 5500*time.Millisecond || summary.Counts["car.state"] != len(messages["car.state"]) {
		t.Fatalf("%v s were left, with a gap of %v: %+v", left.Seconds, gap, summary)
	}

	shorter := must(ask[topic.Recording](r, topic.RecordTrim, topic.RecordingName{Name: "crash"}))
	if math.Abs(shorter.Seconds-15) > 0.1 || !slices.Equal(r.files(), []string{"recordings/crash.mcap"}) {
		t.Fatalf("a finished recording became %+v, among %v", shorter, r.files())
	}

	r.start("short", "car.state")
	r.pass(time.Second)
	must(ask[topic.Recording](r, topic.RecordTrim, topic.RecordingName{}))
	r.pass(time.Second)
	if made := r.stop(); math.Abs(made.Seconds-1) > 0.1 {
		t.Fatalf("after dropping all of it, a second more made %+v", made)
	}
	read(t, r.path("short"))
	_, err := ask[topic.Recording](r, topic.RecordTrim, topic.RecordingName{Name: "short"})
	refused(t, err, "delete it instead")
}

func TestAPulledBatteryLosesUnderASecond(t *testing.T) {
	r := newRig(t, rigOptions{})
	r.start("pulled", "car.state", "sensor.scan")
	for r.pass(time.Second); r.sees().state.Tick < 5000; r.pass(70 * time.Millisecond) {
		onCard := must(record.NewReader(strings.NewReader(string(must(os.ReadFile(r.path("pulled"))))), r.card.synced.Load()))
		if lost := r.sees().state.Tick.Time() - onCard.Summary().End; lost > 500*time.Millisecond {
			t.Fatalf("%v would be lost, before the card has taken any time", lost)
		}
	}
}

func TestQuittingClosesTheRecording(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, rigOptions{threads: true})
		r.start("open", "car.state")
		r.pass(300 * time.Millisecond)
		check(r.Close())
		if _, summary, _ := read(t, r.path("open")); summary.Cut || summary.Counts["car.state"] < 15 {
			t.Fatalf("%+v", summary)
		}
	})
}

// watchOutputs returns a check that the gate has kept its rate since, and the car its throttle.
func (r *rig) watchOutputs() (steady func()) {
	began := r.driver.Now()
	r.with(func(s *seen) { s.outputs = []time.Duration{began} })
	topic.DriveOut.Tap(r.driver, func(m bus.Message[topic.Output]) {
		if m.Body.Throttle > 0 {
			r.with(func(s *seen) { s.outputs = append(s.outputs, r.driver.Now()) })
		}
	}, bus.Mailbox(1000))
	return func() {
		r.t.Helper()
		times := append(slices.Clone(r.sees().outputs), r.driver.Now())
		for i := 1; i < len(times); i++ {
			if gap := times[i] - times[i-1]; gap > topic.Period {
				r.t.Fatalf("after %v, the motor had no command for %v", times[i-1]-began, gap)
			}
		}
	}
}

func TestAStalledCardSlowsNothing(t *testing.T) {
	for _, c := range []struct {
		picture int // bytes
		drops   bool
	}{{20_000, false}, {1 << 20, true}} {
		t.Run(fmt.Sprint(c.picture), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, rigOptions{threads: true}).setOff(0.5, 0.5)
				r.start("stall", "car.state", "pictures")
				steady := r.watchOutputs()
				r.card.stallUntil.Store(time.Now().Add(2400 * time.Millisecond).UnixNano())
				const pictures = 24
				r.pass(400 * time.Millisecond) // until a write is under way
				for range pictures {
					_ = bus.At[any]("pictures").Publish(r.driver, make([]byte, c.picture))
					r.pass(80 * time.Millisecond)
				}
				if written := r.card.synced.Load(); written > 0 {
					t.Fatalf("the card has not stalled, but taken %d bytes", written)
				}
				r.pass(time.Second)
				counted, made := r.sees().status.Active.Dropped, r.stop()
				steady()
				saved := must(record.Open(r.path("stall")))
				defer saved.Close()
				summary := saved.Summary()
				if made.Dropped > 0 != c.drops || summary.Counts["pictures"]+made.Dropped != pictures || summary.Dropped != made.Dropped || counted != made.Dropped {
					t.Errorf("made %+v, with %d drops in its status, and %+v", made, counted, summary)
				}
				if states := summary.Counts["car.state"]; states < int((summary.End-summary.Start)/topic.Period) {
					t.Errorf("only %d states are in %v s", states, made.Seconds)
				}
			})
		})
	}
}

func TestAFullCardEndsTheRecordingAndNothingElse(t *testing.T) {
	for want, free := range map[string]int64{"reserve of 1 MB": 1_050_000, "no space left": 100} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, rigOptions{config: record.Config{ReserveMB: 1}}).setOff(0.5, 0.5)
			r.start("treasured", "car.state")
			r.pass(500 * time.Millisecond)
			r.stop()
			treasured, steady := must(os.ReadFile(r.path("treasured"))), r.watchOutputs()
			r.start("filling", "car.state", "sensor.scan")
			r.pass(500 * time.Millisecond)
			r.card.free.Store(free)
			r.pass(2 * time.Second)
			steady()
			if status := r.sees().status; status.Active != nil || !strings.Contains(status.Problem, want) {
				t.Fatalf("%+v", status)
			}
			if _, summary, _ := read(t, r.path("filling")); summary.Counts["car.state"] < 19 || summary.Cut != (free == 100) {
				t.Errorf("the last recording has %+v", summary)
			}
			_, err := ask[topic.Recording](r, topic.RecordStart, topic.RecordRequest{})
			refused(t, err, "download and delete")

			r.suffer(topic.Faults{LinkLoss: true}, 3*time.Second)
			if status := r.sees().status; free > 100 && status.LastStop == nil || free == 100 && (!strings.Contains(status.Problem, "stop was not saved") || len(r.list().Stops) > 0) {
				t.Errorf("after a stop: %+v, with %v", status, r.files())
			}
			if !slices.Equal(must(os.ReadFile(r.path("treasured"))), treasured) || len(r.list().Recordings) != 2 {
				t.Errorf("recordings were changed: %v", r.files())
			}
		})
	}
}
