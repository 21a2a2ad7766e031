//go:build system && linux

// Package system runs the real binary: real processes, sockets and signals.
// Its deadlines are timed, so it runs alone, behind the build tag "system".
package system

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/internal/processtest"
	"github.com/carctl/carctl/topic"
)

const (
	secret = "test-secret"

	steeringPin, throttlePin = 12, 13

	neutral     gpio.Micros = 1500
	halfForward gpio.Micros = 1575 // half stick, at the default limit

	config = `name = "buggy"

[steering]
output = "pwm:12"
left_us = 1900 # as far as it goes
center_us = 1500
right_us = 1100

[throttle]
output = "pwm:13"
kind = "esc"
forward_us = 2000
neutral_us = 1500
reverse_us = 1000
arming_seconds = 0.1
`
)

var (
	binary     string
	eventually = bridgetest.Eventually
)

func TestMain(m *testing.M) {
	built, remove := processtest.Carctl()
	defer remove()
	binary = built
	m.Run()
}

type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr processtest.Output
	exited         chan struct{}
}

func start(t testing.TB, env []string, args ...string) *process {
	p := &process{t: t, cmd: exec.Command(binary, args...), exited: make(chan struct{})}
	p.cmd.Dir = t.TempDir()
	p.cmd.Env = append([]string{"CARCTL_HOME=" + p.cmd.Dir, "CARCTL_TOKEN=" + secret}, env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = p.cmd.Wait(); close(p.exited) }() // which waits for the guard too, as it shares stderr
	t.Cleanup(func() {
		_ = p.cmd.Process.Kill()
		if <-p.exited; t.Failed() {
			t.Logf("carctl %s:\n%s%s", args[0], &p.stdout, &p.stderr)
		}
	})
	return p
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) exitCode() int {
	eventually(p.t, "it has exited", p.hasExited)
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) address() string { return p.stdout.Await(p.t, `http://(127\.0\.0\.1:\d+)/`) }

func (p *process) dial() *bridgetest.Client {
	return bridgetest.Dial(p.t, "ws://"+p.address()+"/eventbus/websocket?token="+secret)
}

// guard returns the id of the process's child, or 0.
func (p *process) guard() int {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 1 && fields[1] == strconv.Itoa(p.cmd.Process.Pid) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			return pid
		}
	}
	return 0
}

func signal(t testing.TB, pid int, s syscall.Signal) {
	if pid <= 0 || syscall.Kill(pid, s) != nil {
		t.Fatalf("cannot signal process %d", pid)
	}
}

// pi is a board with a car.toml. Its PWM is ordinary files, or under QEMU the kernel's own driver.
type pi struct {
	*gpiotest.Sysfs
	t      testing.TB
	config string
}

func newPi(t testing.TB, text string) *pi {
	board := &pi{gpiotest.NewSysfs(t, gpiotest.Pi4), t, filepath.Join(t.TempDir(), "car.toml")}
	if os.Getenv("CARCTL_TEST_KERNEL_PWM") != "" {
		board.Sysfs = gpiotest.KernelSysfs(t, gpiotest.Pi3)
	}
	if err := os.WriteFile(board.config, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return board
}

func (b *pi) drive(env ...string) *process {
	return start(b.t, append(env, "CARCTL_SYSFS="+b.Root), "drive", "--config", b.config, "--listen", "127.0.0.1:0", "--cluster=false")
}

func (b *pi) await(pin int, want gpio.Micros) {
	b.t.Helper()
	eventually(b.t, fmt.Sprintf("GPIO%d is at %v us", pin, want), func() bool { return b.Pulse(pin) == want })
}

// person answers each car.state with a stick, as the page does.
type person struct {
	*bridgetest.Client
	t       testing.TB
	answers chan bridgetest.Envelope

	mu      sync.Mutex
	stick   topic.Command
	muted   bool
	backlog []string // what was not sent while muted
	state   topic.State
	truth   topic.Truth
}

func (p *process) join() *person {
	who := &person{Client: p.dial(), t: p.t, answers: make(chan bridgetest.Envelope, 1000)}
	who.Do("register", "car.state", "")
	who.Do("register", "sim.truth", "")
	go func() {
		for e, err := who.Read(); err == nil; e, err = who.Read() {
			who.hear(e)
		}
	}()
	return who
}

func (p *person) hear(e bridgetest.Envelope) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e.Address {
	case "sim.truth":
		_ = json.Unmarshal(e.Body, &p.truth)
	case "car.state":
		_ = json.Unmarshal(e.Body, &p.state)
		p.stick.Tick = p.state.Tick
		if command, _ := json.Marshal(p.stick); p.muted {
			p.backlog = append(p.backlog, string(command))
		} else {
			p.Do("send", "drive.manual", string(command))
		}
	default:
		select {
		case p.answers <- e:
		default:
		}
	}
}

func (p *person) with(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *person) hold(throttle, steer float64) {
	p.with(func() { p.stick = topic.Command{Throttle: throttle, Steer: steer} })
}

func (p *person) sees() (s topic.State) {
	p.with(func() { s = p.state })
	return s
}

// watch lets the car run for so many milliseconds of its own clock, checking all the while.
func (p *person) watch(ms topic.Tick, check func()) {
	end := p.sees().Tick + ms
	eventually(p.t, "time has passed", func() bool { check(); return p.sees().Tick >= end })
}

func (p *person) request(address, body string) (answer bridgetest.Envelope) {
	replyAddress := p.Ask(address, body)
	eventually(p.t, address+" answers", func() bool {
		for len(p.answers) > 0 && answer.Address != replyAddress {
			answer = <-p.answers
		}
		return answer.Address == replyAddress
	})
	return answer
}

func (p *person) arm() {
	p.hold(0, 0)
	p.watch(60, func() {})
	eventually(p.t, "the car arms", func() bool { return p.sees().Blocked == "" && p.request("car.arm", "{}").Type == "rec" })
}

// underWay returns a car that is being driven at half throttle.
func underWay(t testing.TB) (*pi, *process, *person) {
	board := newPi(t, config)
	car := board.drive()
	driver := car.join()
	driver.arm()
	driver.hold(0.5, 0)
	board.await(throttlePin, halfForward)
	return board, car, driver
}
