package safety_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/safety"
	"github.com/carctl/carctl/topic"
)

const (
	driver, spectator, robot, sensor uint64 = 1, 2, 3, 4

	ms = time.Millisecond
)

// bench is a gate with a clock, and parts that report good health until told otherwise.
type bench struct {
	*safety.Machine
	t      *testing.T
	now    time.Duration
	silent bool
}

func newBench(t *testing.T, c safety.Config) *bench {
	c.Limit, c.Needs = 0.5, []topic.Part{topic.Throttle, topic.Guard}
	b := &bench{Machine: safety.NewMachine(c), t: t}
	b.pass(time.Second, nil)
	return b
}

// driving returns a gate that is armed and at half stick.
func driving(t *testing.T) *bench {
	b := newBench(t, safety.Config{})
	b.stick(0)
	b.ok(b.Arm(b.now, driver))
	b.stick(0.5)
	b.expect(topic.Armed, 0.25, "")
	return b
}

// piloted returns a gate whose pilot is at full throttle.
func piloted(t *testing.T) *bench {
	b := driving(t)
	b.stick(0)
	b.Offer(b.now, robot, topic.Offer{Name: "test"})
	b.ok(b.Mode(b.now, driver, topic.Mode{Mode: "test"}))
	b.fly()
	b.expect(topic.Armed, 0.5, "")
	return b
}

func (b *bench) command(throttle float64) topic.Command {
	return topic.Command{Tick: topic.TickAt(b.now), Throttle: throttle}
}

func (b *bench) stick(throttle float64) { _ = b.Manual(b.now, driver, b.command(throttle)) }
func (b *bench) rest()                  { b.stick(0) }
func (b *bench) half()                  { b.stick(0.5) }
func (b *bench) fly()                   { _ = b.Pilot(b.now, robot, b.command(1)) }

func (b *bench) pass(d time.Duration, each func()) {
	for end := b.now + d; b.now < end; {
		b.now = min(b.now+10*ms, end)
		if !b.silent {
			b.Health(b.now, topic.Health{Part: topic.Throttle})
			b.Health(b.now, topic.Health{Part: topic.Guard})
		}
		if b.Advance(b.now); each != nil {
			each()
		}
	}
}

func (b *bench) ok(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) refused(err, want error) {
	b.t.Helper()
	if !errors.Is(err, want) {
		b.t.Fatalf("got %v, want %v", err, want)
	}
}

func (b *bench) expect(status topic.Status, throttle float64, reason string) {
	b.t.Helper()
	s, out := b.State(), b.Output()
	if s.Status != status || math.Abs(out.Throttle-throttle) > 1e-9 || s.Throttle != out.Throttle || !strings.Contains(s.Reason, reason) {
		b.t.Fatalf("got %s at %v (%q), want %s at %v (%q)", s.Status, out.Throttle, s.Reason, status, throttle, reason)
	}
}

func TestSilenceHoldsThenDisarmsAndABacklogMovesNothing(t *testing.T) {
	b := driving(t)
	b.ok(b.Manual(b.now, driver, topic.Command{Tick: topic.TickAt(b.now), Throttle: 0.5, Steer: 0.7}))
	var backlog []topic.Command
	b.pass(249*ms, func() { backlog = append(backlog, b.command(1)) })
	b.expect(topic.Armed, 0.25, "")
	b.pass(ms, nil)
	b.expect(topic.Holding, 0, "no fresh commands")
	if out := b.Output(); out.Steer != 0.7 || out.Live(b.now) {
		t.Errorf("holding with %+v", out)
	}
	b.pass(time.Second, nil)
	for _, late := range backlog {
		b.refused(b.Manual(b.now, driver, late), safety.ErrVoid)
	}
	b.pass(999*ms, nil)
	b.expect(topic.Holding, 0, "")
	b.pass(ms, nil)
	b.expect(topic.Disarmed, 0, "no fresh commands")
}

func TestTicksFromTheFutureOrAnEarlierArmingAreVoid(t *testing.T) {
	b := driving(t)
	old := b.command(1)
	b.pass(10*ms, b.rest)
	b.Stop(b.now, "")
	b.ok(b.Arm(b.now, driver))
	b.refused(b.Manual(b.now, driver, old), safety.ErrVoid)
	b.refused(b.Manual(b.now, driver, topic.Command{Tick: topic.TickAt(b.now) + 1, Throttle: 1}), safety.ErrVoid)
	b.expect(topic.Armed, 0, "")
}

func TestAShortHoldResumesWithARamp(t *testing.T) {
	b := driving(t)
	b.pass(549*ms, nil)
	b.half()
	b.expect(topic.Armed, 0, "")
	b.pass(200*ms, b.half)
	b.expect(topic.Armed, 0.125, "")
	b.pass(200*ms, b.half)
	b.expect(topic.Armed, 0.25, "")
}

func TestALongerHoldNeedsZeroThrottle(t *testing.T) {
	b := driving(t)
	b.pass(550*ms, nil)
	b.pass(time.Second, b.half)
	b.expect(topic.Holding, 0, "let go")
	b.rest()
	b.pass(safety.Ramp, b.half)
	b.expect(topic.Armed, 0.25, "")
}

func TestAStopWithTheThrottleHeldNeedsZeroAndANewArming(t *testing.T) {
	b := driving(t)
	b.Stop(b.now, "")
	b.pass(time.Second, b.half)
	b.refused(b.Arm(b.now, driver), safety.ErrThrottleHeld)
	b.rest()
	b.half()
	b.expect(topic.Disarmed, 0, "pressed stop")
	b.rest()
	b.ok(b.Arm(b.now, driver))
	b.half()
	b.expect(topic.Armed, 0.25, "")
}

func TestAnUnseenThrottleMustPassThroughZero(t *testing.T) {
	b := newBench(t, safety.Config{})
	b.ok(b.Arm(b.now, driver))
	b.pass(time.Second, b.half)
	b.expect(topic.Armed, 0, "let go")
	b.rest()
	b.half()
	b.expect(topic.Armed, 0.25, "")
}

func TestASpectatorCanOnlyStop(t *testing.T) {
	b := driving(t)
	b.refused(b.Arm(b.now, spectator), safety.ErrSeatTaken)
	b.refused(b.Calibrate(b.now, spectator), safety.ErrSeatTaken)
	b.refused(b.Manual(b.now, spectator, b.command(1)), safety.ErrNotDriver)
	b.refused(b.Mode(b.now, spectator, topic.Mode{Mode: topic.Manual}), safety.ErrNotDriver)
	b.refused(b.Pilot(b.now, spectator, b.command(1)), safety.ErrNotEngaged)
	b.Disconnected(b.now, spectator)
	b.expect(topic.Armed, 0.25, "")
	b.Stop(b.now, "a child"+strings.Repeat("é", 1000))
	b.expect(topic.Disarmed, 0, "a child")
	if s := b.State(); s.Driver != 0 || len(s.Reason) > 400 {
		t.Errorf("got %+v", s)
	}
}

func TestFaultsDisarmAndRefuseArming(t *testing.T) {
	for reason, fault := range map[string]func(*bench){
		"no pulse":       func(b *bench) { b.Health(b.now, topic.Health{Part: topic.Throttle, Fault: "no pulse"}) },
		"not responding": func(b *bench) { b.silent = true; b.pass(safety.HealthLife, b.half) },
		"flat battery": func(b *bench) {
			b.Limit(b.now, sensor, topic.Limit{Name: "battery", Reason: "flat battery", Seconds: 1, Disarm: true})
		},
	} {
		b := driving(t)
		fault(b)
		b.expect(topic.Disarmed, 0, reason)
		b.rest()
		if err := b.Arm(b.now, driver); err == nil || err.Error() != b.State().Blocked {
			t.Errorf("arm: %v, blocked: %q", err, b.State().Blocked)
		}
		b.silent = false
		b.pass(time.Second, b.rest)
		b.expect(topic.Disarmed, 0, reason)
		b.ok(b.Arm(b.now, driver))
	}
}

func TestLimitsCapBrakeWarnAndExpire(t *testing.T) {
	b := driving(t)
	b.Limit(b.now, sensor, topic.Limit{Name: "wall", Reason: "a wall ahead", Seconds: 0.1, Forward: 0.1, Reverse: 1})
	b.Limit(b.now, sensor, topic.Limit{Name: "heat", Reason: "it is warm", Seconds: 1, Forward: 1, Reverse: 1})
	b.expect(topic.Armed, 0.1, "a wall ahead")
	b.stick(-1)
	b.expect(topic.Armed, -0.5, "")
	b.Limit(b.now, sensor, topic.Limit{Name: "wall", Seconds: 0.1, Forward: 1, Reverse: 1, Brake: 0.8})
	if s := b.State(); s.Brake != 0.8 || s.Throttle != 0 || s.Warning != "it is warm" {
		t.Errorf("got %+v", s)
	}
	b.pass(100*ms, b.half)
	b.expect(topic.Armed, 0.25, "")
}

func TestReverseIsRefusedInWordsWhereThereIsNone(t *testing.T) {
	b := newBench(t, safety.Config{ForwardOnly: true})
	b.rest()
	b.ok(b.Arm(b.now, driver))
	b.stick(-1)
	b.expect(topic.Armed, 0, "no reverse")
}

func TestADifferentialDriveCannotTurnWhereItCannotMove(t *testing.T) {
	b := newBench(t, safety.Config{MotorsSteer: true})
	b.ok(b.Arm(b.now, driver))
	turn := func(throttle, want float64) {
		t.Helper()
		b.ok(b.Manual(b.now, driver, topic.Command{Tick: topic.TickAt(b.now), Throttle: throttle, Steer: 1}))
		if got := b.Output().Steer; got != want {
			t.Errorf("steer %v, want %v", got, want)
		}
	}
	turn(1, 0)
	b.rest()
	turn(0, 1)
	b.Limit(b.now, sensor, topic.Limit{Name: "slow", Seconds: 1, Reverse: 0.25})
	turn(0, 0.5)
}

func TestAPilotNeedsItsOwnTicksAndTheDrivers(t *testing.T) {
	b := piloted(t)
	b.pass(250*ms, b.fly)
	b.expect(topic.Holding, 0, "from the driver")
	b.pass(2*time.Second, b.fly)
	b.expect(topic.Disarmed, 0, "")
	if mode := b.State().Mode; mode != topic.Manual {
		t.Errorf("mode %s", mode)
	}

	b = piloted(t)
	b.pass(250*ms, b.rest)
	b.expect(topic.Holding, 0, "from the test pilot")
	b.pass(2*time.Second, b.rest)
	b.expect(topic.Disarmed, 0, "from the test pilot")
}

func TestMovingAnyControlTakesOverFromAPilot(t *testing.T) {
	for _, c := range []topic.Command{{Throttle: -0.2}, {Steer: 0.1}, {Brake: 1}} {
		b := piloted(t)
		c.Tick = topic.TickAt(b.now)
		b.ok(b.Manual(b.now, driver, c))
		b.refused(b.Pilot(b.now, robot, b.command(1)), safety.ErrNotEngaged)
		b.expect(topic.Armed, c.Throttle/2, "")
	}
}

func TestAPilotThatIsLostBlockedOrReloadedDisarms(t *testing.T) {
	both := func(b *bench) func() { return func() { b.rest(); b.fly() } }

	b := piloted(t)
	b.Offer(b.now, robot, topic.Offer{Name: "test", Refusal: "lost the line"})
	b.pass(time.Second, both(b))
	b.expect(topic.Holding, 0, "lost the line")
	b.pass(time.Second, both(b))
	b.expect(topic.Disarmed, 0, "lost the line")
	b.ok(b.Arm(b.now, driver))
	for mode, want := range map[string]string{"test": "lost the line", "other": "this car has manual, test"} {
		if err := b.Mode(b.now, driver, topic.Mode{Mode: mode}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", mode, err)
		}
	}

	b = piloted(t)
	b.Limit(b.now, sensor, topic.Limit{Name: "wall", Seconds: 5, Reverse: 1})
	b.pass(2*time.Second, both(b))
	b.expect(topic.Disarmed, 0, "blocked: wall")

	b = piloted(t)
	b.Offer(b.now, sensor, topic.Offer{Name: "test"})
	b.expect(topic.Disarmed, 0, "reloaded")
}

func TestCalibrationIsHoldToRunInSmallSteps(t *testing.T) {
	b := newBench(t, safety.Config{})
	b.Health(b.now, topic.Health{Part: topic.Throttle, Fault: "neutral is not confirmed", Uncalibrated: true})
	b.ok(b.Calibrate(b.now, driver))
	press := func(output topic.Part) func() {
		return func() {
			b.ok(b.Probe(b.now, driver, topic.ProbeCommand{Tick: topic.TickAt(b.now), Probe: topic.Probe{Output: output, PulseUS: 1800}}))
		}
	}
	expect := func(output topic.Part, pulse float64) {
		t.Helper()
		b.expect(topic.Calibrating, 0, "")
		if got := b.Output().Probe; got != (topic.Probe{Output: output, PulseUS: pulse}) {
			t.Fatalf("got %+v, want %s at %v", got, output, pulse)
		}
	}
	b.pass(100*ms, press(topic.Steering))
	expect("", 0) // held from before the start
	press("")()
	press(topic.Steering)()
	expect(topic.Steering, 1500)
	b.pass(100*ms, press(topic.Steering))
	expect(topic.Steering, 1550)
	b.pass(time.Second, press(topic.Steering))
	expect(topic.Steering, 1800)
	press(topic.Throttle)()
	expect(topic.Throttle, 1500)
	b.refused(b.Manual(b.now, driver, b.command(1)), safety.ErrCalibrating)
	b.refused(b.Arm(b.now, driver), safety.ErrCalibrating)
	b.pass(250*ms, nil)
	expect("", 0)
	b.pass(100*ms, press(topic.Throttle))
	expect("", 0) // held through the gap
	b.pass(2250*ms, nil)
	b.expect(topic.Disarmed, 0, "")
}

func TestAFailingOutputEndsACalibration(t *testing.T) {
	b := newBench(t, safety.Config{})
	b.ok(b.Calibrate(b.now, driver))
	b.Health(b.now, topic.Health{Part: topic.Throttle, Fault: "the chip is gone"})
	b.expect(topic.Disarmed, 0, "the chip is gone")
	if b.Calibrate(b.now, driver) == nil {
		t.Error("it began again")
	}
}

func TestAPilotThatWaitsAtAnObstacleIsBlockedToo(t *testing.T) {
	b := piloted(t)
	b.Limit(b.now, sensor, topic.Limit{Name: "wall", Seconds: 5, Reverse: 1})
	b.pass(2*time.Second, func() { b.rest(); _ = b.Pilot(b.now, robot, b.command(0)) })
	b.expect(topic.Disarmed, 0, "blocked: wall")
}

func TestOnADifferentialDriveSteeringCountsAsThrottle(t *testing.T) {
	b := newBench(t, safety.Config{MotorsSteer: true})
	turn := func() topic.Command { return topic.Command{Tick: topic.TickAt(b.now), Steer: 1} }
	expectTurn := func(when string, want float64) {
		t.Helper()
		if out := b.Output(); out.Live(b.now) && out.Steer != want {
			t.Errorf("%s: turns at %v, want %v", when, out.Steer, want)
		}
	}
	_ = b.Manual(b.now, driver, turn())
	b.refused(b.Arm(b.now, driver), safety.ErrThrottleHeld)
	b.pass(time.Second, nil)
	b.ok(b.Arm(b.now, driver))
	b.ok(b.Manual(b.now, driver, turn()))
	expectTurn("held while arming", 0)
	b.rest()
	b.pass(time.Second, nil)
	b.pass(safety.Ramp, func() { b.ok(b.Manual(b.now, driver, turn())) })
	b.expect(topic.Holding, 0, "let go")

	b.pass(2*safety.Ramp, b.rest)
	b.Offer(b.now, robot, topic.Offer{Name: "test"})
	for want, mode := range map[float64]topic.Mode{0: {Mode: "test", SteeringOnly: true}, 0.2: {Mode: "test", Speed: new(0.2)}} {
		b.ok(b.Mode(b.now, driver, mode))
		b.ok(b.Pilot(b.now, robot, turn()))
		b.expect(topic.Armed, 0, "")
		expectTurn("under a pilot", want)
	}
}
