package line_test

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

const neutralUS = 1500

func linePilot(t *testing.T) autonomy.Definition {
	t.Helper()
	d, err := autonomy.Lookup("line")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// cameraCar has no sensor but a camera with the default mounting and lens.
func cameraCar(t *testing.T) sim.Car {
	hardware := racetest.Car(t, "hobby")
	hardware.Name, hardware.Sensors = "camera", sensor.Config{Camera: &sensor.CameraConfig{Model: sensor.PiCamera}}
	return hardware
}

// underWay returns a car that is following the hall's line at over 3 m/s.
func underWay(t *testing.T, pilot autonomy.Definition) *racetest.Seat {
	t.Helper()
	s := racetest.Sit(t, sim.NewWorld(cameraCar(t), racetest.Hall()), racetest.With(pilot))
	s.Engage(topic.Mode{Mode: "line"})
	s.Until(4*time.Second, "speed", func() bool { return s.World.Motion().Speed > 3 })
	return s
}

func TestLapsTheTightestTrack(t *testing.T) {
	track, err := sim.LoadTrack("harbour")
	if err != nil {
		t.Fatal(err)
	}
	for _, hardware := range []sim.Car{racetest.Car(t, "hobby"), cameraCar(t)} {
		result, err := race.Race(t.Context(), race.Options{Track: track, Car: hardware, Pilot: linePilot(t), Runs: 1})
		if err != nil {
			t.Fatal(err)
		}
		if run := result.Runs[0]; !run.Finished || track.Centre.Length()/run.LapSeconds < 2.5 {
			t.Errorf("the %s car should lap at over 2.5 m/s: %+v", hardware.Name, run)
		}
	}
}

func TestStopsAndSaysWhyWhenTheLineGoesOutOfSight(t *testing.T) {
	var dark bytes.Buffer
	if err := jpeg.Encode(&dark, image.NewRGBA(image.Rect(0, 0, 320, 240)), nil); err != nil {
		t.Fatal(err)
	}
	coveredAt, covered := topic.Tick(math.Inf(1)), linePilot(t)
	covered.Movable = false
	covered.New = func(setup autonomy.Setup) (autonomy.Pilot, error) {
		pilot, err := linePilot(t).New(setup)
		return autonomy.Func(func(in autonomy.Input) (autonomy.Command, error) {
			if in.Tick >= coveredAt {
				in.Frame.JPEG = dark.Bytes()
			}
			return pilot.Drive(in)
		}), err
	}
	s := underWay(t, covered)
	coveredAt = topic.TickAt(s.Now())
	s.Until(300*time.Millisecond, "the brake, and the reason", func() bool {
		return s.World.Truth().ThrottleUS < neutralUS && strings.Contains(s.State.Reason, "the line is out of sight")
	})
	t.Logf("braking after %v", s.Now()-coveredAt.Time())
	s.Until(time.Second, "rest", func() bool { return s.World.Motion().Speed < 0.01 })
	t.Logf("at rest after %v", s.Now()-coveredAt.Time())
	s.Until(2*time.Second, "disarming", func() bool { return s.State.Status == topic.Disarmed })
	if !strings.Contains(s.State.Reason, "the line is out of sight") || s.World.Motion().Speed != 0 {
		t.Errorf("got %+v at %v m/s", s.State, s.World.Motion().Speed)
	}
}

func TestStopsWhereTheLineEnds(t *testing.T) {
	const end = 15 // where the hall's line turns square
	s := underWay(t, linePilot(t))
	s.Until(15*time.Second, "disarming", func() bool { return s.State.Status == topic.Disarmed })
	if at := s.World.Motion(); at.X < end-1.5 || at.X > end || at.Speed != 0 {
		t.Errorf("the car is at %+v", at)
	}
}

func TestCommandsExpireWhenTheCameraHangs(t *testing.T) {
	s := underWay(t, linePilot(t))
	var camera topic.SensorState
	topic.SensorStatus.Subscribe(s, func(m bus.Message[topic.Sensors]) { camera = m.Body.Sensors[0] })
	setFaults := func(f topic.Faults) {
		if err := topic.SimSetFaults.Send(s, f); err != nil {
			t.Fatal(err)
		}
	}
	setFaults(topic.Faults{Dropout: []topic.Sensor{topic.Camera}})
	s.Until(300*time.Millisecond, "the motor's stop", func() bool { return s.World.Truth().ThrottleUS == neutralUS })
	s.Until(time.Second, "disarming", func() bool { return s.State.Status == topic.Disarmed })
	if !strings.Contains(s.State.Reason, "camera") {
		t.Errorf("the reason is %q", s.State.Reason)
	}

	watch := func() { _ = topic.LineWatch.Send(s, topic.Empty{}) } // a simulated camera runs only for a viewer
	s.Until(3*time.Second, "word of the restart", func() bool { watch(); return strings.Contains(camera.Problem, "restarted") })
	setFaults(topic.Faults{})
	s.Until(15*time.Second, "pictures", func() bool { watch(); return camera.Condition == topic.Working })
	if s.State.Status != topic.Disarmed {
		t.Errorf("the car carried on by itself: %+v", s.State)
	}
}

func TestJoinsALineBesideIt(t *testing.T) {
	world := sim.NewWorld(cameraCar(t), racetest.Hall())
	world.Place(grid.Pose{Point: grid.Point{Y: -0.4}, Yaw: -0.1})
	s := racetest.Sit(t, world, racetest.With(linePilot(t)))
	s.Engage(topic.Mode{Mode: "line"})
	s.Until(6*time.Second, "6 m", func() bool { return world.Motion().X > 6 })
	if at := world.Motion(); math.Abs(at.Y) > 0.03 {
		t.Errorf("the car is at %+v", at)
	}
}

func TestThePreviewFollowsTheColourAndEndsWhenNobodyWatches(t *testing.T) {
	s := racetest.Sit(t, sim.NewWorld(cameraCar(t), racetest.Hall()), racetest.With(linePilot(t)))
	var seen topic.Sighting
	topic.LineSeen.Subscribe(s, func(m bus.Message[topic.Sighting]) { seen = m.Body })
	if err := topic.LineWatch.Send(s, topic.Empty{}); err != nil {
		t.Fatal(err)
	}
	s.Until(time.Second, "the line", func() bool { return seen.Metres > 2 })
	if near := seen.Points[0]; math.Abs(near[0]-0.5) > 0.01 || near[1] < 0.95 {
		t.Errorf("the line starts at %v, and not at the middle of the bottom edge", near)
	}
	green := topic.Tuning{Values: map[string]float64{"red": 20, "green": 180, "blue": 60}}
	if _, err := racetest.Ask[topic.Pilot](s, topic.PilotTune("line"), green); err != nil {
		t.Fatal(err)
	}
	s.Until(time.Second, "no line", func() bool { return len(seen.Points) == 0 })
	s.Wait(5 * time.Second)
	if age := s.Now() - seen.Tick.Time(); age < 2*time.Second {
		t.Errorf("the last sighting is only %v old", age)
	}
}

func TestAPickedColourIsKeptInTheCarsFile(t *testing.T) {
	hardware, path := cameraCar(t), filepath.Join(t.TempDir(), "car.toml")
	text, err := toml.Marshal(car.Config{Name: "buggy", Steering: hardware.Steering, Throttle: hardware.Throttle})
	if err = errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	s := racetest.Sit(t, sim.NewWorld(hardware, racetest.Hall()), racetest.With(linePilot(t)), func(o *car.Options) { o.Path = path })
	blue := map[string]float64{"red": 40, "green": 90, "blue": 190}
	if _, err := racetest.Ask[topic.Pilot](s, topic.PilotTune("line"), topic.Tuning{Values: blue, Save: true}); err != nil {
		t.Fatal(err)
	}
	if kept, err := car.Load(path); err != nil || !maps.Equal(kept.Pilots["line"], blue) {
		t.Errorf("got %v, %v", kept.Pilots, err)
	}
}
