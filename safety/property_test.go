package safety_test

import (
	"flag"
	"math"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/carctl/carctl/internal/seeded"
	"github.com/carctl/carctl/safety"
	"github.com/carctl/carctl/topic"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.checks": "1500", "rapid.steps": "150"} {
		_ = flag.Set(name, value) // defaults, which the command line then overrides
	}
	os.Exit(m.Run())
}

// witness keeps its own record of the inputs, and from that alone says what may move.
type witness struct {
	now      time.Duration
	driver   uint64 // 0 after anything that must disarm
	armedAt  time.Duration
	letGo    bool // the driver's throttle has been seen at zero
	manual   topic.Command
	pilot    topic.Command
	lastSeen map[uint64]topic.Command
	limit    topic.Limit
	limitEnd time.Duration
	mode     topic.Mode // the last that was granted
	lost     bool
}

func (w *witness) valid(c topic.Command) bool {
	at := c.Tick.Time()
	return at <= w.now && w.now-at < 250*ms && at >= w.armedAt
}

func TestNoInputsMoveADisarmedCarPassAVoidCommandOrExceedTheLimit(t *testing.T) {
	moved := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.Float64Range(0.05, 1).Draw(t, "limit")
		m := safety.NewMachine(safety.Config{Limit: limit})
		w := &witness{now: time.Second, lastSeen: map[uint64]topic.Command{}}
		m.Offer(w.now, robot, topic.Offer{Name: "test"})
		who := rapid.SampledFrom([]uint64{driver, driver, driver, driver, spectator, robot})
		control := rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(-1, 1))
		command := func(t *rapid.T) topic.Command {
			age := rapid.SampledFrom([]topic.Tick{0, 0, 0, 0, 20, 249, 250, 3000, -1}).Draw(t, "age")
			return topic.Command{Tick: topic.TickAt(w.now) - age, Throttle: control.Draw(t, "throttle")}
		}
		manual := func(t *rapid.T) {
			from, c := who.Draw(t, "who"), command(t)
			_ = m.Manual(w.now, from, c)
			if c.Tick.Time() <= w.now && w.now-c.Tick.Time() < 250*ms {
				w.lastSeen[from] = c
			}
			if from == w.driver && w.valid(c) {
				w.manual, w.letGo = c, w.letGo || c.Throttle == 0
			}
		}
		pilot := func(t *rapid.T) {
			from, c := rapid.SampledFrom([]uint64{robot, robot, spectator}).Draw(t, "who"), command(t)
			if m.Pilot(w.now, from, c) == nil && from == robot && w.valid(c) {
				w.pilot = c
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"manual": manual, "manual again": manual, "manual once more": manual, "pilot": pilot, "pilot again": pilot,
			"wait": func(t *rapid.T) {
				w.now += rapid.SampledFrom([]time.Duration{1, 20, 20, 20, 100, 249, 300, 2000}).Draw(t, "ms") * ms
				m.Advance(w.now)
			},
			"arm": func(t *rapid.T) {
				from, wasFree := who.Draw(t, "who"), m.Driver() == 0
				if m.Arm(w.now, from) == nil && wasFree {
					last, seen := w.lastSeen[from]
					w.driver, w.armedAt, w.letGo = from, w.now, seen && last.Throttle == 0
					w.manual, w.pilot = topic.Command{Tick: topic.TickAt(w.now)}, topic.Command{}
				}
			},
			"mode": func(t *rapid.T) {
				mode := topic.Mode{
					Mode:  rapid.SampledFrom([]string{"test", "test", topic.Manual}).Draw(t, "mode"),
					Speed: new(rapid.Float64Range(0, 1).Draw(t, "speed")), SteeringOnly: rapid.Bool().Draw(t, "steering only"),
				}
				if m.Mode(w.now, who.Draw(t, "who"), mode) == nil {
					w.mode = mode
				}
			},
			"trouble": func(t *rapid.T) {
				switch from := who.Draw(t, "who"); rapid.IntRange(0, 7).Draw(t, "kind") {
				case 2:
					m.Offer(w.now, robot, topic.Offer{Name: "test", Lost: "lost"})
					w.lost = true
				case 0, 1, 3:
					m.Offer(w.now, robot, topic.Offer{Name: "test"})
					w.lost = false
				case 4:
					m.Stop(w.now, "")
					w.driver = 0
				case 5:
					if m.Disconnected(w.now, from); from == w.driver {
						w.driver = 0
					}
				case 6:
					_ = m.Calibrate(w.now, from)
					_ = m.Probe(w.now, from, topic.ProbeCommand{Tick: topic.TickAt(w.now)})
					_ = m.Probe(w.now, from, topic.ProbeCommand{Tick: topic.TickAt(w.now), Probe: topic.Probe{Output: topic.Throttle, PulseUS: 2000}})
				case 7:
					share := rapid.Float64Range(0, 1)
					w.limit = topic.Limit{Name: "cap", Seconds: 0.5, Forward: share.Draw(t, "forward"), Reverse: share.Draw(t, "reverse"), Disarm: rapid.Bool().Draw(t, "disarm")}
					w.limitEnd = w.now + 500*ms
					if m.Limit(w.now, sensor, w.limit); w.limit.Disarm {
						w.driver = 0
					}
				}
			},
			"": func(t *rapid.T) {
				out, state := m.Output(), m.State()
				if out.Probe != (topic.Probe{}) && state.Status != topic.Calibrating || out.Deadline.Time() > w.now+250*ms {
					t.Fatalf("%+v in %+v", out, state)
				}
				if out.Throttle == 0 {
					return
				}
				source, kind := w.manual, state.Mode
				if state.Mode != topic.Manual && w.mode.SteeringOnly {
					kind = "steering only"
				} else if state.Mode != topic.Manual {
					source = w.pilot
					source.Throttle = min(max(source.Throttle, -*w.mode.Speed), *w.mode.Speed)
				}
				moved[kind]++
				switch {
				case state.Mode != topic.Manual && w.lost:
					t.Fatalf("moved under a pilot that is lost: %+v", state)
				case w.driver == 0 || state.Status != topic.Armed || !w.letGo:
					t.Fatalf("moved without an arming at zero throttle: %+v", state)
				case !w.valid(source) || !w.valid(w.manual) || out.Deadline > min(source.Tick, w.manual.Tick)+250:
					t.Fatalf("%+v rests on a void command", out)
				case math.Abs(out.Throttle) > math.Abs(source.Throttle)*limit || out.Throttle*source.Throttle < 0:
					t.Fatalf("%v is more than %v of %v", out.Throttle, source.Throttle, limit)
				case w.now < w.limitEnd && (out.Throttle > w.limit.Forward || out.Throttle < -w.limit.Reverse):
					t.Fatalf("%v passes %+v", out.Throttle, w.limit)
				}
			},
		})
	})
	if moved[topic.Manual] < 100 || moved["test"] < 100 || moved["steering only"] < 100 {
		t.Errorf("the car moved too seldom to prove anything: %v", moved)
	}
}
