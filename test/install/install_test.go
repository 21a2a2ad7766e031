//go:build system

package install

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/topic"
)

const module = "github.com/carctl/carctl"

func onlyLong(t *testing.T) {
	if os.Getenv("CARCTL_LONG_TESTS") == "" {
		t.Skip("set CARCTL_LONG_TESTS=1: it compiles carctl several times, and needs git, dpkg and qemu-user-static")
	}
}

func TestTheReleaseDrives(t *testing.T) {
	onlyLong(t)
	dist := t.TempDir()
	shell{T: t, folder: checkout}.run("go", "run", "./internal/pi/release", "-linux", "-version", "1.2.3", "-out", dist)

	t.Run("archive", func(t *testing.T) {
		s := shell{T: t, folder: t.TempDir()}
		name := "carctl-1.2.3-linux-" + runtime.GOARCH
		s.run("tar", "-xf", filepath.Join(dist, name+".tar.gz"))
		driveSimulator(t, "carctl v1.2.3 ", filepath.Join(s.folder, name, "carctl"))
	})
	// test/flash installs these with dpkg, in a container.
	for arch, emulator := range map[string]string{"arm64": "qemu-aarch64-static", "armhf": "qemu-arm-static"} {
		t.Run(arch+".deb", func(t *testing.T) {
			s := shell{T: t, folder: t.TempDir()}
			s.run("dpkg-deb", "--extract", filepath.Join(dist, "carctl_1.2.3_"+arch+".deb"), ".")
			program := filepath.Join(s.folder, "usr/bin/carctl")
			for name, path := range map[string]string{
				"bash": "bash-completion/completions/carctl", "zsh": "zsh/vendor-completions/_carctl", "fish": "fish/vendor_completions.d/carctl.fish",
			} {
				if s.run("cat", "usr/share/"+path) != s.run(emulator, program, "completion", name) {
					t.Errorf("%s is not the program's completion for %s", path, name)
				}
			}
			driveSimulator(t, "carctl v1.2.3 ", emulator, program)
		})
	}
}

// TestTheModuleIsFetchedFromGit uses the last commit, with an empty module cache. The machine's own cache stands in for a proxy.
func TestTheModuleIsFetchedFromGit(t *testing.T) {
	onlyLong(t)
	here, remote, gopath := shell{T: t, folder: checkout}, t.TempDir(), t.TempDir()
	here.run("go", "mod", "download")
	here.run("git", "init", "--bare", remote)
	here.run("git", "-C", remote, "config", "receive.shallowUpdate", "true")
	here.run("git", "push", remote, "HEAD:refs/tags/v0.1.0")
	env := []string{
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + remote + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GOPRIVATE=" + filepath.Dir(module), "GONOPROXY=", "GOSUMDB=off",
		"GOPROXY=file://" + strings.TrimSpace(here.run("go", "env", "GOMODCACHE")) + "/cache/download",
		"GOMODCACHE=" + gopath + "/mod", "GOBIN=" + gopath + "/bin",
		"CGO_ENABLED=0", "GOFLAGS=-modcacherw -trimpath", // as the release is built, so that little is compiled again
	}

	t.Run("go install", func(t *testing.T) {
		shell{t, t.TempDir(), env}.run("go", "install", module+"/cmd/carctl@v0.1.0")
		driveSimulator(t, "carctl v0.1.0 ", gopath+"/bin/carctl")
	})
	t.Run("import", func(t *testing.T) {
		s := shell{t, t.TempDir(), env}
		must(t, os.CopyFS(s.folder, os.DirFS("testdata/outside")))
		s.run("go", "mod", "init", "example.com/outside")
		s.run("go", "get", module+"/bus@v0.1.0", module+"/runtime@v0.1.0")
		if said := s.run("go", "run", "."); said != "Hello, Ada\n" {
			t.Errorf("it said %q", said)
		}
		for name := range strings.FieldsSeq(s.run("go", "list", "-deps", ".")) {
			if name == module+"/topic" || name == module+"/node" || strings.Contains(name, "nats") {
				t.Errorf("the bus and the runtime bring in %s", name)
			}
		}
	})
}

// driveSimulator follows the link that `carctl sim` prints, drives half a metre, and stops. The program has no Go and no checkout.
func driveSimulator(t *testing.T, version string, program ...string) {
	s := shell{T: t, folder: t.TempDir()}
	if said := s.run(append(program, "version")...); !strings.HasPrefix(said, version) {
		t.Errorf("it is %q, want %q", said, version)
	}
	sim := s.command(append(program, "sim", "--listen", "127.0.0.1:0")...)
	sim.Env, sim.Stderr = []string{"HOME=" + s.folder}, t.Output()
	stdout, err := sim.StdoutPipe()
	must(t, err)
	must(t, sim.Start())
	defer func() {
		if _ = sim.Process.Signal(syscall.SIGINT); sim.Wait() != nil {
			t.Errorf("after Ctrl-C: %v", sim.ProcessState)
		}
	}()
	lines := bufio.NewScanner(stdout)
	for !strings.Contains(lines.Text(), "http://") {
		if !lines.Scan() {
			t.Fatal("it printed no link")
		}
	}
	link, err := url.Parse(strings.TrimSpace(lines.Text()))
	must(t, err)
	for path, word := range map[string]string{"/": "main.js", "/main.js": "import"} {
		answer, err := http.Get("http://" + link.Host + path)
		must(t, err)
		text, _ := io.ReadAll(answer.Body)
		if must(t, answer.Body.Close()); !strings.Contains(string(text), word) {
			t.Errorf("%s is %.200q", path, text)
		}
	}
	drive(t, bridgetest.Dial(t, "ws://"+link.Host+"/eventbus/websocket?"+link.Fragment))
}

// drive arms again, and passes through zero throttle, whenever a slow emulator has let a command expire.
func drive(t *testing.T, car *bridgetest.Client) {
	car.Register(topic.CarState.Address())
	car.Register(topic.SimTruth.Address())
	var state topic.State
	var start *topic.Truth
	var moved float64
	for began := time.Now(); moved < 0.5 || state.Status != topic.Disarmed; {
		if time.Since(began) > time.Minute {
			t.Fatalf("the car has moved %.2f m, and its state is %+v", moved, state)
		}
		switch e := car.Next(); e.Address {
		case topic.SimTruth.Address():
			var now topic.Truth
			must(t, json.Unmarshal(e.Body, &now))
			start = cmp.Or(start, &now)
			moved = math.Hypot(now.X-start.X, now.Y-start.Y)
		case topic.CarState.Address():
			must(t, json.Unmarshal(e.Body, &state))
			throttle := 0
			if state.Status == topic.Armed {
				throttle = 1
			}
			car.Do("send", topic.DriveManual.Address(), fmt.Sprintf(`{"tick": %v, "throttle": %d, "steer": 0}`, state.Tick, throttle))
			if moved >= 0.5 {
				car.Do("send", topic.CarStop.Address(), "{}")
			} else if state.Status == topic.Disarmed && state.Blocked == "" {
				car.Ask(topic.CarArm.Address(), "{}")
			}
		}
	}
}
