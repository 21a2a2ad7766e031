package wizard

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	_ "github.com/carctl/carctl/internal/seeded"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

var nothingFound = Options{Detect: func(Tables) []sensor.Found { return nil }}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func answer(t failer, q Question, choice string, value float64) Question {
	t.Helper()
	next, err := q.Answer(choice, value)
	if err != nil {
		t.Fatalf("%s: %s=%v: %v", q.Step.Name, choice, value, err)
	}
	return next
}

// accept gives answers, leaving each dial where it starts.
func accept(t failer, q Question, choices ...string) Question {
	t.Helper()
	for _, choice := range choices {
		var value float64
		if q.Step.Dial != nil {
			value = q.Step.Dial.Value
		}
		q = answer(t, q, choice, value)
	}
	return q
}

// esc is what an owner sees of an ESC behind a PCA9685 with a wrong clock.
type esc struct {
	clock, deadBand, forward float64
	kind                     motor.Kind
}

// turns gives the way that the wheels turn, from rest.
func (e esc) turns(pulse float64) float64 {
	offset := (pulse*e.clock - 1500) * e.forward
	if math.Abs(offset) <= e.deadBand || offset < 0 && e.kind == motor.ESCForward {
		return 0
	}
	return math.Copysign(1, offset)
}

// search moves a dial one step at a time, until the wheels do as wanted.
func (e esc) search(q Question, from, direction float64, turning bool) (value, way float64, found bool) {
	for dial := q.Step.Dial; from >= dial.Min && from <= dial.Max; from += direction * dial.Step {
		if way := e.turns(q.Step.Trial.Probe(0, from).PulseUS); way != 0 == turning {
			return from, way, true
		}
	}
	return q.Step.Dial.Value, 0, false
}

func TestNeutralIsFoundWithTheClockFifteenPercentOff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := esc{
			clock:    rapid.SampledFrom([]float64{0.85, 0.92, 1, 1.08, 1.15}).Draw(t, "clock"),
			deadBand: rapid.Float64Range(15, 80).Draw(t, "dead band"),
			forward:  rapid.SampledFrom([]float64{1, -1}).Draw(t, "forward"),
			kind:     rapid.SampledFrom([]motor.Kind{motor.ESC, motor.ESCDirect, motor.ESCForward}).Draw(t, "kind"),
		}
		q := accept(t, Begin(Tables{}, nothingFound), "lifted", "donkeycar", "steers", "set", "set", "set")
		// Every ESC beeps only within its dead band, as a reversing one is still only there.
		still, _, _ := esc{e.clock, e.deadBand, 1, motor.ESC}.search(q, q.Step.Dial.Min, 1, false)
		q = answer(t, q, "set", still)
		value, way, _ := e.search(q, q.Step.Dial.Min, 1, true)
		q = answer(t, q, map[float64]string{1: "forward", -1: "backward", 0: "never"}[way], value)
		value, _, found := e.search(q, q.Step.Dial.Max, -1, true)
		q = answer(t, q, map[bool]string{true: "turns", false: "never"}[found], value)
		if e.kind != motor.ESCForward {
			if first, then := e.turns(q.Step.Trial.Probe(2, 0).PulseUS), e.turns(q.Step.Trial.Probe(4, 0).PulseUS); first != 1 || then != -1 {
				t.Fatalf("the trial of the kind turns the wheels %v, then %v", first, then)
			}
			q = accept(t, q, map[motor.Kind]string{motor.ESC: "brakes", motor.ESCDirect: "reverses"}[e.kind])
		}
		if e.turns(q.Step.Trial.Probe(0, 1).PulseUS) != 1 {
			t.Fatalf("the least throttle does not go forward")
		}

		got := accept(t, q, "set", "done", "save").Draft.Throttle
		tolerance := 5.0
		if e.kind == motor.ESCForward {
			tolerance = e.deadBand + 0.001
		}
		if err := got.Validate(); err != nil || got.Kind != e.kind || math.Abs(float64(got.NeutralUS)*e.clock-1500) > tolerance || e.turns(float64(got.ForwardUS)) != 1 {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func bridge(pwm, in1, in2 string) *motor.Config {
	return &motor.Config{Kind: motor.HBridge, Output: gpiotest.Address(pwm), In1: gpiotest.Address(in1), In2: gpiotest.Address(in2)}
}

func tank() Tables {
	return Tables{Throttle: motor.Config{
		Kind: motor.Differential, Unconfirmed: true,
		Left: bridge("pwm:12", "gpio:5", "gpio:6"), Right: bridge("pwm:13", "gpio:20", "gpio:21"),
	}}
}

func TestADifferentialDriveIsAskedOfEachSide(t *testing.T) {
	present := tank()
	q := accept(t, Begin(present, nothingFound), "lifted", "keep", "sides", "backward", "forward")
	if q.Step.Trial.Output != topic.Steering || q.Draft.Throttle.Confirmed() {
		t.Fatalf("the right motor is tried by %+v, with %+v", q.Step.Trial, q.Draft.Throttle)
	}
	got := accept(t, q, "forward", "set", "done", "save").Draft.Throttle
	if !got.Confirmed() || *got.Left != *bridge("pwm:13", "gpio:21", "gpio:20") || *got.Right != *present.Throttle.Left {
		t.Errorf("got %+v and %+v", got.Left, got.Right)
	}
	if !reflect.DeepEqual(present, tank()) {
		t.Error("the settings in effect were changed")
	}
}

func TestAnyAnswersLeadToValidSettingsAndPossibleProbes(t *testing.T) {
	escs := Tables{Throttle: motor.Config{
		Kind: motor.Differential,
		Left: &motor.Config{Kind: motor.ESCDirect, Output: gpiotest.Address("pwm:12")}, Right: &motor.Config{Kind: motor.ESCForward, Output: gpiotest.Address("pwm:13")},
	}}
	rapid.Check(t, func(t *rapid.T) {
		q := Begin(rapid.SampledFrom([]Tables{{}, tank(), escs}).Draw(t, "car"), nothingFound)
		for range 60 {
			var value float64
			if dial := q.Step.Dial; dial != nil {
				value = rapid.SampledFrom([]float64{dial.Min, dial.Value, dial.Max}).Draw(t, "value")
			}
			if trial := q.Step.Trial; trial != nil {
				if err := (topic.ProbeCommand{Probe: trial.Probe(rapid.Float64Range(0, 6).Draw(t, "held"), value)}).Validate(); err != nil {
					t.Fatalf("%s: %v", q.Step.Name, err)
				}
			}
			next, err := q.Answer(rapid.SampledFrom(q.Step.Choices).Draw(t, "choice").ID, value)
			if err != nil {
				continue
			}
			if q = next; q.Draft.wired() {
				err = q.Draft.Throttle.Validate()
				if err == nil && !q.Draft.Throttle.Steers() {
					err = q.Draft.Steering.Validate()
				}
			}
			if err != nil || q.Done && !q.Draft.Throttle.Confirmed() {
				t.Fatalf("%+v: %v", q.Draft.Throttle, err)
			}
			if q.Done {
				return
			}
		}
	})
}

func TestAnswersThatCannotBeRightAreRefused(t *testing.T) {
	left := accept(t, Begin(Tables{}, nothingFound), "lifted", "pi-pwm", "steers", "set")
	shorter := accept(t, left, "set", "set", "set", "never")
	for _, c := range []struct {
		q      Question
		choice string
		value  float64
		want   string
	}{
		{left, "set", 1510, "turn the wheels further"},
		{left, "set", 2400, "must be from 800 to 2200"},
		{left, "set", math.NaN(), "must be from"},
		{shorter, "never", 1400, "has not gone forward"},
	} {
		if _, err := c.q.Answer(c.choice, c.value); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%v: got %v", c.choice, c.value, err)
		}
	}
}

func TestSensorsAreTurnedOnAndOff(t *testing.T) {
	present := tank()
	present.Sensors.Camera = &sensor.CameraConfig{Model: sensor.PiCamera, FPS: 12}
	lidar := sensor.Found{Sensor: topic.Lidar, Settings: map[string]any{"sensors.lidar.model": sensor.LD19}}
	q := accept(t, Begin(present, Options{Detect: func(Tables) []sensor.Found { return []sensor.Found{lidar} }}), "lifted", "keep", "forward", "forward", "set")
	if q = accept(t, q, "on-lidar-0", "off-camera"); q.Draft.Sensors.Has(topic.Camera) {
		t.Error("the camera is still on")
	}
	q = accept(t, q, "on-camera-1", "sonar", "set", "set", "encoder", "set", "set")
	want := sensor.Config{
		Camera:  present.Sensors.Camera,
		Lidar:   &sensor.LidarConfig{Model: sensor.LD19},
		Sonar:   &sensor.SonarConfig{Trigger: gpio.Address{Kind: gpio.GPIO, Pin: 23}, Echo: gpio.Address{Kind: gpio.GPIO, Pin: 24}},
		Encoder: &sensor.EncoderConfig{Pin: gpio.Address{Kind: gpio.GPIO, Pin: 17}, MetresPerPulse: 0.01},
	}
	if !reflect.DeepEqual(q.Draft.Sensors, want) {
		t.Errorf("got %+v", q.Draft.Sensors)
	}
}
