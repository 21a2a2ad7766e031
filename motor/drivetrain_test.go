package motor

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

// wires holds the last value written to each output, by its name.
type wires map[string]float64

func (w wires) apply(writes ...gpio.Write) wires {
	for _, write := range writes {
		w[write.Address.String()] = write.Value
	}
	return w
}

func live(out topic.Output) topic.Output {
	out.Deadline = 1e9
	return out
}

func TestBridgeWires(t *testing.T) {
	const standby = threeWire + `standby = "gpio:25"`
	for _, c := range []struct {
		table string
		out   topic.Output
		want  wires
	}{
		{standby, live(topic.Output{Throttle: 0.3}), wires{"pwm:13": 0.3, "gpio:23": 1, "gpio:24": 0, "gpio:25": 1}},
		{standby, live(topic.Output{Throttle: -0.2}), wires{"pwm:13": 0.2, "gpio:23": 0, "gpio:24": 1, "gpio:25": 1}},
		{standby, live(topic.Output{Brake: 0.5}), wires{"pwm:13": 0.5, "gpio:23": 1, "gpio:24": 1, "gpio:25": 1}},
		{standby, topic.Output{Throttle: 0.3}, wires{"pwm:13": 0, "gpio:23": 0, "gpio:24": 0, "gpio:25": 0}},
		{twoPWM, live(topic.Output{Throttle: 0.3}), wires{"pwm:12": 0.3, "pwm:13": 0}},
		{twoPWM, live(topic.Output{Throttle: -0.2}), wires{"pwm:12": 0, "pwm:13": 0.2}},
		{twoPWM, live(topic.Output{Brake: 1}), wires{"pwm:12": 1, "pwm:13": 1}},
	} {
		config := decode(c.table)
		got := wires{}.apply(newDrivetrain(config).step(0, c.out)...)
		stopped := wires{}.apply(config.Stop()...)
		for name, want := range c.want {
			if value, ok := stopped[name]; got[name] != want || !ok || value != 0 {
				t.Errorf("%s %+v: got %v, and the stop is %v", c.table, c.out, got, stopped)
			}
		}
	}
}

func TestABridgeNeverReversesBetweenTwoWrites(t *testing.T) {
	reversing := map[string]func(wires) bool{
		threeWire: func(w wires) bool { return w["pwm:13"] > 0 && w["gpio:24"] > w["gpio:23"] },
		twoPWM:    func(w wires) bool { return w["pwm:13"] > w["pwm:12"] },
	}
	outputs := rapid.SampledFrom([]topic.Output{{}, {Throttle: 0.1}, {Throttle: 1}, {Brake: 0.2}, {Brake: 1}})
	rapid.Check(t, func(t *rapid.T) {
		table := rapid.SampledFrom([]string{threeWire, twoPWM}).Draw(t, "table")
		train, state := newDrivetrain(decode(table)), wires{}
		var writes []gpio.Write
		for _, out := range rapid.SliceOfN(outputs, 2, 20).Draw(t, "outputs") {
			writes = append(writes, train.step(0, live(out))...)
		}
		for _, write := range append(writes, train.stop...) {
			if reversing[table](state.apply(write)) {
				t.Fatalf("reverse after %v: %v", write, state)
			}
		}
	})
}

func TestDifferentialDriveSteers(t *testing.T) {
	for _, c := range []struct {
		out         topic.Output
		left, right float64
	}{
		{topic.Output{Throttle: 0.3}, 1650, 1650},
		{topic.Output{Throttle: 0.3, Steer: 1}, 1650, 1500},
		{topic.Output{Steer: -1}, 1350, 1650},
		{topic.Output{Steer: 1, Brake: 1}, 1500, 1500},
		{topic.Output{Steer: 1, Probe: topic.Probe{Output: topic.Throttle, PulseUS: 1520}}, 1520, 1500},
		{topic.Output{Probe: topic.Probe{Output: topic.Steering, PulseUS: 1520}}, 1500, 1520},
	} {
		train := newDrivetrain(decode(twoESCs))
		train.step(0, topic.Output{})
		if got := (wires{}).apply(train.step(2000*ms, live(c.out))...); got["pwm:12"] != c.left || got["pwm:13"] != c.right {
			t.Errorf("%+v: got %v", c.out, got)
		}
		if got := train.step(2001*ms, c.out); !slices.Equal(got, train.stop) {
			t.Errorf("%+v moves the car after its deadline: %v", c.out, got)
		}
	}
}

func TestTheMixNeverExceedsTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.Float64Range(0.01, 1).Draw(t, "limit")
		throttle := rapid.Float64Range(-1, 1).Draw(t, "throttle")
		left, right := mix(throttle, rapid.Float64Range(-1, 1).Draw(t, "steer"), limit)
		if math.Abs(left) > limit || math.Abs(right) > limit || math.Abs(left+right)/2 > math.Abs(throttle)+1e-12 {
			t.Fatalf("left %v, right %v", left, right)
		}
	})
}
