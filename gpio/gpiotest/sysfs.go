package gpiotest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/carctl/carctl/gpio"
)

// Model describes the PWM chips of one board.
type Model struct {
	Name     string
	devices  []string    // where each chip's device link leads, by chip number
	header   int         // the chip that serves the header
	channels map[int]int // by GPIO number
}

var (
	twoChannels  = map[int]int{12: 0, 13: 1, 18: 0, 19: 1}
	fourChannels = map[int]int{12: 0, 13: 1, 18: 2, 19: 3}
)

// The supported boards. The Pi 5's first chip is one that must not be used.
var (
	Zero2W = Model{"Zero 2 W", []string{"3f20c000.pwm"}, 0, twoChannels}
	Pi3    = Model{"Pi 3", []string{"3f20c000.pwm"}, 0, twoChannels}
	Pi4    = Model{"Pi 4", []string{"fe20c000.pwm"}, 0, twoChannels}
	Pi5    = Model{"Pi 5", []string{"1f0009c000.pwm", "1f00098000.pwm"}, 1, fourChannels}
)

// Sysfs is a tree of ordinary files in the shape of a board's /sys.
type Sysfs struct {
	// Root is the value for [gpio.Open] or CARCTL_SYSFS.
	Root  string
	model Model
}

// NewSysfs builds a tree in a temporary folder, with every channel exported and idle.
func NewSysfs(t testing.TB, model Model) *Sysfs {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(path, value string) {
		must(os.MkdirAll(filepath.Dir(path), 0o755))
		must(os.WriteFile(path, []byte(value), 0o644))
	}
	s := &Sysfs{Root: t.TempDir(), model: model}
	count := model.channels[19] + 1
	for number, device := range model.devices {
		chip := s.chipDir(number)
		write(filepath.Join(chip, "export"), "")
		write(filepath.Join(chip, "unexport"), "")
		write(filepath.Join(chip, "npwm"), fmt.Sprintln(count))
		must(os.Symlink("../../../"+device, filepath.Join(chip, "device")))
		for channel := range count {
			dir := filepath.Join(chip, fmt.Sprint("pwm", channel))
			write(filepath.Join(dir, "period"), "0\n")
			write(filepath.Join(dir, "duty_cycle"), "0\n")
			write(filepath.Join(dir, "enable"), "0\n")
		}
	}
	return s
}

func (s *Sysfs) chipDir(number int) string {
	return filepath.Join(s.Root, "class", "pwm", fmt.Sprint("pwmchip", number))
}

// ChannelDir returns the folder of the channel behind a GPIO pin.
func (s *Sysfs) ChannelDir(pin int) string {
	return filepath.Join(s.chipDir(s.model.header), fmt.Sprint("pwm", s.model.channels[pin]))
}

// Pulse returns the width on a GPIO pin: 0 for none, and -1 if the channel's
// files hold anything but numbers.
func (s *Sysfs) Pulse(pin int) gpio.Micros {
	var values [3]int
	for i, name := range []string{"enable", "period", "duty_cycle"} {
		data, _ := os.ReadFile(filepath.Join(s.ChannelDir(pin), name))
		value, err := strconv.Atoi(strings.TrimSpace(string(data)))
		if err != nil {
			return -1
		}
		if value == 0 {
			return 0
		}
		values[i] = value
	}
	return gpio.Micros(values[2]) / 1000
}
