package motor

import (
	"fmt"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/carctl/carctl/internal/seeded"
	"github.com/carctl/carctl/topic"
)

const ms = time.Millisecond

// testCar is an ESC and a car, modelled apart from the code under test. The ESC
// reads the wire once in each 20 ms frame, and knows nothing else.
type testCar struct {
	kind         Kind
	deadBand     float64       // the true one, in microseconds
	frameOffset  time.Duration // of the hardware's frames from the worker's timer
	neutralClear time.Duration // a wait in neutral that enables reverse; 0 for never
	sensorLag    time.Duration // negative for a car with no speed sensor

	train *drivetrain
	now   time.Duration
	wire  float64

	reverseBrakes, hasBraked bool
	neutralFor               time.Duration
	push, brake, speed       float64
	speeds                   []float64 // for each millisecond
	backedUp                 bool
}

func newCar(table string) *testCar {
	c := decode(table + "arming_seconds = 0")
	return &testCar{kind: c.Kind, deadBand: 30, sensorLag: -1, train: newDrivetrain(c), wire: 1500}
}

func (c *testCar) readFrame() {
	share := (c.wire - 1500) / 500
	c.push, c.brake = 0, 0
	if math.Abs(c.wire-1500) <= c.deadBand {
		c.neutralFor += 20 * ms
		if c.hasBraked || c.neutralClear > 0 && c.neutralFor >= c.neutralClear {
			c.reverseBrakes = false
		}
		return
	}
	c.neutralFor = 0
	switch {
	case share > 0:
		c.push, c.reverseBrakes, c.hasBraked = share, true, false
	case c.kind == ESC && c.reverseBrakes:
		c.brake, c.hasBraked = -share, true
	default:
		c.push = share
	}
}

// run gives the car one output, which the worker rewrites every period.
func (c *testCar) run(d time.Duration, out topic.Output) {
	const acceleration, drag = 12.0, 0.3
	out.Deadline = topic.TickAt(c.now + d)
	for start := c.now; c.now < start+d; c.now += ms {
		c.speeds = append(c.speeds, c.speed)
		if taken := c.now - c.sensorLag; c.sensorLag >= 0 && taken >= 0 && taken%(50*ms) == 0 {
			c.train.measure(topic.Odometry{Tick: topic.TickAt(taken), Speed: c.speeds[taken/ms]})
		}
		if c.now == start || c.now%topic.Period == 0 {
			c.wire = c.train.step(c.now, out)[0].Value
		}
		if c.now%(20*ms) == c.frameOffset {
			c.readFrame()
		}
		c.speed += c.push * acceleration / 1000
		c.speed -= math.Copysign(min(math.Abs(c.speed), (c.brake*acceleration+drag)/1000), c.speed)
		c.backedUp = c.backedUp || c.speed < 0 || c.kind == ESC && c.push < 0
	}
}

func anyCar(t *rapid.T) *testCar {
	table := rapid.SampledFrom([]string{braked, direct}).Draw(t, "table")
	stated := rapid.SampledFrom([]int{0, 20, 80}).Draw(t, "stated dead band")
	car := newCar(table + fmt.Sprintf("dead_band_us = %d;", stated))
	car.deadBand = float64(rapid.IntRange(0, max(stated, 50)).Draw(t, "true dead band"))
	car.frameOffset = time.Duration(rapid.IntRange(0, 19).Draw(t, "frame offset")) * ms
	car.neutralClear = rapid.SampledFrom([]time.Duration{0, 20 * ms, 500 * ms}).Draw(t, "neutral clears")
	car.sensorLag = rapid.SampledFrom([]time.Duration{-1, 0, 40 * ms, 90 * ms}).Draw(t, "sensor lag")
	return car
}

// driveAtRandom mixes throttle, brakes, stops and failed writes.
func driveAtRandom(t *rapid.T, car *testCar, throttles ...float64) {
	for range rapid.IntRange(1, 30).Draw(t, "steps") {
		var out topic.Output
		switch rapid.IntRange(0, 5).Draw(t, "action") {
		case 0, 1:
			out.Throttle = rapid.SampledFrom(throttles).Draw(t, "throttle")
		case 2, 3:
			out.Brake = rapid.SampledFrom([]float64{0.001, 0.1, 0.5, 1}).Draw(t, "brake")
		case 4:
			car.train.interrupt(false)
		}
		car.run(rapid.SampledFrom([]time.Duration{ms, 15 * ms, 25 * ms, 110 * ms, 400 * ms, 1300 * ms}).Draw(t, "for"), out)
	}
}

func TestNoSequenceOfBrakesAndStopsBacksUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			car := anyCar(t)
			driveAtRandom(t, car, 0.001, 0.05, 0.13, 0.3, 1)
			if car.backedUp {
				t.Fatal("the car backed up")
			}
		}
	})
}

func TestBrakingAfterReverseNeverBacksUpFurther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		car := anyCar(t)
		car.kind, car.train = ESC, newCar(braked).train
		car.deadBand = min(car.deadBand, 50)
		driveAtRandom(t, car, -0.3, -0.05, 0.05, 0.3)
		car.run(20*ms, topic.Output{Brake: 1})
		for range 60 {
			if car.run(20*ms, topic.Output{Brake: 1}); car.push != 0 {
				t.Fatalf("the brake drives the motor at %v", car.push)
			}
		}
	})
}

func TestOneRequestReversesWhateverCameBefore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		car := anyCar(t)
		driveAtRandom(t, car, -0.3, -0.05, 0.05, 0.3)
		car.run(1500*ms, topic.Output{Throttle: -0.2})
		if car.push >= 0 {
			t.Fatalf("the ESC does not reverse on %v us", car.wire)
		}
	})
}

func TestABrakeIsOneLimitedPulseForEachForwardRun(t *testing.T) {
	forward, brake, neutral := topic.Output{Throttle: 0.3}, topic.Output{Brake: 1}, topic.Output{}
	car := newCar(braked)
	for i, step := range []struct {
		out  topic.Output
		time time.Duration
		want float64
	}{
		{brake, 100 * ms, 1500},
		{forward, time.Second, 1650},
		{brake, 990 * ms, 1000},
		{brake, 40 * ms, 1500},
		{brake, time.Second, 1500},
		{forward, time.Second, 1650},
		{topic.Output{Brake: 0.5}, 100 * ms, 1220},
		{neutral, ms, 1500},
		{brake, ms, 1500},
		{forward, time.Second, 1650},
		{neutral, ms, 1500},
		{brake, ms, 1500},
	} {
		if car.run(step.time, step.out); car.wire != step.want {
			t.Fatalf("step %d: %v us, want %v", i, car.wire, step.want)
		}
	}
}

func TestADirectESCBrakesOnlyOnFreshForwardSpeed(t *testing.T) {
	car := newCar(direct)
	car.run(time.Second, topic.Output{Throttle: 0.3})
	if car.run(20*ms, topic.Output{Brake: 1}); car.wire != 1500 {
		t.Errorf("with no sensor: %v us", car.wire)
	}
	car.sensorLag = 0
	if car.run(100*ms, topic.Output{Brake: 1}); car.wire >= 1200 {
		t.Errorf("at %v m/s: %v us", car.speed, car.wire)
	}
	car.sensorLag = -1
	if car.run(120*ms, topic.Output{Brake: 1}); car.wire != 1500 || car.speed < 0.5 {
		t.Errorf("with a stale reading at %v m/s: %v us", car.speed, car.wire)
	}
	car.sensorLag = 0
	if car.run(time.Second, topic.Output{Brake: 1}); car.speed > 0.2 || car.backedUp {
		t.Errorf("the brake ended at %v m/s", car.speed)
	}
}

func TestPulseWidths(t *testing.T) {
	const mirrored = `kind = "esc-direct"; output = "pwm:13"; forward_us = 1100; neutral_us = 1500; reverse_us = 2000;`
	for _, c := range []struct {
		table string
		out   topic.Output
		want  float64
	}{
		{braked, topic.Output{Throttle: 0.3}, 1650},
		{braked, topic.Output{Throttle: 7}, 2000},
		{braked, topic.Output{Throttle: math.NaN()}, 1500},
		{braked + "dead_band_us = 100;", topic.Output{}, 1500},
		{braked + "dead_band_us = 100;", topic.Output{Throttle: 0.25}, 1700},
		{braked + "limit = 0.05;", topic.Output{Throttle: -0.01}, 1475},
		{direct, topic.Output{Throttle: -0.123456}, 1438.272},
		{direct, topic.Output{Throttle: 1, Brake: 0.1}, 1500},
		{mirrored, topic.Output{Throttle: 0.5}, 1300},
		{mirrored, topic.Output{Throttle: -0.5}, 1750},
		{forwardOnly, topic.Output{Throttle: 0.3}, 1300},
		{forwardOnly, topic.Output{Throttle: -1}, 1000},
		{forwardOnly, topic.Output{Brake: 1}, 1000},
	} {
		car := newCar(c.table)
		if car.run(ms, c.out); math.Abs(car.wire-c.want) > 1e-9 || math.IsNaN(car.wire) {
			t.Errorf("%s %+v: %v us, want %v", c.table, c.out, car.wire, c.want)
		}
	}
}
