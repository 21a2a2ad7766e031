package script_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/script"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const lidar = `exports.needs = ["lidar"];` + "\n"

func load(t testing.TB, text string, o script.Options) (autonomy.Definition, error) {
	path := filepath.Join(t.TempDir(), "My Pilot.js")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	o.Log = slog.New(slog.DiscardHandler)
	return script.Load(path, o)
}

func start(t testing.TB, text string, o script.Options, s autonomy.Setup) autonomy.Pilot {
	d, err := load(t, text, o)
	if err != nil {
		t.Fatal(err)
	}
	s.Rand = rand.New(rand.NewPCG(1, 2))
	pilot, err := d.New(s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pilot.(interface{ Close() error }).Close() })
	return pilot
}

func TestName(t *testing.T) {
	for path, want := range map[string]string{
		"a/b/pilot.py": "pilot", "My Pilot.v2.JS": "my-pilot-v2", "2fast.py": "pilot-2fast", "manual.py": "pilot-manual", "車.py": "pilot", "_x.py": "pilot-_x",
	} {
		if got := script.Name(path); got != want {
			t.Errorf("%s is called %q, not %q", path, got, want)
		}
	}
}

func TestAWrongScriptIsRefusedWithTheCure(t *testing.T) {
	const drive = "exports.drive = () => {};"
	for text, want := range map[string]string{
		lidar:                                    "it is no pilot",
		drive:                                    "must need a sensor",
		drive + `exports.needs = ["radar"]`:      `cannot need "radar"`,
		drive + `exports.needs = "lidar"`:        `must be like ["lidar"]`,
		drive + lidar + `exports.params = {a:1}`: "exports.params must be like",
		drive + lidar + `exports.params = {a: {default: 3, max: 1}}`: "default a",
		lidar + "nothing()": "Pilot.js:2: ReferenceError",
	} {
		if _, err := load(t, text, script.Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: want %q, got %v", text, want, err)
		}
	}
}

func TestAScriptGetsItsSetupAndInputAndRepeats(t *testing.T) {
	const text = `exports.needs = ["Lidar", "map"];
		let s;
		exports.setup = (given) => { s = given; };
		exports.drive = (now) => now.hint ? { not_ready: true } : now.speed < 0 ? { lost: "backwards" } : {
			speed: s.map.cells[2 * s.map.width + 1] * now.params.k + now.scan.ranges[1],
			steer: s.chassis.wheelbase, acceleration: Math.random(), path: now.points,
		};`
	setup := autonomy.Setup{Chassis: topic.Chassis{Wheelbase: 0.3}, Course: autonomy.Course{Map: grid.New(4, 3, 0.1, grid.Pose{})}}
	setup.Map.Set(1, 2, grid.Occupied)
	in := autonomy.Input{Params: autonomy.Values{"k": 10}, Scan: topic.Scan{Ranges: []float32{0, 1.5}}, Points: []autonomy.Point{{X: 1, Y: 2}}}
	pilot := start(t, text, script.Options{}, setup)
	got, err := pilot.Drive(in)
	again, _ := start(t, text, script.Options{}, setup).Drive(in)
	if err != nil || got.Speed != 21.5 || got.Steer != 0.3 || got.Path[0] != in.Points[0] || got.Acceleration == 0 || got.Acceleration != again.Acceleration {
		t.Errorf("got %+v and then %+v, %v", got, again, err)
	}
	in.Speed = -1
	if _, err := pilot.Drive(in); fmt.Sprint(err) != "backwards" {
		t.Errorf("lost: %v", err)
	}
	if _, err := pilot.Drive(autonomy.Input{Hint: &grid.Pose{}}); !errors.Is(err, autonomy.ErrNotReady) {
		t.Errorf("not ready: %v", err)
	}
}

func TestAFaultSaysWhere(t *testing.T) {
	for body, want := range map[string]string{
		`throw new Error("oops")`:         "Pilot.js:2: Error: oops\nat ",
		`for (;;) {}`:                     "Pilot.js:2: it took more than 500ms in drive\nat ",
		`return 3`:                        "must return { speed, steer }, and returned 3",
		`return { speed: 1 }`:             "must return { speed, steer }",
		`return { speed: NaN, steer: 0 }`: "speed is NaN",
	} {
		var fault error
		o := script.Options{Lockstep: true, OnFault: func(f *script.Fault) { fault = f }}
		if strings.HasPrefix(body, "for") {
			o.Patience = 500 * time.Millisecond
		}
		pilot := start(t, lidar+"exports.drive = () => { "+body+" }", o, autonomy.Setup{})
		_, err := pilot.Drive(autonomy.Input{})
		if !strings.Contains(fmt.Sprint(fault), want) || err == nil || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: want %q, got %v and %v", body, want, fault, err)
		}
	}
}

func TestARestartedScriptStaysLostUntilTheCarHasDisarmed(t *testing.T) {
	for name, failure := range map[string]string{"crash": `throw new Error("oops")`, "hang": `for (;;) {}`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := lidar + `exports.drive = (now) => { if (now.seconds) { ` + failure + ` } return { speed: 1, steer: 0 } }`
			pilot := start(t, text, script.Options{}, autonomy.Setup{})
			drives := func(in autonomy.Input) bool { _, err := pilot.Drive(in); return err == nil }
			if drives(autonomy.Input{Tick: 1000, Engaged: true, Seconds: 1}) {
				t.Fatal("it did not fail")
			}
			bridgetest.Eventually(t, "it drives when it is asked afresh", func() bool {
				if drives(autonomy.Input{Tick: 3500, Engaged: true}) {
					t.Fatal("it carried on by itself")
				}
				return drives(autonomy.Input{Tick: 4000})
			})
		})
	}
}

func TestACrashDisarmsTheCarWithItsPlace(t *testing.T) {
	d, err := load(t, lidar+`exports.drive = (now) => ({ speed: now.speed > 0.5 ? now.no.such : 1, steer: 0 })`, script.Options{Lockstep: true})
	if err != nil {
		t.Fatal(err)
	}
	seat := racetest.Sit(t, sim.NewWorld(racetest.Car(t, "hobby"), racetest.Hall()), racetest.With(d))
	seat.Engage(topic.Mode{Mode: "my-pilot"})
	seat.Until(10*time.Second, "it disarms", func() bool { return seat.State.Status == topic.Disarmed })
	if !strings.Contains(seat.State.Reason, "Pilot.js:2: TypeError") {
		t.Errorf("the reason is %q", seat.State.Reason)
	}
}

func TestTheExampleLapsCleanly(t *testing.T) {
	d, noPilot := script.Load("../../examples/pilots/middle.js", script.Options{Lockstep: true})
	track, noTrack := sim.LoadTrack("meadow")
	if err := errors.Join(noPilot, noTrack); err != nil {
		t.Fatal(err)
	}
	result, err := race.Race(t.Context(), race.Options{Pilot: d, Track: track, Car: racetest.Car(t, "hobby"), Runs: 1, Seed: 1, Values: autonomy.Values{"speed": 3}})
	if err != nil || !result.Runs[0].Finished {
		t.Errorf("%+v, %v", result.Runs, err)
	}
}
