//go:build system

package python

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/node/child"
	"github.com/carctl/carctl/topic"
)

func TestTheOfficialClientWorksOverTCP(t *testing.T) {
	parallel(t)
	_, printed := carctl(t, "run", "--tcp", "0", "--permit", `demo\..*`)
	port := printed.Await(t, `TCP bridge is at 127\.0\.0\.1:(\d+)`)
	if output, err := exec.CommandContext(t.Context(), python, "testdata/official.py", port).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestHello(t *testing.T) {
	parallel(t)
	cmd, printed := carctl(t, "run", "../../examples/hello/python/hello.py", "--conf", write(t, "conf.json", `{"listen": "127.0.0.1:0"}`))
	response, err := http.Get(printed.Await(t, `listening on (http://[\d.:]+/)`) + "Ada")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); string(text) != "Hello, Ada!\n" {
		t.Errorf("it said %q", text)
	}
	_ = cmd.Process.Signal(os.Interrupt)
	if err := cmd.Wait(); err != nil || strings.Contains(printed.String(), "cleanly") {
		t.Errorf("it did not stop cleanly: %v", err)
	}
}

func TestAScriptUsesTheBus(t *testing.T) {
	parallel(t)
	n := newNode(t)
	news := n.hear("news")
	n.hear("mute")
	bus.At[int]("triple").Subscribe(n, func(m bus.Message[int]) { m.Reply(3 * m.Body) })
	d := n.run(t, "testdata/service.py")
	for _, test := range []struct {
		address string
		body    any
		want    string
	}{
		{"who", nil, `{"name":"py","instance":0,"config":{"greeting":"h\u00e9llo"}}`},
		{"array", []int{1, 2}, `{"sum":3,"bytes":"aGk=","false":false}`},
		{"divide", 0, "ZeroDivisionError"},
		{"divide", 4, "0.25"},
		{"nan", nil, "ValueError"},
		{"refuse", nil, "not today"},
		{"later", nil, `"at last"`},
		{"relay", "triple", "6"},
		{"relay", "nobody", "NO_HANDLERS"},
		{"relay", "mute", "TIMEOUT"},
		{"once", nil, "true"},
		{"twice", nil, "first"},
		{"twice", nil, bus.ErrNoHandlers.Error()},
	} {
		contains(t, n.ask(test.address, test.body), test.want)
	}
	news.Await(t, "three ticks")
	if err := d.Undeploy(); err != nil {
		t.Error(err)
	}
	news.Await(t, "stopped")
	contains(t, &n.log, `msg="printed é" verticle=py`, "written by a C library")
	contains(t, &n.errors, "service.py:15: ZeroDivisionError", "1 / message.body", "\nValueError: Out of range")
}

func TestACrashGivesItsTracebackAndARestart(t *testing.T) {
	parallel(t)
	n := newNode(t)
	n.run(t, write(t, "a.py", "\ufeffimport carctl\r\ncarctl.subscribe('a', lambda m: m.body['key'])\r\n"))
	_ = bus.At[any]("a").Send(n, map[string]int{})
	n.errors.Await(t, `a\.py:2: KeyError: 'key'\nTraceback`)
	eventually(t, "it answers again", func() bool { return n.ask("a", map[string]int{"key": 5}) == "5" })
	if strings.Contains(n.errors.String(), "<carctl>") {
		t.Error("the traceback shows the client's own calls")
	}
}

func TestAFailedStartSaysWhere(t *testing.T) {
	parallel(t)
	for text, want := range map[string]string{
		"x = 1\nif x\n":                   "a.py:2: SyntaxError",
		"\nimport no_such_module":         "a.py:2: ModuleNotFoundError",
		"import sys; sys.exit('no key')":  "SystemExit: no key",
		"import os; os.abort()":           `a.py", line 1`,
		"import carctl\ncarctl.on(7)(id)": "a.py:2: TypeError",
	} {
		_, err := newNode(t).deploy(child.Python(write(t, "a.py", text), python))
		contains(t, err, want)
	}
}

func TestAStartThatHangsSaysWhere(t *testing.T) {
	parallel(t)
	const want = `a.py", line 2`
	o := child.Python(write(t, "a.py", "import time\ntime.sleep(60)"), python)
	var err error
	// On a busy machine, a short time may be over before Python has reached the script.
	for o.StartTimeout = time.Second; o.StartTimeout < 30*time.Second && !strings.Contains(fmt.Sprint(err), want); o.StartTimeout *= 4 {
		_, err = newNode(t).deploy(o)
	}
	contains(t, err, want)
}

func TestAScriptWithALoopOfItsOwnIsStoppedCleanly(t *testing.T) {
	parallel(t)
	n := newNode(t)
	o := child.Python(write(t, "a.py", "import carctl, time\ncarctl.on_stop(lambda: print('tidy'))\ncarctl.ready()\nwhile True: time.sleep(60)"), python)
	o.StopGrace = 20 * time.Second
	d, err := n.deploy(o)
	if err != nil {
		t.Fatal(err)
	}
	if err := d.Undeploy(); err != nil || n.errors.String() != "" {
		t.Errorf("it stopped with %v", err)
	}
	contains(t, &n.log, "tidy")
}

func TestAScriptThatWillNotStopIsKilled(t *testing.T) {
	parallel(t)
	n := newNode(t)
	o := child.Python(write(t, "a.py", "import carctl, time\ncarctl.on_stop(lambda: time.sleep(60))"), python)
	o.StopGrace = 100 * time.Millisecond
	d, err := n.deploy(o)
	if err == nil {
		err = d.Undeploy()
	}
	contains(t, fmt.Sprint(err, &n.errors), "<nil>", "still running 100ms after being told to stop")
}

func TestASlowScriptSkipsToTheNewestReading(t *testing.T) {
	parallel(t)
	n := newNode(t)
	seen := n.hear("seen")
	held := make(chan bus.Message[any], 1)
	bus.At[any]("hold").Subscribe(n, func(m bus.Message[any]) { held <- m })
	n.run(t, write(t, "a.py", `import carctl
for message in carctl.messages("sensor.odometry"):
    carctl.publish("seen", message.body["tick"])
    if message.body["tick"] == 0:
        carctl.request("hold")
`))
	_ = topic.SensorOdometry.Publish(n, topic.Odometry{})
	release := <-held
	for tick := range 50 {
		_ = topic.SensorOdometry.Publish(n, topic.Odometry{Tick: topic.Tick(tick + 1)})
		time.Sleep(time.Millisecond) // so that most get past the bridge's own queue
	}
	release.Reply(nil)
	if seen.Await(t, "50\n"); seen.String() != "0\n50\n" {
		t.Errorf("it saw %q", seen)
	}
}

func TestTheClientCanBeWrittenOutAndImportedAlone(t *testing.T) {
	parallel(t)
	folder := t.TempDir()
	if err := child.WriteClient(folder); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(python, "-c", "import carctl; print(carctl.Input(xy=[1, 2]).points); carctl.publish('a')")
	cmd.Dir = folder
	output, _ := cmd.CombinedOutput()
	_, err := os.Stat(filepath.Join(folder, "carctl", "py.typed"))
	contains(t, fmt.Sprintf("%s%v", output, err), "[(1, 2)]", "only under `carctl run SCRIPT`", "<nil>")
}
