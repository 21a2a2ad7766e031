package car_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/topic"
)

const (
	scriptedCar = `name = "buggy"
steering = {output = "pwm:12", left_us = 1900, center_us = 1500, right_us = 1100}
throttle = {output = "pwm:13", kind = "esc", forward_us = 2000, neutral_us = 1500, reverse_us = 1000}
sensors.lidar = {model = "ld19", port = "/dev/ttyUSB0"}
[scripts]
`
	straightOn = `exports.needs = ["lidar"];
exports.params = {speed: {default: 1, min: 0, max: 2}};
exports.drive = (now) => ({speed: now.params.speed, steer: 0});
`
)

// scripted is an outing whose car.toml lists scripts.
type scripted struct {
	*outing
	folder  string
	scripts map[string]topic.Script
}

// save renames each file into place, so that a watcher never finds it empty.
func save(t *testing.T, folder string, files map[string]string) string {
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path+".tmp", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Rename(path+".tmp", path); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(folder, "car.toml")
}

func newScripted(t *testing.T, files map[string]string) *scripted {
	s := &scripted{folder: t.TempDir(), scripts: map[string]topic.Script{}}
	s.outing = newOuting(t, save(t, s.folder, files), topic.Faults{})
	topic.ScriptStatus.Subscribe(s.driver, func(m bus.Message[topic.Script]) { s.scripts[m.Body.File] = m.Body })
	s.Advance(time.Second)
	return s
}

// until runs the car while a save makes its way on the real clock.
func (s *scripted) until(what string, holds func() bool) {
	s.t.Helper()
	bridgetest.Eventually(s.t, what, func() bool {
		s.Advance(topic.Period)
		return holds()
	})
}

func TestBrokenScriptsAreShownAndTheCarStillDrives(t *testing.T) {
	s := newScripted(t, map[string]string{
		"car.toml": scriptedCar + `verticles = ['parts\good.js', "typo.js", "absent.js", "notes.txt", "any.py"]
pilots = ["gap.js", "empty.js"]
conf = "scripts.json"
python = "no/such/python"`,
		"scripts.json":  `{"hornPin": 5}`,
		"parts/good.js": `if (require("carctl").config.hornPin !== 5) throw new Error("no config")`,
		"typo.js":       "\n\nhonk()", "notes.txt": "", "any.py": "", "gap.js": straightOn, "empty.js": "",
	})
	for file, want := range map[string]string{
		"typo.js": "typo.js:3", "absent.js": "absent.js", "notes.txt": "must end in .js or .py", "any.py": "",
		"gap.js": "already a pilot called gap", "empty.js": "it is no pilot",
	} {
		if got := s.scripts[file]; got.Running || got.Error == "" || !strings.Contains(got.Error, want) {
			t.Errorf("%s: got %+v, want %q", file, got, want)
		}
	}
	if got := s.scripts[`parts\good.js`]; !got.Running || got.Error != "" {
		t.Errorf("the good one: %+v", got)
	}
	s.setOff(0.5)
}

func TestReloadingTheEngagedPilotDisarmsAndABrokenSaveDoesNot(t *testing.T) {
	s := newScripted(t, map[string]string{"car.toml": scriptedCar + "pilots = ['Mine.js']\n[pilots.mine]\nspeed = 0.5", "Mine.js": straightOn})
	s.setOff(0)
	_ = topic.CarMode.Send(s.driver, topic.Mode{Mode: "mine"})
	s.until("the pilot drives", func() bool { return s.state.Mode == "mine" && s.driven() })

	save(t, s.folder, map[string]string{"Mine.js": straightOn + "}"})
	s.until("the error shows", func() bool { return s.scripts["Mine.js"].Outdated })
	if got := s.scripts["Mine.js"]; s.state.Mode != "mine" || !strings.Contains(got.Error, "Mine.js:4") {
		t.Errorf("after a broken save: %+v, %+v", got, s.state)
	}

	save(t, s.folder, map[string]string{"Mine.js": straightOn})
	s.until("it has been reloaded", func() bool { return s.scripts["Mine.js"].Version > 1 })
	if s.state.Status != topic.Disarmed || s.driven() || !strings.Contains(s.state.Reason, "reloaded") {
		t.Errorf("after a reload: %+v", s.state)
	}
}

func TestListPilotReplacesItsNamesakeOnlyIfItLoads(t *testing.T) {
	config := save(t, t.TempDir(), map[string]string{
		"car.toml": scriptedCar + `pilots = ["old/mine.py", "other.js"]`, "new/mine.js": straightOn, "bad/mine.js": "oops()",
	})
	if err := car.ListPilot(config, "new/mine.js"); err != nil {
		t.Fatal(err)
	}
	if err := car.ListPilot(config, "bad/mine.js"); err == nil || !strings.Contains(err.Error(), "mine.js:1") {
		t.Errorf("got %v", err)
	}
	if c, err := car.Load(config); err != nil || !slices.Equal(c.Scripts.Pilots, []string{"other.js", "new/mine.js"}) {
		t.Errorf("got %v, %v", c.Scripts, err)
	}
}
