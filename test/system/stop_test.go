//go:build system && linux

package system

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

var signals = map[string]syscall.Signal{
	"TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "KILL": syscall.SIGKILL, "STOP": syscall.SIGSTOP,
}

// expectStop times a fault to the stop pulse. The pulse goes out at the start of
// the next period, so the file must have it that much before the promised 300 ms.
func expectStop(t *testing.T, board *pi, fault func()) {
	t.Helper()
	start := time.Now()
	fault()
	board.await(throttlePin, neutral)
	took := time.Since(start)
	t.Logf("stop written after %v", took.Round(100*time.Microsecond))
	if took > 300*time.Millisecond-topic.Period {
		t.Errorf("the stop took %v", took)
	}
}

func (b *pi) staysAt(want gpio.Micros) func() {
	return func() {
		if got := b.Pulse(throttlePin); got != want {
			b.t.Fatalf("the throttle is at %v us, not %v", got, want)
		}
	}
}

func TestSilenceStopsTheMotorAndTheBacklogMovesNothing(t *testing.T) {
	board, _, driver := underWay(t)
	expectStop(t, board, func() { driver.with(func() { driver.muted = true }) })
	var backlog []string
	driver.with(func() { backlog = driver.backlog })
	driver.watch(300, board.staysAt(neutral))
	for _, late := range backlog {
		driver.Do("send", "drive.manual", late)
	}
	driver.with(func() { driver.muted = false }) // fresh commands too, with the throttle still held
	driver.watch(300, board.staysAt(neutral))
	if state := driver.sees(); state.Status != topic.Holding || len(backlog) < 5 {
		t.Errorf("%+v after %d late commands", state, len(backlog))
	}
}

func TestAClosedSocketStopsTheMotorAndFreesTheSeat(t *testing.T) {
	board, car, driver := underWay(t)
	expectStop(t, board, func() { _ = driver.Conn.Close() })
	car.join().arm()
}

func TestASpectatorChangesNothingButCanStopTheCar(t *testing.T) {
	board, car, driver := underWay(t)
	spectator := car.join()
	spectator.hold(1, 1)
	spectator.watch(200, board.staysAt(halfForward))
	for _, address := range []string{"car.arm", "car.mode", "drive.manual", "drive.pilot", "drive.out", "output.health"} {
		if answer := spectator.request(address, `{"mode":"manual"}`); answer.Type != "err" {
			t.Errorf("%s: %+v", address, answer)
		}
	}
	expectStop(t, board, func() { spectator.Do("send", "car.stop", `"any body will do"`) })

	driver.watch(100, board.staysAt(neutral))
	if answer := driver.request("car.arm", "{}"); !strings.Contains(answer.Message, "let go") {
		t.Errorf("armed with the throttle held: %+v", answer)
	}
	driver.watch(100, board.staysAt(neutral))
	driver.arm()
	driver.hold(0.5, 0)
	board.await(throttlePin, halfForward)
}

func TestASignalToTheMainProcessStopsTheMotor(t *testing.T) {
	for name, s := range signals {
		t.Run(name, func(t *testing.T) {
			board, car, _ := underWay(t)
			expectStop(t, board, func() { signal(t, car.cmd.Process.Pid, s) })
			orderly := s != syscall.SIGKILL && s != syscall.SIGSTOP
			if code := car.exitCode(); orderly != (code == 0) || orderly == strings.Contains(car.stderr.String(), "guard stopped the motor") {
				t.Errorf("exit code %d", code)
			}
			board.staysAt(neutral)()
		})
	}
}

func TestASignalToTheGuardStopsTheMotorAndTheGuardReturns(t *testing.T) {
	for name, s := range signals {
		t.Run(name, func(t *testing.T) {
			board, car, driver := underWay(t)
			first := car.guard()
			if group, _ := syscall.Getpgid(first); group == syscall.Getpgrp() {
				t.Error("the guard shares the terminal's process group")
			}
			expectStop(t, board, func() { signal(t, first, s) })
			eventually(t, "the car is disarmed", func() bool { return driver.sees().Status == topic.Disarmed })
			driver.watch(100, board.staysAt(neutral))
			if reason := driver.sees().Reason; !strings.Contains(reason, "guard") {
				t.Errorf("reason %q", reason)
			}

			driver.arm()
			driver.hold(0.5, 0)
			board.await(throttlePin, halfForward)
			if car.guard() == first {
				t.Error("the guard was not replaced")
			}
			expectStop(t, board, func() { signal(t, car.cmd.Process.Pid, syscall.SIGKILL) })
		})
	}
}

func TestTheStopHookWorksWhenBothProcessesAreDead(t *testing.T) {
	board, run := newPi(t, config), t.TempDir()
	car := board.drive("RUNTIME_DIRECTORY=" + run)
	driver := car.join()
	driver.arm()
	driver.hold(0.5, 0)
	board.await(throttlePin, halfForward)
	for _, s := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		guard := car.guard()
		signal(t, guard, s)
		signal(t, car.cmd.Process.Pid, s)
	}
	car.exitCode()
	board.staysAt(halfForward)()
	if err := os.Remove(board.config); err != nil {
		t.Fatal(err)
	}
	if code := start(t, nil, "halt", filepath.Join(run, "stop.json")).exitCode(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	board.staysAt(neutral)()
}
