package donkey_test

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/car/donkey"
)

//go:embed testdata/myconfig.py
var myconfig string

const (
	defaults = "pca9685:1:0x40:1 1877 1530 1183, esc pca9685:1:0x40:0 2040 1510 898"
	mine     = "pca9685:1:0x41:3 1224 1530 1836, esc pca9685:1:0x41:2 1958 1530 1020"
)

func convert(source string) (string, error) {
	result, err := donkey.Convert(source, "donkey")
	if err != nil {
		return "", err
	}
	c, err := car.Parse("car.toml", result.TOML)
	if err != nil || c.Throttle.Confirmed() {
		return "", fmt.Errorf("the result is broken, or would arm: %w", err)
	}
	s, m := c.Steering, c.Throttle
	return fmt.Sprintln(s.Output, s.LeftUS, s.CenterUS, fmt.Sprint(s.RightUS, ","), m.Kind, m.Output, m.ForwardUS, m.UnconfirmedNeutralUS, m.ReverseUS), nil
}

func TestCountsAtSixtyHertzBecomeMicroseconds(t *testing.T) {
	stoppedAt := func(us string) string { return strings.Replace(defaults, "1510", us, 1) }
	for source, want := range map[string]string{
		myconfig: mine,
		strings.ReplaceAll(myconfig, "\n", "\r\n"):                                                             mine,
		strings.ReplaceAll(myconfig, `"`, "'"):                                                                 mine,
		myconfig + "STEERING_LEFT_PWM = 400":                                                                   mine,
		myconfig + "DRIVE_TRAIN_TYPE='I2C_SERVO'":                                                              defaults,
		myconfig + "PWM_STEERING_THROTTLE['THROTTLE_STOPPED_PWM'] = 380":                                       strings.Replace(mine, "1958 1530", "1958 1550", 1),
		"# STEERING_LEFT_PWM = 400":                                                                            defaults,
		"'''\nTHROTTLE_STOPPED_PWM = 400\n'''":                                                                 defaults,
		"if x: y = 1; THROTTLE_STOPPED_PWM = 400":                                                              defaults,
		"if x:\n\tTHROTTLE_STOPPED_PWM = 400":                                                                  defaults,
		"THROTTLE_STOPPED_PWM = 300 + 100":                                                                     defaults,
		"THROTTLE_STOPPED_PWM = 380\nTHROTTLE_STOPPED_PWM=400 # again":                                         stoppedAt("1632"),
		"A = '#'; THROTTLE_STOPPED_PWM: int = \\\n  (400)":                                                     stoppedAt("1632"),
		"THROTTLE_REVERSE_PWM = 370":                                                                           "pca9685:1:0x40:1 1877 1530 1183, esc-forward pca9685:1:0x40:0 2040 1510 0",
		"STEERING_CHANNEL = 0\nTHROTTLE_CHANNEL = 1\nPCA9685_I2C_ADDR = 0x60\nPCA9685_I2C_BUSNUM = None":       "pca9685:1:0x60:0 1877 1530 1183, esc pca9685:1:0x60:1 2040 1510 898",
		"PWM_STEERING_PIN = 'RPI_GPIO.BOARD.33'\nPWM_THROTTLE_PIN = 'PIGPIO.BCM.18'\nPWM_THROTTLE_SCALE = 1.1": "pwm:13 1872 1526 1180, esc pwm:18 2238 1656 985",
	} {
		if got, err := convert(source); err != nil || got != want+"\n" {
			t.Errorf("%q:\n got %s%v\nwant %s", source, got, err, want)
		}
	}
}

func TestSkippedLinesAndDefaultsAreListed(t *testing.T) {
	result, err := donkey.Convert(strings.Replace(myconfig, "480", "int(input())", 1)+"PI_PASSWD = 'secret'", "donkey")
	var lines []string
	for _, skipped := range result.Skipped {
		lines = append(lines, strings.Fields(skipped)[1])
	}
	if err != nil || !slices.Equal(lines, []string{"4", "7", "8", "17", "21"}) || strings.Contains(fmt.Sprint(result.Skipped), "secret") {
		t.Errorf("skipped %q, %v", result.Skipped, err)
	}
	if !slices.Equal(result.Defaults, []string{"THROTTLE_FORWARD_PWM = 500"}) {
		t.Errorf("defaults %q", result.Defaults)
	}
}

func TestWhatCannotBeConvertedGivesLineAndCure(t *testing.T) {
	for source, want := range map[string]string{
		"":                                                    "1: this is no Donkeycar calibration",
		"\nDRIVE_TRAIN_TYPE = 'DC_TWO_WHEEL'":                 "2: DRIVE_TRAIN_TYPE is \"DC_TWO_WHEEL\", and only a servo with an ESC",
		"\nSTEERING_LEFT_PWM = 1900":                          "2: STEERING_LEFT_PWM makes a pulse of 7752 µs",
		"\nSTEERING_LEFT_PWM = '460'":                         "2: STEERING_LEFT_PWM must be a value like 460",
		"\nTHROTTLE_STOPPED_PWM = 600":                        "2: THROTTLE_STOPPED_PWM must lie between",
		"\nTHROTTLE_CHANNEL = 1":                              "2: THROTTLE_CHANNEL is the output that steers too",
		"\nPWM_THROTTLE_PIN = 'PIGPIO.BCM.4'":                 "only GPIO 12, 13, 18 and 19",
		"\nPWM_THROTTLE_PIN = 'FOO'":                          "2: PWM_THROTTLE_PIN must name a pin",
		"\nA = '''\nSTEERING_CHANNEL = 1":                     "2: a quote is never closed",
		strings.Replace(myconfig, "False", "True", 1):         "13: PWM_STEERING_INVERTED is True",
		strings.Replace(myconfig, "}", "# }", 1):              "10: this { is never closed",
		strings.Replace(myconfig, "PWM_STEERING_T", "# P", 1): "20: this } closes nothing",
	} {
		if _, err := convert(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func FuzzAConversionAlwaysLoads(f *testing.F) {
	f.Add(myconfig)
	f.Add("STEERING_CHANNEL = 2; x = {'a': (1)}\nx['a'] = -.5")
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := convert(source); err != nil && strings.HasPrefix(err.Error(), "the result") {
			t.Fatal(err)
		}
	})
}
