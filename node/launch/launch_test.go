package launch_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/internal/processtest"
	"github.com/carctl/carctl/node/launch"
	"github.com/carctl/carctl/runtime"
)

const secret = "the-secret"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

// folder saves files by renaming, as editors do.
type folder struct {
	t    *testing.T
	path string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) save(name, text string) string {
	path := filepath.Join(f.path, name)
	must(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(f.t, os.WriteFile(path+"~", []byte(text), 0o600))
	must(f.t, os.Rename(path+"~", path))
	return path
}

// answering is a script that answers at an address with its version and config.word.
func answering(address, version string) string {
	return fmt.Sprintf("const {bus, config} = require('carctl');\nbus.consumer(%q, (m) => m.reply(%q + (config.word ?? '')), {localOnly: true});\n", address, version)
}

type started struct {
	*launch.Running
	t    *testing.T
	said *processtest.Output
}

func quiet(a launch.App, said io.Writer) launch.App {
	a.Secret, a.Stdout, a.Runtime.Log = secret, said, slog.New(slog.NewTextHandler(said, nil))
	return a
}

func start(t *testing.T, a launch.App, flags launch.Flags) started {
	t.Helper()
	said := new(processtest.Output)
	running, err := quiet(a, said).Start(flags)
	must(t, err)
	t.Cleanup(func() {
		if must(t, running.Close()); t.Failed() {
			t.Log(said)
		}
	})
	return started{running, t, said}
}

func (s started) answers(address, want string) {
	s.t.Helper()
	me := s.Runtime.Bus().Endpoint(bus.EndpointOptions{Name: "test"})
	defer me.Close()
	bridgetest.Eventually(s.t, address+" answers "+want, func() bool {
		m, _ := bus.Call[string](context.Background(), me, bus.At[string](address), "you", bus.LocalOnly())
		return m.Body == want
	})
}

func (s started) says(pattern string) {
	s.t.Helper()
	s.said.Await(s.t, pattern)
}

func TestItLinksNoCarCode(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	must(t, err)
	carless := regexp.MustCompile(`/carctl/(bus|runtime|discovery|node|internal)(/|$)`)
	ofCars := regexp.MustCompile(`/carctl/internal/(grid|pi|race|replay)(/|$)|periph|gonum`)
	for pkg := range strings.FieldsSeq(string(listed)) {
		if strings.Contains(pkg, "/carctl/") && !carless.MatchString(pkg) || ofCars.MatchString(pkg) {
			t.Errorf("it links %s", pkg)
		}
	}
	if !bytes.Contains(listed, []byte("/carctl/bus/bridge")) {
		t.Errorf("go list gave %s", listed)
	}
}

func TestFlagsReachScriptsAndGoVerticles(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	script := f.save("a.js", answering("a", "1")+"console.log('instance', require('carctl').instance)")
	s := start(t, app, launch.Flags{Files: []string{script, "greeter"}, Conf: f.save("conf.toml", "word = '!'\ngreeting = 'Hi'"), Instances: 2, Worker: true})
	s.answers("a", "1!")
	s.answers("greet", "Hi, you")
	s.says("instance 1")
	if s.Node != nil {
		t.Error("a port was opened unasked")
	}
}

func TestWhatCannotStartIsNamed(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	deployment := f.save("deploy.toml", "modules = []")
	for want, flags := range map[string]launch.Flags{
		"bad.js:2":                 {Files: []string{f.save("bad.js", "\noops()")}},
		"Go verticles are greeter": {Files: []string{"greter"}},
		"absent.js":                {Files: []string{filepath.Join(f.path, "absent.js")}, Watch: true},
		"conf.json:1":              {Conf: f.save("conf.json", "{a: 1}")},
		"is a folder or a zip":     {Files: []string{f.save("notes.txt", "")}},
		"--permit needs a bridge":  {Permit: []string{"a"}},
		"--conf does not reach":    {Files: []string{deployment}, Conf: "conf.json"},
		"has its own keys":         {Files: []string{deployment}, Instances: 2},
	} {
		_, err := quiet(app, io.Discard).Start(flags)
		wantError(t, err, want)
	}
}

func TestWatchReloadsAScriptWhenItsConfigIsSaved(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	s := start(t, launch.App{}, launch.Flags{Files: []string{f.save("a.js", answering("a", "1"))}, Conf: f.save("conf.json", "{}"), Watch: true})
	s.answers("a", "1")
	f.save("conf.json", `{"word": `)
	s.says(`a.js was not reloaded.*conf.json:1`)
	s.answers("a", "1")
	f.save("conf.json", `{"word": "!"}`)
	s.answers("a", "1!")
}

func TestWatchFollowsADeploymentFileAndItsModules(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.save("m/module.toml", "name = 'm'\nversion = '1'\nverticles = ['src/main.js']")
	f.save("m/src/main.js", answering("m", "1"))
	s := start(t, app, launch.Flags{Files: []string{f.save("deploy.toml", "modules = ['m']")}, Watch: true})
	s.answers("m", "1")
	f.save("m/src/main.js", answering("m", "2")+"oops()")
	s.says(`old version still runs.*m/src/main.js:3`)
	s.answers("m", "1")
	f.save("m/src/main.js", answering("m", "3"))
	s.answers("m", "3")
	f.save("deploy.toml", "verticles = ['greeter']\nmodules = [{path = 'm', config = {word = '!'}}]")
	s.answers("m", "3!")
	s.answers("greet", "Hello, you")
}

type farewell struct{ stopped chan<- error }

func (farewell) Start(*runtime.Context) error { return nil }

func (f farewell) Stop(c *runtime.Context) error {
	f.stopped <- c.Lifetime().Err()
	return nil
}

func TestRunStopsItsVerticlesWhenOneFailsForGood(t *testing.T) {
	t.Parallel()
	stopped, fail := make(chan error, 1), make(chan func(error), 1)
	a := launch.App{Verticles: []launch.Verticle{
		{Spec: runtime.Spec{Name: "tidy"}, New: runtime.Use(farewell{stopped})},
		{Spec: runtime.Spec{Name: "frail"}, New: runtime.Use(runtime.Func(func(c *runtime.Context) error {
			fail <- c.Fail
			return nil
		}))},
	}}
	go func() { (<-fail)(errors.New("disk full")) }()
	wantError(t, quiet(a, io.Discard).Run(t.Context(), launch.Flags{}), "disk full")
	must(t, <-stopped)
}

func TestListenServesTheBridgeAndMetricsAndLogsNoSecret(t *testing.T) {
	t.Parallel()
	s := start(t, app, launch.Flags{Listen: "127.0.0.1:0", TCP: "0", Permit: []string{"gr.*"}})
	client := bridgetest.Dial(t, "ws://"+s.Node.Address()+"/eventbus/websocket?token="+secret)
	if answer := client.Request("greet", `"web"`); string(answer.Body) != `"Hello, web"` {
		t.Errorf("got %+v", answer)
	}
	response, err := http.Get("http://" + s.Node.Address() + "/metrics?token=" + secret)
	must(t, err)
	defer response.Body.Close()
	if metrics, _ := io.ReadAll(response.Body); !bytes.Contains(metrics, []byte(`address="greet"`)) {
		t.Errorf("metrics: %s", metrics)
	}
	if s.says(`The TCP bridge is at 127\.0\.0\.1:`); strings.Contains(s.said.String(), secret) {
		t.Error("the secret was printed to a log")
	}
}
