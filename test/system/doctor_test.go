//go:build system && linux

package system

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/internal/pi/doctor"
	"github.com/carctl/carctl/topic"
)

const gentleForward gpio.Micros = 1550

func (b *pi) doctorArgs(flags ...string) (env, args []string) {
	return []string{"CARCTL_SYSFS=" + b.Root, "TMPDIR=" + b.t.TempDir()},
		append([]string{"doctor", "--root", b.t.TempDir(), "--config", b.config, "--port", "0"}, flags...)
}

func (b *pi) doctor(flags ...string) *process {
	env, args := b.doctorArgs(flags...)
	return start(b.t, env, args...)
}

func (b *pi) awaitRelease() {
	reader := gpio.NewReader(b.Root)
	eventually(b.t, "the throttle is free", func() bool { return reader.Check(gpiotest.Address("pwm:13")) == nil })
}

func TestDoctorAsksACarThatIsUnderWayAndLeavesItBe(t *testing.T) {
	board, car, driver := underWay(t)
	_, port, _ := strings.Cut(car.address(), ":")
	check := board.doctor("--port", port)
	eventually(t, "doctor is done", func() bool { board.staysAt(halfForward)(); return check.hasExited() })
	for _, line := range []string{`ok +Steering +pwm:12 is in use`, `ok +Throttle +pwm:13 is in use`, `ok +Guard`} {
		if !regexp.MustCompile(line).MatchString(check.stdout.String()) {
			t.Errorf("no line like %q", line)
		}
	}
	refused := board.doctor("--failsafe", "--wheels-up")
	if refused.exitCode() != 1 || !strings.Contains(refused.stderr.String(), "systemctl stop carctl") {
		t.Error("the fail-safe test did not refuse a running car")
	}
	driver.watch(100, board.staysAt(halfForward))
}

func TestDoctorFailsWithTheCureAndMovesNothing(t *testing.T) {
	uncalibrated := strings.Replace(config, "neutral_us = 1500\n", "", 1)
	for name, c := range map[string]struct {
		config, cure string
		flags        []string
	}{
		"a report":       {uncalibrated, "carctl calibrate", nil},
		"not calibrated": {uncalibrated, "carctl calibrate", []string{"--failsafe", "--wheels-up"}},
		"not confirmed":  {config, "--wheels-up", []string{"--failsafe"}},
	} {
		t.Run(name, func(t *testing.T) {
			board := newPi(t, c.config)
			check := board.doctor(c.flags...)
			if code := check.exitCode(); code != 1 || !strings.Contains(check.stdout.String()+check.stderr.String(), c.cure) {
				t.Errorf("exit code %d", code)
			}
			board.staysAt(0)()
		})
	}
}

func TestDoctorFindsTheServicesCarUnlessAnotherIsNamed(t *testing.T) {
	board, root, own := newPi(t, config), t.TempDir(), t.TempDir()
	home := filepath.Join(root, "var/lib/carctl")
	if err := os.CopyFS(home, os.DirFS(filepath.Dir(board.config))); err != nil {
		t.Fatal(err)
	}
	for carctlHome, want := range map[string]string{"": home, home: home, own: own} {
		check := start(t, []string{"HOME=" + own, "CARCTL_HOME=" + carctlHome, "CARCTL_SYSFS=" + board.Root}, "doctor", "--root", root, "--port", "0")
		check.exitCode()
		said := check.stdout.String()
		if !strings.Contains(said, want+"/car.toml") || strings.Contains(said, "systemctl start carctl") != (want == home) {
			t.Errorf("with CARCTL_HOME=%s:\n%s", carctlHome, said)
		}
	}
}

var timeToStop = regexp.MustCompile(`(?m)^ok +(Silence|Kill|Freeze) +stopped (\d+) ms`)

func TestFailsafeTimesEachStop(t *testing.T) {
	steering, _, _ := strings.Cut(config, "[throttle]")
	bridge := steering + "[throttle]\nkind = \"hbridge\"\n"
	for name, c := range map[string]struct {
		config  string
		pin     int
		stopped gpio.Micros
	}{
		"ESC":       {config, throttlePin, neutral},
		"TwoPWM":    {bridge + "in1 = \"pwm:18\"\nin2 = \"pwm:19\"\n", 18, 0},
		"ThreeWire": {bridge + "output = \"pwm:13\"\nin1 = \"gpio:5\"\nin2 = \"gpio:6\"\n", throttlePin, 0},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "ThreeWire" && os.Getenv("CARCTL_TEST_KERNEL_PWM") == "" {
				t.Skip("files cannot stand in for GPIO lines; run this through test/qemu/run")
			}
			board := newPi(t, c.config)
			if name == "TwoPWM" {
				board.Sysfs = gpiotest.NewSysfs(t, gpiotest.Pi5) // for its four channels
			}
			env, args := board.doctorArgs("--failsafe")
			command := exec.CommandContext(t.Context(), binary, args...)
			command.Env, command.Stdin = append(env, "CARCTL_HOME="+t.TempDir()), strings.NewReader("Yes\r\n")
			said, err := command.CombinedOutput()
			t.Logf("%s", said)
			times := timeToStop.FindAllStringSubmatch(string(said), -1)
			if err != nil || len(times) != 3 || board.Pulse(c.pin) != c.stopped {
				t.Fatalf("%v, with the motor at %v", err, board.Pulse(c.pin))
			}
			// A time far below the car's own limit would mean that the motor was not running.
			for i, least := range []int{150, 20, 100} {
				if ms, _ := strconv.Atoi(times[i][2]); ms < least || ms > 300 {
					t.Errorf("%s took %d ms", times[i][1], ms)
				}
			}
		})
	}
}

func TestFailsafeLeavesTheMotorStoppedHoweverItEnds(t *testing.T) {
	for name, s := range signals {
		t.Run(name, func(t *testing.T) {
			board := newPi(t, config)
			check := board.doctor("--failsafe", "--wheels-up")
			board.await(throttlePin, gentleForward)
			expectStop(t, board, func() { signal(t, check.cmd.Process.Pid, s) })
			if s == syscall.SIGSTOP {
				signal(t, check.cmd.Process.Pid, syscall.SIGKILL)
			}
			if check.exitCode() == 0 {
				t.Error("a test that was cut short passed")
			}
			board.awaitRelease()
			board.staysAt(neutral)()
		})
	}
}

func TestFailsafeFailsACarThatRunsOnAndStopsIt(t *testing.T) {
	board := newPi(t, config)
	// The kill and the freeze hit only this shell, so the car under it drives on.
	wrapper := filepath.Join(t.TempDir(), "carctl")
	if err := os.WriteFile(wrapper, fmt.Appendf(nil, "#!/bin/sh\n'%s' \"$@\"\nexit\n", binary), 0o755); err != nil {
		t.Fatal(err)
	}
	test, err := doctor.Machine{Root: t.TempDir(), Sysfs: board.Root, Config: board.config}.Failsafe()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]topic.Finding{}
	if err := test.Run(t.Context(), wrapper, func(f topic.Finding) { found[f.Name] = f }); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"Kill", "Freeze"} {
		if f := found[name]; f.Verdict != topic.Fail || !strings.Contains(f.Detail, "had not stopped") {
			t.Errorf("%s: %+v", name, f)
		}
	}
	board.staysAt(neutral)()
	board.awaitRelease()
}
