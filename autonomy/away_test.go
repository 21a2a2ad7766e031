package autonomy_test

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// counter is a pilot whose state is the number of its inputs, which it shows as its pose.
type counter struct {
	host  autonomy.Host
	count int
}

func (p *counter) Drive(in autonomy.Input) (autonomy.Command, error) {
	p.count++
	p.host.ShowPose(in.Tick, autonomy.Pose{Yaw: float64(p.count)})
	return autonomy.Command{Speed: in.Params["speed"]}, nil
}

func (p *counter) Checkpoint() []byte {
	data, _ := json.Marshal(p.count)
	return data
}

func (p *counter) Restore(data []byte) error { return json.Unmarshal(data, &p.count) }

var counting = autonomy.Definition{
	Name: "spy", Needs: autonomy.Lidar, Movable: true, Params: []autonomy.Param{{Name: "speed", Max: 9, Default: 0.5}},
	New: func(s autonomy.Setup) (autonomy.Pilot, error) { return &counter{host: s.Host}, nil },
}

func lending(d autonomy.Definition) []placement.Kind { return []placement.Kind{autonomy.Lend(d)} }

func join(t *testing.T, s *racetest.Seat, laptop *racetest.Laptop, d autonomy.Definition) {
	t.Helper()
	must(t, laptop.Join(s.Runtime(), lending(d)))
	s.Until(2*time.Second, "the pilot to move", func() bool { return laptop.Runs(d.VerticleName()) })
}

func driveOn(t *testing.T, s *racetest.Seat, d time.Duration) {
	t.Helper()
	for end := s.Now() + d; s.Now() < end; s.Wait(sim.Step) {
		if s.State.Status != topic.Armed || s.World.Truth().Collisions > 0 {
			t.Fatalf("the drive was broken off: %+v, %+v", s.State, s.World.Truth())
		}
	}
}

func TestEachInputIsAnsweredOnceAndInOrderWhereverThePilotIs(t *testing.T) {
	laptop := &racetest.Laptop{RoundTrip: 8 * time.Millisecond}
	s := sit(t, racetest.Car(t, "hobby"), counting, laptop.Link)
	var counts []float64
	var commands []topic.Command
	topic.PilotPose.Tap(s, func(m bus.Message[topic.Estimate]) { counts = append(counts, m.Body.Yaw) }, bus.Mailbox(64))
	topic.DrivePilot.Tap(s, func(m bus.Message[topic.Command]) { commands = append(commands, m.Body) })
	s.Engage(engage)
	driveOn(t, s, time.Second)

	join(t, s, laptop, counting)
	driveOn(t, s, time.Second)
	laptop.Freeze(3 * time.Second)
	s.Until(200*time.Millisecond, "the pilot to come home", func() bool { return !laptop.Runs("pilot.spy") })
	driveOn(t, s, 9*time.Second) // past the thaw, when the old orders are answered
	if !laptop.Runs("pilot.spy") {
		t.Fatalf("the pilot did not go back to a steady laptop: %+v", laptop.State)
	}
	must(t, laptop.Leave())
	driveOn(t, s, time.Second)

	for i := 1; i < len(counts); i++ {
		if counts[i] != counts[i-1]+1 {
			t.Fatalf("input %v was followed by %v", counts[i-1], counts[i])
		}
	}
	epochs := 1
	for i := 1; i < len(commands); i++ {
		before, after := commands[i-1], commands[i]
		if after.Tick <= before.Tick || after.Epoch < before.Epoch {
			t.Fatalf("%+v was followed by %+v", before, after)
		}
		if after.Epoch > before.Epoch {
			epochs++
		}
	}
	if epochs != 5 || laptop.Runs("pilot.spy") {
		t.Errorf("got %d epochs for two stays on the laptop, ending with %+v", epochs, laptop.State)
	}
}

func TestTheBuiltInPilotsLapThroughComingsAndGoings(t *testing.T) {
	for pilot, carName := range map[string]string{"raceline": "f1tenth", "gap": "hobby", "line": "hobby"} {
		t.Run(pilot, func(t *testing.T) {
			d, err := autonomy.Lookup(pilot)
			must(t, err)
			track, err := sim.LoadTrack("meadow")
			must(t, err)
			world, laptop := sim.NewWorld(racetest.Car(t, carName), track), &racetest.Laptop{RoundTrip: 10 * time.Millisecond}
			course := race.CourseOf(world, rand.New(rand.NewPCG(1, 1)))
			s := racetest.Sit(t, world, laptop.Link, racetest.With(d), func(o *car.Options) { o.Piloting.Course = course })
			s.Engage(topic.Mode{Mode: pilot})
			for round := range 4 {
				driveOn(t, s, 500*time.Millisecond)
				join(t, s, laptop, d)
				before := laptop.Orders
				if driveOn(t, s, 1500*time.Millisecond); laptop.Orders-before < 25 || !laptop.Runs(d.VerticleName()) {
					t.Fatalf("the laptop got %d inputs: %+v", laptop.Orders-before, laptop.State)
				}
				if round%2 == 0 {
					laptop.Freeze(400 * time.Millisecond)
					driveOn(t, s, 500*time.Millisecond)
				}
				if must(t, laptop.Leave()); world.Truth().Speed < 1 {
					t.Fatalf("the car all but stopped: %+v", world.Truth())
				}
			}
		})
	}
}

func TestSpeedIsCappedOnlyWhileThePilotIsAway(t *testing.T) {
	laptop := new(racetest.Laptop)
	s := sit(t, racetest.Car(t, "f1tenth"), counting, laptop.Link)
	var scans []topic.Tick
	topic.SensorScan.Tap(s, func(m bus.Message[topic.Scan]) { scans = append(scans, m.Body.Tick) })
	join(t, s, laptop, counting)
	must(t, tune(s, topic.Tuning{Values: autonomy.Values{"speed": 9}}))
	s.Engage(engage)
	driveOn(t, s, 2*time.Second)
	capped := s.World.Truth().Speed
	_, err := racetest.Ask[placement.State](s, placement.Holds, placement.Hold{Verticle: "pilot.spy", Held: true})
	must(t, err)
	driveOn(t, s, time.Second)
	halfAMetreInThreeScans := 0.5 / (scans[3] - scans[0]).Time().Seconds()
	if free := s.World.Truth().Speed; math.Abs(capped-halfAMetreInThreeScans) > 0.2 || free < capped+0.3 || laptop.Runs("pilot.spy") {
		t.Errorf("it did %.2f m/s away and %.2f m/s when held: %+v", capped, free, laptop.State)
	}
}

func TestAFlappingOrSlowLinkIsGivenNoWork(t *testing.T) {
	laptop := &racetest.Laptop{RoundTrip: 50 * time.Millisecond}
	s := sit(t, racetest.Car(t, "hobby"), counting, laptop.Link)
	must(t, laptop.Join(s.Runtime(), lending(counting)))
	s.Wait(3 * time.Second)
	if expectText(t, laptop.State.Links["laptop"].Note, "too slow"); laptop.Orders > 0 {
		t.Error("a slow link was given work")
	}
	laptop.RoundTrip = time.Millisecond
	s.Until(time.Second, "the pilot to move", func() bool { return laptop.Runs("pilot.spy") })
	for range 10 {
		laptop.Freeze(time.Second)
		s.Wait(400 * time.Millisecond)
		for range 30 {
			if s.Wait(100 * time.Millisecond); laptop.Runs("pilot.spy") {
				t.Fatalf("the pilot is on a flapping link: %+v", laptop.State)
			}
		}
	}
	expectText(t, strings.Join(laptop.Terms.Notes, ""), "must first be steady")
}

func TestAPilotThatOnlyALaptopHasDrivesSlowlyAndStopsWithIt(t *testing.T) {
	for fault, befall := range map[string]func(*racetest.Laptop){
		"leaves":  func(l *racetest.Laptop) { must(t, l.Leave()) },
		"freezes": func(l *racetest.Laptop) { l.Freeze(3 * time.Second) },
	} {
		guest, laptop := &spy{}, &racetest.Laptop{RoundTrip: 20 * time.Millisecond}
		world := sim.NewWorld(racetest.Car(t, "hobby"), hall)
		world.Place(autonomy.Pose{Point: autonomy.Point{X: -18}})
		s := racetest.Sit(t, world, laptop.Link)
		join(t, s, laptop, guest.needing(autonomy.Lidar))
		s.Until(2*time.Second, "the guest to be ready", func() bool { return refusal(s) == nil })
		must(t, tune(s, topic.Tuning{Values: autonomy.Values{"speed": 5}}))
		driveOn(t, s, 4*time.Second)
		if speed := world.Truth().Speed; math.Abs(speed-2) > 0.2 || len(guest.last().Points) == 0 {
			t.Errorf("it did %.2f m/s, and saw %d points", speed, len(guest.last().Points))
		}
		befall(laptop)
		s.Until(300*time.Millisecond, "a stop when the laptop "+fault, func() bool { return s.State.Throttle == 0 })
		untilDisarmed(s, 2500*time.Millisecond)
		if s.Wait(3 * time.Second); s.State.Status != topic.Disarmed || math.Abs(world.Truth().Speed) > 0.01 {
			t.Errorf("after the laptop %s: %+v", fault, s.State)
		}
	}
}

func TestAnotherPilotOfTheSameNameNeverStandsIn(t *testing.T) {
	laptop, other := new(racetest.Laptop), counting
	other.Summary = "Another pilot altogether."
	s := sit(t, racetest.Car(t, "hobby"), counting, laptop.Link)
	must(t, laptop.Join(s.Runtime(), lending(other)))
	s.Wait(2 * time.Second)
	if expectText(t, strings.Join(laptop.Terms.Notes, ""), "keeps its own pilot.spy"); slices.Contains(laptop.Terms.Running, "pilot.spy") {
		t.Errorf("it was given the pilot: %+v", laptop.Terms)
	}
}

func TestAPilotThatCannotBeMadeOnTheLaptopStaysHome(t *testing.T) {
	laptop, broken := new(racetest.Laptop), counting
	broken.New = func(autonomy.Setup) (autonomy.Pilot, error) { return nil, errors.New("no memory") }
	s := sit(t, racetest.Car(t, "hobby"), counting, laptop.Link)
	s.Engage(engage)
	must(t, laptop.Join(s.Runtime(), lending(broken)))
	driveOn(t, s, 3*time.Second)
	if expectText(t, laptop.State.Links["laptop"].Note, "no memory"); laptop.Runs("pilot.spy") {
		t.Errorf("it is said to be on the laptop: %+v", laptop.State)
	}
}
