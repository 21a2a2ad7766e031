//go:build system

package python

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/script"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/topic"
)

const examples = "../../examples/pilots/"

func race(t *testing.T, pilot string, args ...string) (status int, printed string) {
	cmd, output := carctl(t, append([]string{"race", "--runs", "1", "--pilot", pilot}, args...)...)
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode(), output.String()
}

func TestTheExamplesLapCleanly(t *testing.T) {
	parallel(t)
	for _, file := range []string{"middle.py", "tape.py"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			_, printed := race(t, examples+file, "--set", "speed=2.5")
			contains(t, printed, script.Name(file)+" on meadow, hobby car: 1 of 1 clean")
		})
	}
}

func TestASeedRepeatsARaceOnTheMap(t *testing.T) {
	parallel(t)
	pilot := write(t, "drunk.py", `import random
NEEDS = ["odometry", "map"]
def setup(given):
    assert all(given.map.is_free(x, y) for x, y in given.centre) and given.map.is_free(*given.start[:2])
    assert 2 in given.map.cells and not given.map.is_free(1e6, 0)
def drive(now):
    return 2 + random.random(), random.uniform(0, 0.4)
`)
	runs := func(seed string) string {
		_, printed := race(t, pilot, "--json", "--seed", seed)
		return regexp.MustCompile(`"runs":.*`).FindString(printed)
	}
	if first, again, other := runs("1"), runs("1"), runs("2"); first == "" || first != again || first == other {
		t.Errorf("seeds 1, 1 and 2 gave:\n%s\n%s\n%s", first, again, other)
	}
}

func TestACrashEndsARaceWithItsTraceback(t *testing.T) {
	parallel(t)
	for _, test := range [][3]string{
		{"a.py", "NEEDS = ['lidar']\ndef drive(now):\n    return 1 / (now.speed < 0.5), 0", "a.py:3: ZeroDivisionError: division by zero\nTraceback"},
		{"a.py", "NEEDS = ['lidar']\ndef drive(now): pass", "drive must return (speed, steer)"},
		{"a.py", "NEEDS = ['lidar']\ndef setup(given): given.nothing\ndef drive(now): pass", "a.py:2: AttributeError"},
		{"a.py", "import os\nNEEDS = ['lidar']\ndef drive(now): os._exit(0)", "exit status 0"},
		{"a.js", "exports.needs = ['lidar'];\nexports.drive = (now) => now.a.b;", "a.js:2: TypeError"},
	} {
		status, printed := race(t, write(t, test[0], test[1]))
		contains(t, fmt.Sprint("status ", status, printed), "status 1", test[2])
	}
}

func TestAHangSaysWhereItWasStuck(t *testing.T) {
	parallel(t)
	// The regular expression keeps the interpreter's lock, so no Python code could tell.
	path := write(t, "a.py", "import re\nNEEDS = ['lidar']\ndef drive(now):\n    re.match('(a*)*b', 'a' * 99)")
	var fault error
	d, err := script.Load(path, script.Options{Python: python, Lockstep: true, Patience: time.Second, OnFault: func(f *script.Fault) { fault = f }})
	if err != nil {
		t.Fatal(err)
	}
	pilot, err := d.New(autonomy.Setup{Rand: rand.New(rand.NewPCG(1, 1))})
	if err != nil {
		t.Fatal(err)
	}
	defer pilot.(io.Closer).Close()
	_, err = pilot.Drive(autonomy.Input{})
	contains(t, err, "a.py:4: it took more than 1s in drive")
	contains(t, fault, "in match\n", "line 4 in drive")
}

func TestALiveCarStopsForASpinningScriptAndRestartsIt(t *testing.T) {
	parallel(t)
	path := write(t, "spin.py", "NEEDS = ['lidar']\ndef setup(given): print('set up')\ndef drive(now):\n    while now.engaged: pass\n    return 0, 0")
	_, printed := carctl(t, "sim", "--listen", "127.0.0.1:0", "--pilot", path)
	page := bridgetest.Dial(t, "ws://"+printed.Await(t, `http://(127\.0\.0\.1:\d+)/`)+"/eventbus/websocket?token="+secret)
	page.Register("car.state")
	var state topic.State
	for armed := false; !armed || state.Status != topic.Disarmed; armed = armed || state.Status != topic.Disarmed {
		if err := json.Unmarshal(page.Next().Body, &state); err != nil || state.Throttle > 0 || state.Tick > 60_000 {
			t.Fatalf("%+v, %v", state, err)
		}
	}
	if !strings.Contains(state.Reason, "spin.py:4: it took more than 1s") && !strings.Contains(state.Reason, "has not answered in time") {
		t.Errorf("the reason is %q", state.Reason)
	}
	printed.Await(t, `(?s)set up.*spin\.py:4: it took more than 1s in drive.*set up`)
}

func TestAPilotUnderRunAnswersReadingsAndMovesNothing(t *testing.T) {
	parallel(t)
	n := newNode(t)
	wishes := n.hear("pilot.wish.middle")
	n.run(t, examples+"middle.py")
	_ = topic.SensorScan.Publish(n, topic.Scan{Tick: 5, Ranges: []float32{2}})
	wishes.Await(t, `"tick":5,"speed":2.0,"steer":0.0`)
	n.log.Await(t, "carctl race --pilot")
}
