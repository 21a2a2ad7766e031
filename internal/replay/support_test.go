package replay

import (
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func builtIn(t testing.TB, name string) autonomy.Definition {
	d, err := autonomy.Lookup(name)
	must(t, err)
	return d
}

// recorded returns a recording of whatever write gives it.
func recorded(t testing.TB, info record.Info, write func(put func(record.Message))) *Recording {
	t.Helper()
	path := filepath.Join(t.TempDir(), "drive.mcap")
	w, err := record.Create(path, info)
	must(t, err)
	write(func(m record.Message) { must(t, w.Write(m)) })
	must(t, w.Close())
	return opened(t, path)
}

func opened(t testing.TB, path string) *Recording {
	t.Helper()
	r, err := Open(path)
	must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// simulated records a pilot's drive round a built-in track, until done.
func simulated(t testing.TB, pilot string, done func(*racetest.Seat) bool) *Recording {
	track, err := sim.LoadTrack("meadow")
	must(t, err)
	world := sim.NewWorld(racetest.Car(t, "hobby"), track)
	course := race.CourseOf(world, rand.New(rand.NewPCG(1, 1)))
	seat := racetest.Sit(t, world, racetest.With(builtIn(t, pilot)), func(o *car.Options) { o.Piloting.Course = course })
	chassis := world.Car.Chassis.WithDefaults()
	chassis.BrakeFrom = world.Car.Throttle.BrakeFrom()
	setup := record.Setup{Chassis: chassis, Course: record.PackCourse(course.Map, course.Centre, course.Start)}
	return recorded(t, record.Info{Setup: setup}, func(put func(record.Message)) {
		for _, address := range record.DefaultTopics {
			bus.At[any](address).Tap(seat, func(m bus.Message[any]) {
				put(record.Message{Address: address, At: seat.Now(), Body: m.Body})
			}, bus.Mailbox(64))
		}
		seat.Wait(time.Second)
		seat.Until(10*time.Second, "the pilot", func() bool { return seat.Pilots[pilot].Refusal == "" })
		seat.Engage(topic.Mode{Mode: pilot})
		seat.Until(2*time.Minute, "the drive's end", func() bool { return done(seat) })
	})
}

// start is far from zero, as the clock of a car that has been on for a while is.
const start = 3 * time.Hour

// byHand records a state and an odometry reading every 20 ms. Its speed is the seconds since the start.
func byHand(t testing.TB, length time.Duration, state func(seconds float64) topic.State) *Recording {
	return recorded(t, record.Info{}, func(put func(record.Message)) {
		for at := start; at <= start+length; at += topic.Period {
			s := state((at - start).Seconds())
			s.Tick = topic.TickAt(at)
			put(record.Message{Address: topic.CarState.Address(), At: at, Body: s})
			put(record.Message{Address: topic.SensorOdometry.Address(), At: at, Body: topic.Odometry{Tick: s.Tick, Speed: (at - start).Seconds()}})
		}
	})
}

func steering(steer float64) topic.State {
	return topic.State{Status: topic.Armed, Mode: topic.Manual, Limit: 1, Throttle: 0.1, Steer: steer}
}

func straight(float64) topic.State { return steering(0) }
