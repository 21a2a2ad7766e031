package doctor

import (
	"reflect"
	"strings"
	"testing"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/car/kit"
	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/topic"
)

func TestTheCarUnderTestHasNothingToBrakeBy(t *testing.T) {
	p := newPi(t)
	p.write(configFile, escCar+`[sensors.lidar]
model = "ld19"
[sensors.sonar]
trigger = "gpio:23"
echo = "gpio:24"
[sensors.battery]
low_volts = 6.6
`)
	test, err := p.Failsafe()
	pitest.Must(t, err)
	if s := test.config.Sensors; s.Has(topic.Lidar) || s.Has(topic.Sonar) || !s.Has(topic.BatteryMonitor) {
		t.Errorf("%+v", s)
	}
}

func TestTheCarUnderTestGetsTheSameSettings(t *testing.T) {
	texts := []string{
		escCar + "limit = 0.05\n[chassis]\nspeed_curve = [[0.1, 0.9]]\n[sensors.imu]\nbus = 0\n[sensors.encoder]\npin = \"gpio:4\"\nmetres_per_pulse = 0.01\n",
		"name = \"tank\"\n[throttle]\nkind = \"differential\"\nstandby = \"gpio:4\"\n" +
			"[throttle.left]\nkind = \"hbridge\"\nin1 = \"pwm:12\"\nin2 = \"pwm:13\"\n[throttle.right]\nkind = \"hbridge\"\nin1 = \"pwm:18\"\nin2 = \"pwm:19\"\n",
	}
	for _, name := range kit.Names() {
		text, err := kit.Config(name, "buggy")
		pitest.Must(t, err)
		texts = append(texts, string(text))
	}
	for _, text := range texts {
		config, err := car.Parse("car.toml", []byte(text))
		pitest.Must(t, err)
		// In place of the car, a program that shows its settings and ends.
		program := pitest.Fake(t, map[string]string{"carctl": `cat "$3" >&2`}) + "/carctl"
		_, err = startSubject(t.Context(), program, config, t.TempDir())
		_, shown, _ := strings.Cut(err.Error(), "did not start: ")
		if copied, err := car.Parse("the copy", []byte(shown)); err != nil || !reflect.DeepEqual(copied, config) {
			t.Errorf("%v: this\n%s\nbecame\n%s", err, text, shown)
		}
	}
}
