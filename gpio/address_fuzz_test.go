package gpio_test

import (
	"testing"

	"github.com/carctl/carctl/gpio"
)

func FuzzAnAddressIsWrittenAsItIsRead(f *testing.F) {
	for _, seed := range []string{"pwm:12", " PCA9685:1:0x40:15", "gpio:5", "pwm:-1:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := gpio.ParseAddress(text); err == nil {
			if second, err := gpio.ParseAddress(first.String()); err != nil || second != first {
				t.Errorf("%v came back as %v: %v", first, second, err)
			}
		}
	})
}
