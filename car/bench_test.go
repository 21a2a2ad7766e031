package car

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/safety/guard"
	"github.com/carctl/carctl/topic"
)

const asGuard = "be-the-guard"

// TestMain is also the guard process. That one is told of no main process, so
// it cannot kill the tests, and writes in a file why it stepped in.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == asGuard {
		if err := guard.Watch(os.Getpid()); err != nil {
			_ = os.WriteFile(os.Args[2], []byte(err.Error()), 0o600)
		}
		return
	}
	m.Run()
}

var pwm12, pwm13 = gpiotest.Address("pwm:12"), gpiotest.Address("pwm:13")

// bench is a car on the real clock, and a person who answers its every state.
type bench struct {
	*Car
	t         *testing.T
	rt        *runtime.Runtime
	me        *bus.Endpoint
	path      string
	complaint string // the guard's file

	mu    sync.Mutex
	state topic.State
	stick topic.Command
	probe topic.Probe
}

func options(t *testing.T, path string, board gpio.Board) Options {
	t.Setenv("CARCTL_HOME", t.TempDir())
	o := Options{Path: path, Board: board}
	o.Config, o.Problem = LoadOrExplain(path, "pi")
	if board.Physical() {
		self, err := os.Executable()
		must(t, err)
		folder := t.TempDir()
		// A test that runs under an emulator can start itself again only through it.
		command := append(strings.Fields(os.Getenv("CARCTL_TEST_EMULATOR")), self, asGuard, filepath.Join(folder, "complaint"))
		o.Guard = &guard.Verticle{Command: command, Sysfs: folder, CopyTo: filepath.Join(folder, "stop.json")}
	}
	return o
}

func assemble(t *testing.T, o Options) *bench {
	b := &bench{t: t, rt: runtime.New(runtime.Options{}), path: o.Path}
	t.Cleanup(func() { _ = b.rt.Close() })
	if o.Guard != nil {
		b.complaint = o.Guard.Command[len(o.Guard.Command)-1]
	}
	var err error
	b.Car, err = Assemble(b.rt, o)
	must(t, err)
	b.me = b.rt.Bus().Endpoint(bus.EndpointOptions{Name: "person"})
	topic.CarState.Subscribe(b.me, func(m bus.Message[topic.State]) {
		b.with(func() {
			b.state, b.stick.Tick = m.Body, m.Body.Tick
			if m.Body.Status == topic.Calibrating {
				_ = topic.DriveProbe.Send(b.me, topic.ProbeCommand{Tick: m.Body.Tick, Probe: b.probe})
			} else {
				_ = topic.DriveManual.Send(b.me, b.stick)
			}
		})
	})
	return b
}

func (b *bench) with(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func (b *bench) sees() (s topic.State) {
	b.with(func() { s = b.state })
	return s
}

func (b *bench) until(what string, holds func() bool) {
	b.t.Helper()
	bridgetest.Eventually(b.t, what, holds)
}

func call[R, T any](b *bench, to bus.Topic[T], body T) (R, error) {
	m, err := bus.Call[R](context.Background(), b.me, to, body)
	return m.Body, err
}

func (b *bench) refused(err error, why string) {
	b.t.Helper()
	if err == nil || !strings.Contains(err.Error(), why) {
		b.t.Fatalf("got %v, want a refusal with %q", err, why)
	}
}

func (b *bench) tryToArm() error {
	_, err := call[topic.Seat](b, topic.CarArm, topic.Empty{})
	return err
}

func (b *bench) arm() {
	b.t.Helper()
	b.until("the car arms", func() bool { return b.tryToArm() == nil })
	b.pass(3)
}

// pass waits for some of the car's states.
func (b *bench) pass(states int) {
	end := b.sees().Tick + topic.TickAt(topic.Period)*topic.Tick(states)
	b.until("time has passed", func() bool { return b.sees().Tick >= end })
}

func (b *bench) blockedBy(why string) {
	b.t.Helper()
	b.until("arming is blocked by "+why, func() bool { return strings.Contains(b.sees().Blocked, why) })
	b.refused(b.tryToArm(), why)
}

func (b *bench) setup() topic.Setup {
	b.t.Helper()
	setup, err := call[topic.Setup](b, topic.SetupStatus, topic.Empty{})
	must(b.t, err)
	return setup
}

func (b *bench) tryAnswer(choice string, value float64) error {
	_, err := call[topic.Setup](b, topic.SetupAnswer, topic.Answer{Step: b.setup().Step.ID, Choice: choice, Value: value})
	return err
}

// answer takes answers such as "keep" and "set=1500", and begins a calibration if need be.
func (b *bench) answer(answers ...string) {
	b.t.Helper()
	_, err := call[topic.Setup](b, topic.SetupBegin, topic.Empty{})
	must(b.t, err)
	for _, answer := range answers {
		choice, number, _ := strings.Cut(answer, "=")
		var value float64
		_, _ = fmt.Sscan(number, &value)
		must(b.t, b.tryAnswer(choice, value))
	}
}

// hold holds a probe until the wire shows it, and lets go.
func (b *bench) hold(probe topic.Probe, shows func() bool) {
	b.t.Helper()
	b.until("the seat is given", func() bool {
		_, err := call[topic.Seat](b, topic.CarCalibrate, topic.Empty{})
		return err == nil
	})
	b.pass(3)
	b.with(func() { b.probe = probe })
	b.until(fmt.Sprint("the wire shows ", probe), shows)
	b.with(func() { b.probe = topic.Probe{} })
}

func shows(board *gpiotest.Board, w gpio.Write) func() bool {
	return func() bool { return board.Last(w.Address) == w }
}
