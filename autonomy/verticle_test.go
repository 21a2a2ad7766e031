package autonomy_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

var (
	hall   = racetest.Hall()
	engage = topic.Mode{Mode: "spy"}
)

// spy is a pilot that drives at its parameter's speed, and remembers what it was given.
type spy struct {
	steer  float64
	fault  func() error
	setups []autonomy.Setup
	inputs []autonomy.Input
}

func (p *spy) Drive(in autonomy.Input) (autonomy.Command, error) {
	if p.inputs = append(p.inputs, in); p.fault != nil {
		return autonomy.Command{}, p.fault()
	}
	return autonomy.Command{Speed: in.Params["speed"], Steer: p.steer}, nil
}

func (p *spy) needing(needs autonomy.Needs) autonomy.Definition {
	return autonomy.Definition{
		Name: "spy", Needs: needs, Params: []autonomy.Param{{Name: "speed", Min: -5, Max: 5, Default: 2}},
		New: func(s autonomy.Setup) (autonomy.Pilot, error) {
			p.setups = append(p.setups, s)
			return p, nil
		},
	}
}

func (p *spy) last() autonomy.Input { return p.inputs[len(p.inputs)-1] }

// A car.toml may have a table only for a pilot that is registered.
func init() { autonomy.Register(new(spy).needing(autonomy.Lidar)) }

func sit(t *testing.T, hardware sim.Car, pilot autonomy.Definition, changes ...func(*car.Options)) *racetest.Seat {
	t.Helper()
	world := sim.NewWorld(hardware, hall)
	world.Place(autonomy.Pose{Point: autonomy.Point{X: -18}})
	return racetest.Sit(t, world, append(changes, racetest.With(pilot))...)
}

func tune(s *racetest.Seat, tuning topic.Tuning) error {
	_, err := racetest.Ask[topic.Pilot](s, topic.PilotTune("spy"), tuning)
	return err
}

func expectText(t *testing.T, got any, want string) {
	t.Helper()
	if err, ok := got.(error); ok {
		got = err.Error()
	}
	if text, _ := got.(string); !strings.Contains(text, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}

func refusal(s *racetest.Seat) error {
	_, err := racetest.Ask[topic.Seat](s, topic.CarMode, engage)
	return err
}

func untilDisarmed(s *racetest.Seat, within time.Duration) {
	s.Until(within, "the car to disarm", func() bool { return s.State.Status == topic.Disarmed })
}

func TestTheCarTakesUpEachSpeedThatIsTuned(t *testing.T) {
	noEncoder := racetest.Car(t, "hobby")
	noEncoder.Sensors.Encoder = nil
	for name, c := range map[string]struct {
		hardware    sim.Car
		believedTop float64
	}{
		"hobby": {racetest.Car(t, "hobby"), 13}, "f1tenth": {racetest.Car(t, "f1tenth"), 8},
		"no encoder": {noEncoder, 13}, "a curve that is a fifth out": {racetest.Car(t, "hobby"), 15.6},
	} {
		t.Run(name, func(t *testing.T) {
			s := sit(t, c.hardware, new(spy).needing(autonomy.Lidar), func(o *car.Options) { o.Config.Chassis.TopSpeed = c.believedTop })
			s.Engage(engage)
			for _, speed := range []float64{3, 1.8, 0.7, 3, 0, -1} {
				if err := tune(s, topic.Tuning{Values: autonomy.Values{"speed": speed}}); err != nil {
					t.Fatal(err)
				}
				s.Wait(2500 * time.Millisecond)
				if got := s.World.Motion().Speed; math.Abs(got-speed) > 0.2 {
					t.Errorf("%.2f m/s for %v", got, speed)
				}
			}
		})
	}
}

func TestAnESCBrakesRatherThanCoastsToALowerSpeed(t *testing.T) {
	s := sit(t, racetest.Car(t, "hobby"), new(spy).needing(autonomy.Lidar))
	s.Engage(engage)
	for range 3 { // each needs a forward run of its own
		_ = tune(s, topic.Tuning{Values: autonomy.Values{"speed": 3.6}})
		s.Wait(2 * time.Second)
		_ = tune(s, topic.Tuning{Values: autonomy.Values{"speed": 1}})
		s.Until(500*time.Millisecond, "the brake", func() bool { return s.World.Motion().Speed < 2 }) // coasting takes 0.8 s
	}
}

func TestTheDriverSetsTheSpeedAndAPositiveAngleTurnsLeft(t *testing.T) {
	p := &spy{steer: 0.02}
	s := sit(t, racetest.Car(t, "hobby"), p.needing(autonomy.Lidar))
	s.Engage(topic.Mode{Mode: "spy", Speed: new(0.25)})
	s.Wait(4 * time.Second)
	if m, most := s.World.Motion(), 0.25*0.3*13; math.Abs(m.Speed-most) > 0.05 || math.Abs(p.last().MaxSpeed-most) > 1e-9 || math.Abs(m.WheelAngle-0.02) > 0.002 {
		t.Errorf("%+v, allowed %v", m, p.last().MaxSpeed)
	}
}

func TestAPilotRestsUntilItIsEngaged(t *testing.T) {
	p := new(spy)
	s := sit(t, racetest.Car(t, "hobby"), p.needing(autonomy.Camera))
	timed := len(p.inputs)
	s.Stick.Throttle = 0.5
	s.Wait(time.Second)
	for _, address := range s.Consumers() {
		if address.Address == topic.SensorFrame.Address() && address.Consumers > 0 || len(p.inputs) != timed || timed > 10 {
			t.Fatalf("%d inputs, then %d; %+v", timed, len(p.inputs), address)
		}
	}
	s.Stick.Throttle = 0
	s.Wait(100 * time.Millisecond)
	s.Engage(engage)
	s.Wait(time.Second)
	if in := p.last(); !in.Engaged || len(in.Frame.JPEG) == 0 || s.State.Status != topic.Armed || s.State.Throttle == 0 {
		t.Errorf("%+v", s.State)
	}
}

func TestAPilotThatLacksASensorSaysWhich(t *testing.T) {
	expectText(t, refusal(sit(t, racetest.Car(t, "f1tenth"), new(spy).needing(autonomy.Lidar|autonomy.Camera))), "needs a camera, which this car lacks")
}

func TestASensorThatFailsDisarmsOnlyThePilotThatNeedsIt(t *testing.T) {
	for sensor, name := range map[topic.Sensor]string{topic.Lidar: "a lidar", topic.Camera: "a camera"} {
		s := sit(t, racetest.Car(t, "hobby"), new(spy).needing(autonomy.Lidar|autonomy.Camera))
		s.Engage(engage)
		s.Wait(time.Second)
		_ = topic.SimSetFaults.Send(s, topic.Faults{Dropout: []topic.Sensor{sensor}})
		s.Until(300*time.Millisecond, "neutral", func() bool { return s.World.Truth().ThrottleUS == 1500 })
		untilDisarmed(s, 400*time.Millisecond)
		expectText(t, s.State.Reason, name+", which stopped sending")
		if _, err := racetest.Ask[topic.Seat](s, topic.CarArm, topic.Empty{}); err != nil {
			t.Errorf("it cannot be driven by hand: %v", err)
		}
	}
}

func TestAPilotThatIsLostOrBrokenBrakesAndSaysWhy(t *testing.T) {
	for want, fault := range map[string]func(*spy){
		"is lost: no cones": func(p *spy) { p.fault = func() error { return errors.New("no cones") } },
		"panicked: a bug":   func(p *spy) { p.fault = func() error { panic("a bug") } },
		"is not a number":   func(p *spy) { p.steer = math.NaN() },
	} {
		p := new(spy)
		s := sit(t, racetest.Car(t, "hobby"), p.needing(autonomy.Lidar))
		s.Engage(engage)
		s.Wait(2 * time.Second)
		fault(p)
		s.Until(500*time.Millisecond, "the car to stop", func() bool { return s.World.Motion().Speed < 0.2 })
		untilDisarmed(s, 2*time.Second)
		expectText(t, s.State.Reason, want)
	}
}

func TestAMapAndAHintReachThePilotAtRunTime(t *testing.T) {
	p := new(spy)
	d := p.needing(autonomy.Lidar | autonomy.TrackMap)
	d.Follows = true
	s := sit(t, racetest.Car(t, "hobby"), d)
	expectText(t, refusal(s), "needs a map")

	_ = autonomy.NewCourse.Publish(s, autonomy.Course{Map: hall.Map})
	_ = topic.PilotHint.Publish(s, topic.Pose{X: -18})
	s.Stick = topic.Command{Throttle: 0.5, Steer: -0.1}
	s.Wait(2 * time.Second)
	s.Stick = topic.Command{}
	s.Wait(5 * time.Second)
	if len(p.setups) != 1 || p.setups[0].Map != hall.Map || p.inputs[0].Hint == nil || p.inputs[1].Hint != nil {
		t.Fatalf("%d setups, and first %+v", len(p.setups), p.inputs[0].Hint)
	}
	reckoned := *p.inputs[0].Hint
	for _, in := range p.inputs {
		reckoned = autonomy.Pose{Point: reckoned.ToWorld(in.Moved.Point), Yaw: reckoned.Yaw + in.Moved.Yaw}
	}
	if truth := s.World.Motion(); truth.X < -15 || reckoned.Sub(truth.Point).Norm() > 0.25 {
		t.Errorf("it followed the car to %+v, and not %+v", reckoned, truth.Pose)
	}

	s.Engage(engage)
	s.Wait(100 * time.Millisecond)
	_ = autonomy.NewCourse.Publish(s, autonomy.Course{Map: hall.Map.Clone()})
	untilDisarmed(s, 100*time.Millisecond)
	expectText(t, s.State.Reason, "new map")
}

func TestTuningIsCheckedAndCanBeSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "car.toml")
	const file = "name = 'a'\n[steering]\noutput = 'pwm:12'\nleft_us = 1900\ncenter_us = 1500\nright_us = 1100\n" +
		"[throttle]\noutput = 'pwm:13'\nkind = 'esc'\nforward_us = 2000\nneutral_us = 1500\nreverse_us = 1000\n"
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	s := sit(t, racetest.Car(t, "hobby"), new(spy).needing(autonomy.Lidar), func(o *car.Options) {
		o.Path, o.Config.Pilots = path, car.PilotsConfig{"spy": {"speed": 1}}
	})
	expectText(t, tune(s, topic.Tuning{Values: autonomy.Values{"speed": 6}}), "from -5 to 5")
	expectText(t, tune(s, topic.Tuning{Values: autonomy.Values{"speed": 3, "sped": 3}}), `no parameter "sped"; it has speed`)
	if s.Wait(time.Second); s.Pilots["spy"].Values["speed"] != 1 {
		t.Errorf("%+v", s.Pilots)
	}
	if err := tune(s, topic.Tuning{Values: autonomy.Values{"speed": 1.5}, Save: true}); err != nil {
		t.Fatal(err)
	}
	if saved, err := car.Load(path); err != nil || saved.Pilots["spy"]["speed"] != 1.5 {
		t.Errorf("%+v, %v", saved.Pilots, err)
	}
}
