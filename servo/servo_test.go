package servo

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/internal/outputtest"
	"github.com/carctl/carctl/topic"
)

var (
	pin   = gpiotest.Address("pwm:12")
	buggy = Config{Output: pin, LeftUS: 1900, CenterUS: 1500, RightUS: 1100}
)

func TestTrimMovesTheCentreAndNeverTheEnds(t *testing.T) {
	for _, c := range []struct {
		left, right gpio.Micros
		trim, steer float64
		want        gpio.Micros
	}{
		{1900, 1100, 0, 0.5, 1300},
		{1900, 1100, 40, 0, 1460},
		{1100, 1900, 40, 0, 1540},
		{1900, 1100, 40, 1, 1100},
		{1900, 1100, 40, -1, 1900},
		{1900, 1100, 40, -0.5, 1680},
		{1600, 1400, 200, 0, 1400},
		{1900, 1100, 0, math.Inf(1), 1100},
		{1900, 1100, 0, math.NaN(), 1500},
	} {
		config := Config{LeftUS: c.left, CenterUS: 1500, RightUS: c.right, TrimUS: c.trim}
		if got := config.Pulse(c.steer); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestValidateNamesTheKey(t *testing.T) {
	for key, spoil := range map[string]func(*Config){
		"":          func(*Config) {},
		"output":    func(c *Config) { c.Output = gpiotest.Address("gpio:17") },
		"left_us":   func(c *Config) { c.LeftUS = 460 },
		"right_us":  func(c *Config) { c.RightUS = 0 },
		"center_us": func(c *Config) { c.CenterUS = 1950 },
		"trim_us":   func(c *Config) { c.TrimUS = math.NaN() },
	} {
		config := buggy
		spoil(&config)
		if err := config.Validate(); outputtest.BlamedKey(err) != key || (err == nil) != (key == "") {
			t.Errorf("got %v, want blame on %q", err, key)
		}
	}
}

func TestSteeringFollowsTheGateAndTheTrim(t *testing.T) {
	b := outputtest.New(t)
	b.Must(b.Start(&Verticle{Config: buggy, Board: b.Board}))
	b.Want(gpio.WritePulse(pin, 1500))
	b.Must(topic.SteeringTrim.Publish(b.Gate, topic.Trim{TrimUS: 40}))
	b.Advance(0)
	b.Want(gpio.WritePulse(pin, 1460))

	b.Send(topic.Output{Steer: 0.5})
	b.Want(gpio.WritePulse(pin, 1280))
	b.Advance(time.Second)
	b.Want(gpio.WritePulse(pin, 1280))
	b.WantFault(topic.Steering, "")
	if len(b.Health) != 51 {
		t.Errorf("%d reports in a second", len(b.Health))
	}
}

func TestAProbeLastsUntilItsDeadline(t *testing.T) {
	probe := topic.Output{Probe: topic.Probe{Output: topic.Steering, PulseUS: 2100}}
	for rest, v := range map[gpio.Write]*Verticle{
		gpio.WritePulse(pin, 1500): {Config: buggy},
		gpio.WriteOff(pin):         {Config: Config{Output: pin}, Unconfirmed: true},
	} {
		b := outputtest.New(t)
		v.Board = b.Board
		b.Must(b.Start(v))
		b.Send(topic.Output{Probe: topic.Probe{Output: topic.Throttle, PulseUS: 1600}})
		b.Want(rest)
		b.Send(probe)
		b.Advance(outputtest.CommandLife - time.Millisecond)
		b.Want(gpio.WritePulse(pin, 2100))
		b.Advance(time.Millisecond)
		b.Want(rest)
		b.Send(probe)
		b.Must(b.Close())
		b.Want(rest)
	}
}

func TestAnUnconfirmedCarDoesNotSteer(t *testing.T) {
	b := outputtest.New(t)
	b.Must(b.Start(&Verticle{Config: buggy, Board: b.Board, Unconfirmed: true}))
	b.Send(topic.Output{Steer: 1})
	b.Want(gpio.WriteOff(pin))
}

func TestAFailingOutputIsAFaultUntilItMends(t *testing.T) {
	b := outputtest.New(t)
	b.Must(b.Start(&Verticle{Config: buggy, Board: b.Board}))
	b.Board.Fail(pin, errors.New("wire off"))
	b.Send(topic.Output{Steer: 1})
	b.Advance(80 * time.Millisecond)
	b.WantFault(topic.Steering, "")
	b.Advance(20 * time.Millisecond)
	b.WantFault(topic.Steering, "wire off")
	b.Board.Fail(pin, nil)
	b.Advance(topic.Period)
	b.WantFault(topic.Steering, "")
	b.Want(gpio.WritePulse(pin, 1100))
}

func TestStartRefusals(t *testing.T) {
	b := outputtest.New(t)
	missing := errors.New("no such output")
	b.Board.Fail(pin, missing)
	if err := b.Start(&Verticle{Config: buggy, Board: b.Board}); !errors.Is(err, missing) {
		t.Errorf("a missing output gave %v", err)
	}
	if err := b.Start(&Verticle{Config: buggy, Board: &gpiotest.Board{Real: true}}); err == nil || !strings.Contains(err.Error(), "lockstep") {
		t.Errorf("a physical board gave %v", err)
	}
}
