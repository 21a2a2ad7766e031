//go:build system && linux

package system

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

	"github.com/carctl/carctl/internal/processtest"
	"golang.org/x/sys/unix"
)

func TestACarThatCannotDriveServesItsPageAndSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		config, why string
		env         []string
	}{
		"no file":         {"", "has no settings yet", nil},
		"a broken file":   {strings.Replace(config, "left_us", "lift_us", 1), "car.toml:5: steering.lift_us", nil},
		"no I2C":          {strings.Replace(config, "pwm:13", "pca9685:250:0x40:0", 1), "/dev/i2c-250", nil},
		"no PWM, service": {config, "dtoverlay=pwm-2chan", []string{"JOURNAL_STREAM=8:1"}},
	} {
		t.Run(name, func(t *testing.T) {
			board := newPi(t, c.config)
			if c.config == "" {
				_ = os.Remove(board.config)
			}
			if c.env != nil {
				board.Root = t.TempDir()
			}
			car := board.drive(c.env...)
			if page, err := http.Get("http://" + car.address()); err != nil || page.Body.Close() != nil || page.StatusCode != http.StatusOK {
				t.Fatalf("the page: %v, %v", page, err)
			}
			driver := car.join()
			eventually(t, "the page is told why", func() bool { return strings.Contains(driver.sees().Blocked, c.why) })
			driver.watch(600, func() {})
			if driver.request("car.arm", "{}").Type != "err" || strings.Count(car.stderr.String(), c.why) != 1 {
				t.Error("the car armed, or did not say why not exactly once")
			}
		})
	}
}

func TestWithNoSettingsAndNoHardwareDriveSuggestsTheSimulator(t *testing.T) {
	if buses, _ := filepath.Glob("/dev/i2c-*"); len(buses) > 0 {
		t.Skip("this machine has I2C")
	}
	car := start(t, []string{"CARCTL_SYSFS=" + t.TempDir()}, "drive", "--listen", "127.0.0.1:0", "--cluster=false")
	if car.exitCode() != 1 || !strings.Contains(car.stderr.String(), "carctl sim") {
		t.Error("it did not fail with the cure")
	}
}

func TestWithNoNetworkAtAllTheCarStarts(t *testing.T) {
	isolated := func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "unshare", append([]string{"--map-root-user", "--net"}, args...)...)
	}
	if err := isolated("true").Run(); err != nil {
		t.Skip("no network namespace can be made here:", err)
	}
	board, said := newPi(t, config), new(processtest.Output)
	// Even loopback is down in there, as every interface is early in boot.
	car := isolated(binary, "drive", "--config", board.config, "--listen", "127.0.0.1:0", "--cluster=false")
	car.Env, car.Stdout, car.Stderr = []string{"CARCTL_HOME=" + t.TempDir(), "CARCTL_SYSFS=" + board.Root}, said, said
	if err := car.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = car.Wait(); t.Log(said) })
	said.Await(t, "The page is at")
	board.await(throttlePin, neutral)
}

func TestImportReplacesAFileOnlyWhenTold(t *testing.T) {
	source, _ := filepath.Abs("../../car/donkey/testdata/myconfig.py")
	board := newPi(t, config)
	refused := start(t, nil, "import", "donkey", source, "--out", board.config)
	if code := refused.exitCode(); code != 1 || !strings.Contains(refused.stderr.String(), "--force") {
		t.Errorf("it exited with %d", code)
	}
	forced := start(t, nil, "import", "donkey", source, "--out", board.config, "--force")
	code := forced.exitCode()
	if previous, _ := os.ReadFile(board.config + ".previous"); code != 0 || string(previous) != config || !strings.Contains(forced.stderr.String(), "Skipped line 8") {
		t.Errorf("it exited with %d, and kept %q", code, previous)
	}
}

// terminal is `carctl calibrate` on a pseudo-terminal.
type terminal struct {
	t      *testing.T
	keys   *os.File
	screen processtest.Output
	cmd    *exec.Cmd
}

func calibrate(t *testing.T, board *pi) *terminal {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	must(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	must(err)
	line, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	defer line.Close()
	term := &terminal{t: t, keys: master, cmd: exec.CommandContext(t.Context(), binary, "calibrate", "--config", board.config)}
	term.cmd.Env, term.cmd.Stdin, term.cmd.Stdout, term.cmd.Stderr = []string{"CARCTL_HOME=" + t.TempDir(), "CARCTL_SYSFS=" + board.Root}, line, line, line
	must(term.cmd.Start())
	go func() { _, _ = io.Copy(&term.screen, master) }()
	t.Cleanup(func() {
		if _, _ = term.cmd.Wait(), master.Close(); t.Failed() {
			t.Log(term.shown())
		}
	})
	return term
}

func (term *terminal) shown() string {
	screens := strings.Split(term.screen.String(), "\x1b[H")
	return screens[len(screens)-1]
}

func (term *terminal) at(title, keys string) {
	term.t.Helper()
	eventually(term.t, "it asks: "+title, func() bool {
		return strings.Contains(term.shown(), title) && strings.Contains(term.shown(), "then Enter")
	})
	_, _ = term.keys.WriteString(keys)
}

// hold repeats a key as a keyboard does, until a condition holds.
func (term *terminal) hold(key string, until func() bool) {
	term.t.Helper()
	time.Sleep(250 * time.Millisecond) // a keyboard's pause before it repeats, which makes this a fresh hold
	eventually(term.t, "the held key has its effect", func() bool {
		time.Sleep(30 * time.Millisecond)
		_, _ = term.keys.WriteString(key)
		return until()
	})
}

func TestCalibratingInATerminalLeadsToACarThatArms(t *testing.T) {
	const up, down, right = "\x1b[A", "\x1b[B", "\x1b[C"
	board := newPi(t, "")
	term := calibrate(t, board)
	term.at("Lift the car", "1\r")
	term.at("Choose the kit", "1\r")
	term.at("Find the steering", "1\r")
	term.at("Centre", right+"1\r")
	term.at("Full left", "1\r")
	term.at("Full right", "1\r")
	term.at("Find neutral", up)
	term.hold("r", func() bool { return board.Pulse(throttlePin) == 1550 })
	took := eventually(t, "letting go ends the pulse", func() bool { return board.Pulse(throttlePin) == 0 })
	if t.Log("the pulse ended after", took); took > 300*time.Millisecond {
		t.Error("that is too late")
	}
	if second := (&pi{board.Sysfs, t, newPi(t, config).config}).drive(); second.exitCode() != 1 || !strings.Contains(second.stderr.String(), "another program") {
		t.Error("a car was started on the outputs that are being calibrated")
	}
	term.at("Find neutral", "1\r")
	term.at("Find where it starts", up+"1\r")
	term.at("Now the other way", down+"1\r")
	term.at("Brake or reverse?", "1\r")
	term.at("Set the limit", "1\r")
	term.at("Sensors", "1\r")
	term.at("Ready to drive", "1\r")
	term.screen.Await(t, "Saved")
	if err := term.cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	board.drive().join().arm()
	board.await(throttlePin, 1550)
	board.await(steeringPin, 1505)
}

func TestKillingACalibrationStopsItsProbe(t *testing.T) {
	board := newPi(t, config)
	term := calibrate(t, board)
	term.at("Lift the car", "1\r")
	term.at("Choose the kit", "1\r")
	term.at("Find the steering", "2\r")
	term.at("wiggle pwm:13", "")
	term.hold("r", func() bool { return board.Pulse(throttlePin) > neutral })
	_ = term.cmd.Process.Kill()
	board.await(throttlePin, 0) // the stop of the new, unconfirmed settings
}

func TestCalibrateIsRefusedBesideADriveAndDisturbsNothing(t *testing.T) {
	board, _, driver := underWay(t)
	second := start(t, []string{"CARCTL_SYSFS=" + board.Root}, "calibrate", "--config", board.config)
	driver.watch(300, func() {
		if pulse := board.Pulse(throttlePin); pulse != halfForward {
			t.Fatalf("the throttle went to %v", pulse)
		}
	})
	if second.exitCode() != 1 || !strings.Contains(second.stderr.String(), "calibrate in its page") {
		t.Error("it did not fail with the cure")
	}
}
