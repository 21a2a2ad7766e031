package sim

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/motor"
)

func named(t testing.TB, name string) Car {
	car, err := CarNamed(name)
	if err != nil {
		t.Fatal(err)
	}
	return car
}

func loaded(t testing.TB, name string) *Track {
	track, err := LoadTrack(name)
	if err != nil {
		t.Fatal(err)
	}
	return track
}

func openFloor(t testing.TB) *Track {
	m := grid.New(400, 400, 1, grid.Pose{Point: grid.Point{X: -200, Y: -200}})
	m.FillDisc(grid.Point{}, 199, grid.Free)
	centre, _ := grid.NewPath([]grid.Point{{}, {X: 100}, {Y: 100}})
	track, err := NewTrack("open", m, centre)
	if err != nil {
		t.Fatal(err)
	}
	return track
}

func pulses(w *World, steer, throttle float64) Pulses {
	return Pulses{w.Car.Steering.Pulse(steer), gpio.Micros(1500 + 500*throttle)}
}

func hold(w *World, seconds, steer, throttle float64) Motion {
	for range int(seconds / dt) {
		w.Step(pulses(w, steer, throttle))
	}
	return w.Motion()
}

func armed(car Car, track *Track) *World {
	w := NewWorld(car, track)
	hold(w, 1.1, 0, 0)
	return w
}

// follow steers at a point on the centre line, ahead by a distance that is negative to go the wrong way.
func follow(w *World, ahead, throttle float64) {
	target := w.Track.Centre.At(w.laps.place + ahead).Sub(w.motion.Point).Unrotate(grid.Direction(w.motion.Yaw))
	w.Step(pulses(w, clamp(-1.5*target.Angle(), 1), throttle))
}

func TestAnESCArmsOnlyAfterNeutral(t *testing.T) {
	w := NewWorld(named(t, "hobby"), openFloor(t))
	hold(w, 0.5, 0, 0)
	if m := hold(w, 3, 0, 0.5); m.Speed != 0 {
		t.Errorf("moved at %v before it was armed", m.Speed)
	}
	hold(w, 1.1, 0, 0)
	if m := hold(w, 5, 0, 0.3); math.Abs(m.Speed-3.9) > 0.05 {
		t.Errorf("holds %v m/s", m.Speed)
	}
}

func TestEachKindOfESCAnswersReverseInItsOwnWay(t *testing.T) {
	for kind, want := range map[motor.Kind][2]bool{motor.ESC: {false, true}, motor.ESCDirect: {true, true}, motor.ESCForward: {false, false}} {
		car := named(t, "hobby")
		car.Throttle.Kind = kind
		w := armed(car, openFloor(t))
		hold(w, 2, 0, 0.3)
		slowed := hold(w, 1, 0, -0.5).Speed < 0.01
		first := hold(w, 3, 0, -0.5).Speed < 0
		hold(w, 0.1, 0, 0)
		second := hold(w, 1, 0, -0.5).Speed < 0
		if [2]bool{first, second} != want || slowed == (kind == motor.ESCForward) {
			t.Errorf("%v: slowed %v, backs up at the first pulse %v, at the second %v", kind, slowed, first, second)
		}
	}
}

func TestTheHobbyCarsTyresSaturate(t *testing.T) {
	for _, traction := range []float64{1, 0.4} {
		w := armed(named(t, "hobby"), openFloor(t))
		w.Traction = traction
		hold(w, 5, 0, 0.7)
		most, grip := 0.0, w.Car.Chassis.Grip*traction
		for range 300 {
			before := w.motion.velocity().Rotate(grid.Direction(w.motion.Yaw))
			m := hold(w, dt, -1, 0.7)
			most = max(most, m.velocity().Rotate(grid.Direction(m.Yaw)).Sub(before).Norm()/dt)
		}
		if most < 0.8*grip || most > rearGrip*grip || w.motion.YawRate <= 0 || math.Abs(w.motion.Slip) > 0.3 {
			t.Errorf("%v m/s² on a grip of %v, ending as %+v", most, grip, w.motion)
		}
	}
}

func TestBothCarsAreStableInReverseCreepingAndAtRest(t *testing.T) {
	for _, name := range []string{"hobby", "f1tenth"} {
		for _, speed := range []float64{-3, -1, 0.53} {
			w := armed(named(t, name), openFloor(t))
			m := hold(w, 20, 0.5, speed/w.Car.Chassis.TopSpeed)
			turning := m.Speed * math.Tan(m.WheelAngle) / w.Car.Chassis.Wheelbase
			if !(math.Abs(m.Speed-speed) < 0.3*math.Abs(speed) && math.Abs(m.YawRate-turning) < 2.5) {
				t.Errorf("%s at %v m/s: %+v", name, speed, m)
			}
			rest := hold(w, 20, 1, 0) // the benchmark's speed loop is slow in reverse
			if later := hold(w, 5, -1, 0); later.Sub(rest.Point).Norm() > 1e-6 {
				t.Errorf("%s creeps from %+v to %+v", name, rest, later)
			}
		}
	}
}

func TestNoDrivingPutsTheBodyInAWall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"hobby", "f1tenth"} {
		w := armed(named(t, name), loaded(t, "harbour"))
		for range 300 {
			steer, throttle := 2*random.Float64()-1, 1.6*random.Float64()-0.6
			for range 50 {
				m := hold(w, dt, steer, throttle)
				if _, hit := w.Track.Map.Overlap(m.Pose, w.Car.Chassis.Length, w.Car.Chassis.Width); hit || !(math.Abs(m.Speed) < 14) {
					t.Fatalf("%s: %+v", name, m)
				}
			}
		}
		if w.collisions < 10 {
			t.Errorf("%s hit only %d walls", name, w.collisions)
		}
	}
}

func TestACrashCountsOnceAndTheCarCanBackAwayOrBePutBack(t *testing.T) {
	w := armed(named(t, "hobby"), loaded(t, "meadow"))
	w.Place(grid.Pose{Point: grid.Point{X: 5}, Yaw: math.Pi / 2})
	stuck := hold(w, 3, 0, 0.3)
	hold(w, 0.2, 0, -0.2)
	hold(w, 0.2, 0, 0)
	if away := hold(w, 0.6, 0, -0.2); w.collisions != 1 || stuck.Y < 1 || away.Y > stuck.Y-0.3 {
		t.Errorf("%d collisions, from %+v to %+v", w.collisions, stuck, away)
	}
	if w.Reset(); w.motion.Sub(grid.Point{X: 5}).Norm() > 0.1 || math.Abs(w.motion.Yaw) > 0.01 || w.motion.Speed != 0 {
		t.Errorf("put back as %+v", w.motion)
	}
}

func TestEveryTrackCanBeLappedAndOnlyForwardLapsCount(t *testing.T) {
	for _, name := range TrackNames() {
		w := armed(named(t, "hobby"), loaded(t, name))
		length := w.Track.Centre.Length()
		for range int(2.2 * length / 2.6 / dt) {
			follow(w, 1, 0.2)
		}
		if truth := w.Truth(); truth.Laps != 2 || truth.Collisions != 0 || math.Abs(truth.BestSeconds*2.6/length-1) > 0.06 {
			t.Errorf("%s, %.0f m: %+v", name, length, truth)
		}

		w.Place(grid.Pose{Yaw: math.Pi})
		for range int(1.2 * length / 2.6 / dt) {
			follow(w, -1, 0.2)
		}
		if w.Truth().Laps != 0 || w.Progress() > -length {
			t.Errorf("%s backwards: %+v after %v m", name, w.Truth(), w.Progress())
		}
		for w.Reset(); w.Progress() < 0.1; {
			follow(w, 1, 0.2)
		}
		if w.Truth().Laps != 1 {
			t.Errorf("%s, a whole lap after turning round: %+v", name, w.Truth())
		}
	}
}

func BenchmarkStepWithAScan(b *testing.B) {
	w := NewWorld(named(b, "f1tenth"), loaded(b, shareddata.Path(b, "tracks/aut/aut.yaml")))
	lidar, random := newScanner(), rand.New(rand.NewPCG(1, 1))
	for b.Loop() {
		follow(w, 1, 0.3)
		lidar.scan(w, 0, random)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "steps/s")
}
