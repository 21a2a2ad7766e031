//go:build system && linux

package system

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

func TestOnlyNeutralLeavesTheCarUntilItIsArmed(t *testing.T) {
	board := newPi(t, strings.Replace(config, "arming_seconds = 0.1\n", "", 1))
	car := board.drive()
	eventually(t, "there is a pulse", func() bool { return board.Pulse(throttlePin) > 0 })
	driver := car.join()
	driver.hold(1, 1)
	driver.watch(200, board.staysAt(neutral))
	driver.hold(0, 0)
	driver.watch(60, board.staysAt(neutral))
	if answer := driver.request("car.arm", "{}"); !strings.Contains(answer.Message, "ESC") || board.Pulse(steeringPin) != neutral {
		t.Errorf("while the ESC arms: %+v", answer)
	}
	driver.arm()
	if armedAt := driver.sees().Tick; armedAt > 3000 {
		t.Errorf("arming was refused until %v ms", armedAt)
	}
	driver.hold(1, -1)
	board.await(throttlePin, 1650)
	board.await(steeringPin, 1900)
	if printed := car.stdout.String() + car.stderr.String(); strings.Contains(printed, secret) {
		t.Errorf("the secret is in the log: %s", printed)
	}
}

func TestBadCommandsAreRefusedWithAReasonAndReachNoPulse(t *testing.T) {
	board, _, driver := underWay(t)
	for fields, reason := range map[string]string{
		`"throttle":1.01`:  "throttle is 1.01",
		`"steer":-2`:       "steer is -2",
		`"brake":-1`:       "brake is -1",
		`"throttle":"1"`:   "throttle must be a finite number",
		`"throttle":1e999`: "throttle must be a finite number",
		`"throttle":NaN`:   "invalid character",
		`"throttle":1,"pad":"` + strings.Repeat("x", 100_000) + `"`: "65536 bytes",
	} {
		driver.Write(fmt.Sprintf(`{"type":"send","address":"drive.manual","body":{"tick":%v,%s}}`, driver.sees().Tick, fields))
		eventually(t, "it is refused with "+reason, func() bool {
			board.staysAt(halfForward)()
			return len(driver.answers) > 0 && strings.Contains((<-driver.answers).Message, reason)
		})
	}
}

func TestReverseOnEachKindOfESC(t *testing.T) {
	const reverse gpio.Micros = 1350
	for kind, want := range map[string][]gpio.Micros{
		"esc":         {halfForward, reverse, neutral, reverse},
		"esc-direct":  {halfForward, reverse},
		"esc-forward": {halfForward, neutral},
	} {
		t.Run(kind, func(t *testing.T) {
			board := newPi(t, strings.Replace(config, `"esc"`, `"`+kind+`"`, 1))
			driver := board.drive().join()
			driver.arm()
			driver.hold(0.5, 0)
			board.await(throttlePin, halfForward)
			seen := []gpio.Micros{halfForward}
			driver.hold(-1, 0)
			driver.watch(700, func() {
				if pulse := board.Pulse(throttlePin); pulse != seen[len(seen)-1] {
					seen = append(seen, pulse)
				}
			})
			if fmt.Sprint(seen) != fmt.Sprint(want) {
				t.Errorf("pulses %v, want %v", seen, want)
			}
			if reason := driver.sees().Reason; strings.Contains(reason, "no reverse") != (kind == "esc-forward") {
				t.Errorf("reason %q", reason)
			}
		})
	}
}

func TestTrimMovesOnlyTheCentreAndSurvivesARestart(t *testing.T) {
	board := newPi(t, config)
	car := board.drive()
	if answer := car.join().request("car.trim", `{"trim_us":20}`); answer.Type != "rec" {
		t.Fatal(answer.Message)
	}
	board.await(steeringPin, 1480)
	signal(t, car.cmd.Process.Pid, syscall.SIGTERM)
	car.exitCode()

	driver := board.drive().join()
	driver.arm()
	for _, step := range []struct {
		steer float64
		pulse gpio.Micros
	}{{-1, 1900}, {0, 1480}, {1, 1100}} {
		driver.hold(0, step.steer)
		board.await(steeringPin, step.pulse)
	}
	if saved, _ := os.ReadFile(board.config); strings.Replace(string(saved), "trim_us = 20\n", "", 1) != config {
		t.Errorf("car.toml is now:\n%s", saved)
	}
}

func TestASecondDriveIsRefusedAndDisturbsNothing(t *testing.T) {
	board, _, driver := underWay(t)
	second := board.drive()
	eventually(t, "the second has gone", func() bool { board.staysAt(halfForward)(); return second.hasExited() })
	if second.exitCode() != 1 || !strings.Contains(second.stderr.String(), "another program is using") || driver.sees().Status != topic.Armed {
		t.Errorf("exit code %d", second.exitCode())
	}
}

func TestWithoutPWMDriveSaysWhatToDo(t *testing.T) {
	car := start(t, []string{"CARCTL_SYSFS=" + t.TempDir()}, "drive", "--config", newPi(t, config).config, "--listen", "127.0.0.1:0", "--cluster=false")
	if code, said := car.exitCode(), car.stderr.String(); code != 1 || !strings.Contains(said, "dtoverlay=pwm-2chan") || !strings.Contains(said, "carctl sim") {
		t.Errorf("exit code %d", code)
	}
}

func TestAMistakeInTheConfigGivesFileLineAndCure(t *testing.T) {
	board := newPi(t, strings.Replace(config, "center_us", "centre_us", 1))
	car := board.drive()
	eventually(t, "it is reported", func() bool {
		said := car.stderr.String()
		return strings.Contains(said, board.config+":6:") && strings.Contains(said, "center_us")
	})
	board.staysAt(0)()
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	for _, args := range [][]string{
		{"fly"}, {"sim", "--listen", "8080"}, {"sim", "--wings"}, {"run", "--listen", "127.0.0.1:0", "--permit", "("},
	} {
		if p := start(t, nil, args...); p.exitCode() != 2 || p.stdout.String() != "" || p.stderr.String() == "" {
			t.Errorf("%v: exit code %d", args, p.exitCode())
		}
	}
}

func TestTheSimulatorPrintsALinkAndDrives(t *testing.T) {
	for _, name := range []string{"hobby", "f1tenth"} {
		t.Run(name, func(t *testing.T) {
			car := start(t, nil, "sim", "--car", name, "--listen", "127.0.0.1:0")
			driver := car.join()
			if !strings.Contains(car.stdout.String(), "/#token="+secret) {
				t.Error("no pairing link")
			}
			moving := func(holds func(topic.Truth) bool) func() bool {
				return func() (ok bool) { driver.with(func() { ok = holds(driver.truth) }); return ok }
			}
			driver.arm()
			driver.hold(0.5, 0)
			eventually(t, "it moves", moving(func(s topic.Truth) bool { return s.Speed > 1 && s.ThrottleUS > 1500 }))
			driver.Do("send", "car.stop", "{}")
			eventually(t, "it is at rest", moving(func(s topic.Truth) bool { return s.Speed < 0.01 && s.ThrottleUS == 1500 && s.Collisions == 0 }))
		})
	}
}
