package motor

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/internal/outputtest"
	"github.com/carctl/carctl/topic"
)

var (
	pin       = gpiotest.Address("pwm:13")
	neutral   = gpio.WritePulse(pin, 1500)
	errBroken = errors.New("wire off")
)

type countingGuard struct{ beats, failings int }

func (g *countingGuard) Beat()    { g.beats++ }
func (g *countingGuard) Failing() { g.failings++ }
func (g *countingGuard) Rest()    {}

func start(t *testing.T, table string, guard Guard) *outputtest.Bench {
	b := outputtest.New(t)
	b.Must(b.Start(&Verticle{Config: decode(table), Board: b.Board, Guard: guard}))
	return b
}

func startArmed(t *testing.T, table string, guard Guard) *outputtest.Bench {
	b := start(t, table, guard)
	b.Advance(2 * time.Second)
	b.WantFault(topic.Throttle, "")
	return b
}

func TestOnlyNeutralLeavesTheCarUntilTheESCIsArmed(t *testing.T) {
	b := start(t, braked, nil)
	for b.Now() < 2*time.Second {
		b.WantFault(topic.Throttle, "arming")
		for _, out := range []topic.Output{{Throttle: -1}, {Brake: 1}, {Probe: topic.Probe{Output: topic.Throttle, PulseUS: 1700}}, {Throttle: 1}} {
			b.Send(out)
		}
		b.Send(topic.Output{})
		b.Advance(topic.Period)
	}
	for _, write := range b.Board.Writes() {
		if write != neutral {
			t.Fatalf("%v while arming", write)
		}
	}
	b.WantFault(topic.Throttle, "")
	b.Send(topic.Output{Throttle: 0.3})
	b.Want(gpio.WritePulse(pin, 1650))
}

func TestTheMotorStopsAtTheDeadlineAndNotAtTheNextPeriod(t *testing.T) {
	for _, out := range []topic.Output{{Throttle: 0.3}, {Throttle: -0.3}, {Probe: topic.Probe{Output: topic.Throttle, PulseUS: 1520}}} {
		b := startArmed(t, direct, nil)
		b.Send(out)
		b.Advance(outputtest.CommandLife - ms)
		if b.Board.Last(pin) == neutral {
			t.Errorf("%+v ended early", out)
		}
		b.Advance(ms)
		b.Want(neutral)
	}
}

func TestUndeployingStopsTheMotor(t *testing.T) {
	b := startArmed(t, braked, nil)
	b.Send(topic.Output{Throttle: 0.3})
	b.Must(b.Close())
	b.Want(neutral)
}

func TestAnUnconfirmedMotorGetsNoPulseButTheProbe(t *testing.T) {
	b := start(t, unconfirmed, nil)
	b.Advance(3 * time.Second)
	b.WantFault(topic.Throttle, "neutral_us")
	b.Send(topic.Output{Throttle: 1})
	b.Send(topic.Output{Probe: topic.Probe{Output: topic.Steering, PulseUS: 1520}})
	for _, write := range b.Board.Writes() {
		if write != gpio.WriteOff(pin) {
			t.Fatalf("wrote %v", write)
		}
	}
	b.Send(topic.Output{Probe: topic.Probe{Output: topic.Throttle, PulseUS: 1520}})
	b.Want(gpio.WritePulse(pin, 1520))
	b.Advance(outputtest.CommandLife)
	b.Want(gpio.WriteOff(pin))
}

func TestMeasuredSpeedComesFromTheBus(t *testing.T) {
	b := startArmed(t, direct, nil)
	b.Must(topic.SensorOdometry.Publish(b.Gate, topic.Odometry{Tick: topic.TickAt(b.Now()), Speed: 4}))
	b.Send(topic.Output{Brake: 0.5})
	b.Want(gpio.WritePulse(pin, 1250))
	b.Advance(speedLife + topic.Period)
	b.Want(neutral)
}

func TestTheGuardHearsOnlyTheTruth(t *testing.T) {
	guard := &countingGuard{}
	b := startArmed(t, braked, guard)
	want := func(want countingGuard) {
		t.Helper()
		if *guard != want {
			t.Fatalf("at %v the guard heard %+v, want %+v", b.Now(), *guard, want)
		}
	}
	b.Send(topic.Output{Throttle: 0.3})
	want(countingGuard{101, 0})

	b.Advance(5 * ms)
	b.Board.Fail(pin, errBroken)
	b.Send(topic.Output{Throttle: 0.3})
	b.Advance(99 * ms)
	want(countingGuard{101, 0})
	b.WantFault(topic.Throttle, "")
	b.Advance(ms)
	want(countingGuard{101, 1})
	b.WantFault(topic.Throttle, "wire off")

	b.Board.Fail(pin, nil)
	b.Advance(2 * topic.Period)
	want(countingGuard{103, 1})
	b.Want(neutral)
	b.WantFault(topic.Throttle, "arming")
	b.Advance(2 * time.Second)
	b.WantFault(topic.Throttle, "")
}

func TestABriefFailureCostsTheBrakeButNotTheArming(t *testing.T) {
	b := startArmed(t, braked, nil)
	b.Send(topic.Output{Throttle: 0.3})
	b.Advance(200 * ms)
	b.Board.Fail(pin, errBroken)
	b.Send(topic.Output{Brake: 1})
	b.Board.Fail(pin, nil)
	b.Advance(2 * topic.Period)
	b.Want(neutral)
	b.Send(topic.Output{Throttle: 0.3})
	b.Want(gpio.WritePulse(pin, 1650))
}

func TestOneFailingSideStopsTheOther(t *testing.T) {
	b := startArmed(t, twoESCs, nil)
	b.Send(topic.Output{Throttle: 0.3})
	b.Board.Fail(gpiotest.Address("pwm:12"), errBroken)
	b.Advance(topic.Period)
	b.Want(neutral)
	b.Board.Fail(gpiotest.Address("pwm:12"), nil)
}

func TestStartRefusals(t *testing.T) {
	b := outputtest.New(t)
	b.Board.Fail(gpiotest.Address("pwm:12"), errBroken)
	if err := b.Start(&Verticle{Config: decode(twoESCs), Board: b.Board}); !errors.Is(err, errBroken) {
		t.Errorf("a missing output gave %v", err)
	}
	b.Want(neutral)

	physical := &gpiotest.Board{Real: true}
	err := b.Start(&Verticle{Config: decode(braked), Board: physical})
	if err == nil || !strings.Contains(err.Error(), "lockstep") || physical.Writes() != nil {
		t.Errorf("a physical board gave %v, after %v", err, physical.Writes())
	}
}

func TestAChipThatRestartedUnderThrottleMeansArmingAfresh(t *testing.T) {
	b := startArmed(t, braked, nil)
	b.Board.Fail(pin, gpio.ErrRestarted)
	b.Send(topic.Output{Throttle: 0.3})
	b.Board.Fail(pin, nil)
	b.Advance(2 * topic.Period)
	b.Want(neutral)
	b.WantFault(topic.Throttle, "arming")
}
