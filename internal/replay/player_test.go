package replay

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// viewer watches a player on the lockstep clock.
type viewer struct {
	*runtime.Runtime
	bus.Party
	t       testing.TB
	status  topic.Playback
	seconds float64 // as the odometry of [byHand] has it
}

func watch(t testing.TB, r *Recording) *viewer {
	rt := runtime.New(runtime.Options{Lockstep: true})
	t.Cleanup(func() { _ = rt.Close() })
	v := &viewer{Runtime: rt, Party: rt.Bus().Endpoint(bus.EndpointOptions{Name: "viewer"}), t: t}
	topic.ReplayStatus.Subscribe(v, func(m bus.Message[topic.Playback]) { v.status = m.Body })
	topic.SensorOdometry.Subscribe(v, func(m bus.Message[topic.Odometry]) { v.seconds = m.Body.Speed })
	p, err := newPlayer(t.Context(), r)
	must(t, err)
	_, err = rt.Deploy(runtime.Spec{Name: "player", Worker: true}, runtime.Use(p))
	must(t, err)
	return v
}

func (v *viewer) change(c topic.PlaybackChange) {
	v.t.Helper()
	_, err := bus.Call[topic.Playback](v.t.Context(), v, topic.ReplayControl, c)
	must(v.t, err)
}

func (v *viewer) after(wait time.Duration, seconds float64, playing bool) {
	v.t.Helper()
	v.seconds = -1
	if v.Advance(wait); math.Abs(v.status.Seconds-seconds) > 1e-6 || math.Abs(v.seconds-seconds) > 1e-6 || v.status.Playing != playing {
		v.t.Fatalf("want %v s, playing %v; the sensors are at %v s, and the status is %+v", seconds, playing, v.seconds, v.status)
	}
}

func TestPlayerSeeksPausesAndChangesSpeed(t *testing.T) {
	v := watch(t, byHand(t, 10*time.Second, straight))
	v.after(time.Second, 0, false)
	_, err := bus.Call[topic.Info](t.Context(), v, topic.CarInfo, topic.Empty{}) // as a page does when it opens
	must(t, err)
	v.after(time.Second, 1, true)
	v.change(topic.PlaybackChange{Speed: new(4.0)})
	v.after(time.Second, 5, true)
	v.change(topic.PlaybackChange{Playing: new(false), Seconds: new(2.5)})
	v.after(time.Second, 2.5, false)
	v.after(time.Second, 2.5, false)
	v.change(topic.PlaybackChange{Playing: new(true)})
	v.after(time.Minute, 10, false)
	v.change(topic.PlaybackChange{Playing: new(true), Speed: new(0.5)})
	v.after(time.Second, 0.5, true)
	v.change(topic.PlaybackChange{Seconds: new(1e9)})
	v.after(time.Second, 10, false)
	if topic.ReplayControl.Send(v, topic.PlaybackChange{Speed: new(0.0)}) == nil {
		t.Error("a speed of 0 was taken")
	}
}

func TestPlayerShowsTheMapOfTheMoment(t *testing.T) {
	setup := func(resolution float64) record.Setup {
		return record.Setup{Course: record.PackCourse(grid.New(4, 4, resolution, grid.Pose{}), nil, nil)}
	}
	v := watch(t, recorded(t, record.Info{Setup: setup(0.1)}, func(put func(record.Message)) {
		put(record.Message{Address: topic.MapStatus.Address(), Body: topic.Maps{}})
		put(record.Message{Address: topic.MapStatus.Address(), At: 2 * time.Second, Body: topic.Maps{Making: "new"}})
		put(record.Message{Address: record.SetupAddress, At: 4 * time.Second, Body: setup(0.2)})
	}))
	for seconds, want := range map[float64]float64{1: 0.1, 3: 0.2, 4: 0.2} {
		v.change(topic.PlaybackChange{Seconds: &seconds})
		v.Advance(time.Second)
		if m, err := bus.Call[topic.MapPicture](t.Context(), v, topic.MapView, topic.Empty{}); err != nil || m.Body.Resolution != want {
			t.Errorf("at %v s the map has cells of %v m (%v), want %v", seconds, m.Body.Resolution, err, want)
		}
	}
}

func BenchmarkSeek(b *testing.B) {
	for _, length := range []time.Duration{time.Minute, time.Hour} {
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			v, random := watch(b, byHand(b, length, straight)), rand.New(rand.NewPCG(1, 1))
			for b.Loop() {
				v.change(topic.PlaybackChange{Seconds: new(random.Float64() * length.Seconds())})
			}
		})
	}
}
