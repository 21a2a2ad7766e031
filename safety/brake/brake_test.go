package brake_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/safety/brake"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

var hall = racetest.Hall()

// facingWall returns a car whose middle is some metres from the end of the hall.
func facingWall(hardware sim.Car, metres, yaw float64) *sim.World {
	world := sim.NewWorld(hardware, hall)
	world.Place(grid.Pose{Point: grid.Point{X: racetest.HallLength - metres}, Yaw: yaw})
	return world
}

func expectStoppedShort(t *testing.T, s *racetest.Seat, most float64) {
	t.Helper()
	truth := s.World.Truth()
	room := s.World.Track.Field.Clearance(s.World.Motion().Point) - s.World.Car.Chassis.Length/2
	if truth.Collisions != 0 || math.Abs(truth.Speed) > 0.01 || room > most {
		t.Fatalf("%.2f m short at %.2f m/s, after %d collisions (%q)", room, truth.Speed, truth.Collisions, s.State.Reason)
	}
}

func TestFullThrottleAtAWallStopsShortAndCanBackAway(t *testing.T) {
	sonar := &sensor.SonarConfig{Trigger: gpio.Address{Kind: gpio.GPIO, Pin: 5}, Echo: gpio.Address{Kind: gpio.GPIO, Pin: 6}, Mount: sensor.Mount{X: 0.22}}
	noEncoder := func(c *sim.Car) { c.Sensors.Encoder = nil }
	for name, change := range map[string]func(*sim.Car){
		"hobby":            func(*sim.Car) {},
		"f1tenth":          func(c *sim.Car) { *c = racetest.Car(t, "f1tenth") },
		"no encoder":       noEncoder,
		"only a sonar":     func(c *sim.Car) { c.Sensors = sensor.Config{Sonar: sonar} },
		"direct ESC":       func(c *sim.Car) { c.Throttle.Kind = motor.ESCDirect },
		"no brake at all":  func(c *sim.Car) { c.Throttle.Kind = motor.ESCDirect; noEncoder(c) },
		"a cautious build": func(c *sim.Car) { c.Chassis = topic.Chassis{}.WithDefaults() },
	} {
		for _, metres := range []float64{0.7, 1.5, 3, 15} {
			t.Run(fmt.Sprint(name, " from ", metres), func(t *testing.T) {
				hardware := racetest.Car(t, "hobby")
				change(&hardware)
				s := racetest.Sit(t, facingWall(hardware, metres, 0))
				s.Stick.Throttle = 1
				s.Wait(5*time.Second + time.Duration(metres)*time.Second/3)
				if expectStoppedShort(t, s, 0.4); s.State.Status != topic.Armed || s.State.Reason != brake.ReasonAhead {
					t.Errorf("%+v", s.State)
				}
				s.Stick.Throttle = -0.5
				s.Until(2500*time.Millisecond, "the car to back away", func() bool { return s.World.Motion().X < racetest.HallLength-1.2 })
			})
		}
	}
}

func TestReversingAtAWallStopsShort(t *testing.T) {
	s := racetest.Sit(t, facingWall(racetest.Car(t, "hobby"), 10, math.Pi))
	s.Stick.Throttle = -1
	s.Wait(9 * time.Second)
	if expectStoppedShort(t, s, 0.4); s.State.Reason != brake.ReasonBehind {
		t.Errorf("%+v", s.State)
	}
}

func TestACarThatHasNosedUpToAWallCanSteerAway(t *testing.T) {
	s := racetest.Sit(t, facingWall(racetest.Car(t, "hobby"), 1, 65*math.Pi/180))
	s.Stick.Throttle = 1
	s.Wait(4 * time.Second)
	expectStoppedShort(t, s, 0.3)
	s.Stick.Steer = -1
	s.Until(3*time.Second, "the car to turn from the wall", func() bool { return s.World.Motion().Yaw > 2 })
	if n := s.World.Truth().Collisions; n != 0 {
		t.Errorf("%d collisions", n)
	}
}

func TestPostsBesideThePathDoNotSlowTheCar(t *testing.T) {
	s := racetest.Sit(t, sim.NewWorld(racetest.Car(t, "hobby"), racetest.Hall(grid.Point{X: 8, Y: 0.4}, grid.Point{X: 8, Y: -0.4})))
	s.Stick.Throttle = 1
	s.Until(5*time.Second, "the car to pass", func() bool {
		if s.State.Reason != "" {
			t.Fatalf("%q at %+v", s.State.Reason, s.World.Truth())
		}
		return s.World.Motion().X > 9
	})
}

func TestAPilotThatDrivesAtAPostIsStoppedAndDisarmed(t *testing.T) {
	straight := []autonomy.Point{{X: 1}, {X: 2}, {X: 4}, {X: 6}}
	for _, name := range []string{"hobby", "f1tenth"} {
		for _, path := range [][]autonomy.Point{nil, straight, {{X: 0.7}}} {
			t.Run(fmt.Sprint(name, path), func(t *testing.T) {
				reckless := autonomy.Definition{Name: "reckless", Needs: autonomy.Lidar, New: func(autonomy.Setup) (autonomy.Pilot, error) {
					return autonomy.Func(func(autonomy.Input) (autonomy.Command, error) { return autonomy.Command{Speed: 8, Path: path}, nil }), nil
				}}
				s := racetest.Sit(t, sim.NewWorld(racetest.Car(t, name), racetest.Hall(grid.Point{X: 12})), racetest.With(reckless))
				s.Engage(topic.Mode{Mode: "reckless"})
				s.Until(12*time.Second, "the car to disarm", func() bool { return s.State.Status == topic.Disarmed })
				if expectStoppedShort(t, s, 0.4); s.State.Reason != "the reckless pilot was blocked: "+brake.ReasonAhead {
					t.Errorf("%+v", s.State)
				}
			})
		}
	}
}

// lapByHand is a crude driver: full throttle throughout, and keys that swing
// the wheels to half lock, by what it saw a tenth of a second ago.
func lapByHand(t *testing.T, hardware sim.Car, track *sim.Track) topic.Truth {
	s := racetest.Sit(t, sim.NewWorld(hardware, track))
	s.Stick.Throttle = 1
	s.Until(time.Minute, "a lap", func() bool {
		at := s.World.Motion()
		off := grid.WrapAngle(track.Centre.At(s.World.Progress()+2).Sub(at.Point).Angle() - at.Yaw)
		s.Wait(90 * time.Millisecond)
		if s.Stick.Steer = 0; math.Abs(off) > 0.15 {
			s.Stick.Steer = -math.Copysign(0.5, off)
		}
		return s.World.Truth().Laps > 0
	})
	return s.World.Truth()
}

func TestALapByHandIsHardlyHindered(t *testing.T) {
	hobby, blind := racetest.Car(t, "hobby"), racetest.Car(t, "hobby")
	blind.Sensors = sensor.Config{}
	for _, name := range sim.TrackNames() {
		track, err := sim.LoadTrack(name)
		if err != nil {
			t.Fatal(err)
		}
		with, without := lapByHand(t, hobby, track), lapByHand(t, blind, track)
		t.Logf("%s: %.1f s, and %.1f s and %d collisions without automatic braking", name, with.LastSeconds, without.LastSeconds, without.Collisions)
		if with.Collisions > 0 || with.LastSeconds > 1.1*without.LastSeconds {
			t.Errorf("%s: %+v", name, with)
		}
	}
}

func TestTheDriverCanStillThrottleAgainstTheMotionWhereABrakeOnlyCoasts(t *testing.T) {
	direct := racetest.Car(t, "hobby")
	direct.Throttle.Kind, direct.Sensors.Encoder = motor.ESCDirect, nil
	for direction, hardware := range map[float64]sim.Car{-1: racetest.Car(t, "hobby"), 1: direct} {
		s := racetest.Sit(t, facingWall(hardware, 10, math.Acos(direction)))
		s.Stick.Throttle = direction
		s.Until(9*time.Second, "automatic braking to cut the throttle", func() bool {
			return direction*s.World.Motion().Speed > 1 && s.State.Throttle == 0
		})
		s.Stick.Throttle = -direction
		if s.Wait(2 * topic.Period); s.State.Throttle*direction >= 0 {
			t.Errorf("going %v: %+v", direction, s.State)
		}
	}
}
