package gpio

import (
	"strings"
	"testing"
)

func TestAddressesAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"pwm:12":                "pwm:12",
		" PWM : 13\t":           "pwm:13",
		"Gpio:017":              "gpio:17",
		"gpio:0":                "gpio:0",
		"PCA9685:1:0X4A:15":     "pca9685:1:0x4a:15",
		"pca9685: 1 : 64 : 010": "pca9685:1:0x40:10",
		" ":                     "",
	} {
		var a Address
		if err := a.UnmarshalText([]byte(text)); err != nil || a.String() != want || a.IsZero() != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", text, a, err, want)
		}
	}
}

func TestBadAddressesNameTheCure(t *testing.T) {
	for text, cure := range map[string]string{
		"":                   `"pwm:12"`,
		"12":                 `"pwm:12"`,
		"pwm:32":             "GPIO 12, 13, 18 and 19",
		"gpio:28":            "0 to 27",
		"gpio:-1":            "0 to 27",
		"pca9685:0x40:1":     "bus, address, channel",
		"pca9685:one:0x40:1": "I2C bus",
		"pca9685:1:40:1":     "with its 0x",
		"pca9685:1:0x40:16":  "0 to 15",
	} {
		if _, err := ParseAddress(text); err == nil || !strings.Contains(err.Error(), cure) {
			t.Errorf("%q gave %v; want a mention of %s", text, err, cure)
		}
	}
}
