package gpio_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
)

var (
	pwm12 = gpiotest.Address("pwm:12")
	pwm13 = gpiotest.Address("pwm:13")
	pwm18 = gpiotest.Address("pwm:18")
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v; want an error that mentions %q", err, part)
		}
	}
}

func open(t testing.TB, tree *gpiotest.Sysfs) *gpio.Hardware {
	board := gpio.Open(tree.Root)
	t.Cleanup(func() { must(t, board.Close()) })
	return board
}

func openPulse(t testing.TB, tree *gpiotest.Sysfs, a gpio.Address) gpio.Pulse {
	t.Helper()
	pulse, err := open(t, tree).Pulse(a)
	must(t, err)
	return pulse
}

func wantPulse(t *testing.T, tree *gpiotest.Sysfs, pin int, want gpio.Micros) {
	t.Helper()
	if got := tree.Pulse(pin); got != want {
		t.Errorf("GPIO%d sends %v us, want %v", pin, got, want)
	}
}

func put(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o755))
	for name, value := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(value), 0o644))
	}
}

func read(dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(data))
}

var emptyChannel = map[string]string{"period": "", "duty_cycle": "", "enable": ""}

func TestEveryPinOfEveryBoard(t *testing.T) {
	for _, model := range []gpiotest.Model{gpiotest.Zero2W, gpiotest.Pi3, gpiotest.Pi4, gpiotest.Pi5} {
		for _, pin := range []int{12, 13, 18, 19} {
			tree := gpiotest.NewSysfs(t, model)
			pulse := openPulse(t, tree, gpio.Address{Kind: gpio.PWM, Pin: pin})
			wantPulse(t, tree, pin, 0)
			must(t, pulse.Set(1500.25))
			wantPulse(t, tree, pin, 1500.25)
			must(t, pulse.Off())
			wantPulse(t, tree, pin, 0)
			if dir := tree.ChannelDir(pin); read(dir, "period") != "20000000" || read(dir, "enable") != "1" {
				t.Errorf("%s GPIO%d is not left running at 50 Hz", model.Name, pin)
			}
		}
	}
}

func TestDutyRunsAtOneKilohertz(t *testing.T) {
	tree := gpiotest.NewSysfs(t, gpiotest.Pi4)
	duty, err := open(t, tree).Duty(pwm12)
	must(t, err)
	must(t, duty.SetDuty(0.25))
	wantPulse(t, tree, 12, 250)
	if got := read(tree.ChannelDir(12), "period"); got != "1000000" {
		t.Errorf("the period is %s", got)
	}
}

func TestPinsThatShareAChannelAreRefused(t *testing.T) {
	for model, shared := range map[*gpiotest.Model]bool{&gpiotest.Pi4: true, &gpiotest.Pi5: false} {
		board := open(t, gpiotest.NewSysfs(t, *model))
		_, err := board.Pulse(pwm12)
		must(t, err)
		if _, err = board.Pulse(pwm18); shared {
			wantError(t, err, "pwm:18", "same signal as pwm:12")
		} else {
			must(t, err)
		}
		_, err = board.Line(gpiotest.Address("gpio:12"))
		wantError(t, err, "already in use as pwm:12")
	}
}

func TestFindingTheChip(t *testing.T) {
	for name, c := range map[string]struct {
		links []string // "" for no link
		want  int      // -1 for a refusal
	}{
		"no chip":               {nil, -1},
		"one without a link":    {[]string{""}, 0},
		"one unknown":           {[]string{"../soc/other"}, 0},
		"only the Pi 5's twin":  {[]string{"../1f0009c000.pwm"}, -1},
		"only the Pi 5's own":   {[]string{"../107d517a80.pwm"}, -1},
		"two unknown":           {[]string{"", ""}, -1},
		"the right one is last": {[]string{"", "../1f0009c000.pwm", "../1f00098000.pwm/"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			tree := &gpiotest.Sysfs{Root: t.TempDir()}
			chip := func(n int) string { return filepath.Join(tree.Root, "class/pwm/pwmchip"+string(rune('0'+n))) }
			for n, link := range c.links {
				put(t, chip(n)+"/pwm0", emptyChannel)
				if link != "" {
					must(t, os.Symlink(link, chip(n)+"/device"))
				}
			}
			pulse, err := open(t, tree).Pulse(pwm12)
			if c.want < 0 {
				wantError(t, err, "dtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4", "carctl sim")
				return
			}
			must(t, err)
			must(t, pulse.Set(1500))
			if got := read(chip(c.want)+"/pwm0", "duty_cycle"); got != "1500000" {
				t.Errorf("the duty cycle is %q", got)
			}
		})
	}
}

func TestChannelThatAppearsAfterItsExport(t *testing.T) {
	tree := gpiotest.NewSysfs(t, gpiotest.Pi4)
	dir := tree.ChannelDir(13)
	must(t, os.RemoveAll(dir))
	var kernel sync.WaitGroup
	defer kernel.Wait()
	kernel.Go(func() {
		for end := time.Now().Add(2 * time.Second); time.Now().Before(end); time.Sleep(time.Millisecond) {
			if read(filepath.Dir(dir), "export") == "1" {
				put(t, dir, emptyChannel)
				return
			}
		}
	})
	must(t, openPulse(t, tree, pwm13).Set(1500))
	wantPulse(t, tree, 13, 1500)
}

// filesWritten names the files in dir that action writes, in order.
func filesWritten(t *testing.T, dir string, action func()) []string {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK)
	must(t, err)
	defer unix.Close(fd)
	_, err = unix.InotifyAddWatch(fd, dir, unix.IN_MODIFY)
	must(t, err)
	action()
	events := make([]byte, 4096)
	n, _ := unix.Read(fd, events)
	var names []string
	for events = events[:max(n, 0)]; len(events) > 0; {
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		names = append(names, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")))
		events = events[end:]
	}
	return names
}

func TestWritesComeInAnOrderThatTheKernelAccepts(t *testing.T) {
	for name, c := range map[string]struct {
		left map[string]string
		want []string
	}{
		"fresh":    {nil, []string{"period", "duty_cycle", "enable"}},
		"running":  {map[string]string{"period": "20000000", "duty_cycle": "1600000", "enable": "1"}, []string{"duty_cycle", "enable"}},
		"slower":   {map[string]string{"period": "1000000000", "duty_cycle": "500000000"}, []string{"duty_cycle", "period", "duty_cycle", "enable"}},
		"inverted": {map[string]string{"period": "20000000", "polarity": "inversed"}, []string{"enable", "polarity", "duty_cycle", "enable"}},
	} {
		tree := gpiotest.NewSysfs(t, gpiotest.Pi4)
		dir := tree.ChannelDir(12)
		put(t, dir, c.left)
		var pulse gpio.Pulse
		opening := filesWritten(t, dir, func() { pulse = openPulse(t, tree, pwm12) })
		first := filesWritten(t, dir, func() { must(t, pulse.Set(1500)) })
		second := filesWritten(t, dir, func() { must(t, pulse.Set(1510)) })
		if opening != nil || !slices.Equal(first, c.want) || !slices.Equal(second, []string{"duty_cycle"}) {
			t.Errorf("%s: wrote %v, then %v, then %v", name, opening, first, second)
		}
		wantPulse(t, tree, 12, 1510)
	}
}

func TestAShortValueLeavesNoTail(t *testing.T) {
	tree := gpiotest.NewSysfs(t, gpiotest.Pi4)
	pulse := openPulse(t, tree, pwm12)
	for _, c := range []struct {
		write func() error
		want  string
	}{
		{func() error { return pulse.Set(1234.567) }, "1234567"},
		{func() error { return pulse.Set(999) }, "999000"},
		{pulse.Off, "0"},
		{func() error { return pulse.Set(2000) }, "2000000"},
		{func() error { return gpio.Stop{gpio.WriteOff(pwm12)}.Apply(tree.Root) }, "0"},
	} {
		must(t, c.write())
		if got := read(tree.ChannelDir(12), "duty_cycle"); got != c.want {
			t.Errorf("the file holds %q, want %q", got, c.want)
		}
	}
}

func TestAPollingReaderNeverSeesAnEmptyValue(t *testing.T) {
	tree := gpiotest.NewSysfs(t, gpiotest.Pi4)
	pulse := openPulse(t, tree, pwm12)
	must(t, pulse.Set(1500))
	var reader sync.WaitGroup
	defer reader.Wait()
	reader.Go(func() {
		for range 2000 {
			if got := read(tree.ChannelDir(12), "duty_cycle"); got != "1500000" && got != "1600000" {
				t.Errorf("read %q", got)
				return
			}
		}
	})
	for range 5000 {
		must(t, pulse.Set(1600))
		must(t, pulse.Set(1500))
	}
}

func TestBadWidthsNeverReachTheWire(t *testing.T) {
	tree := gpiotest.NewSysfs(t, gpiotest.Pi4)
	pulse := openPulse(t, tree, pwm12)
	must(t, pulse.Set(1500))
	for _, width := range []float64{math.NaN(), math.Inf(1), -1500, 499, 2501} {
		wantError(t, pulse.Set(gpio.Micros(width)), "out of range")
		wantError(t, gpio.Stop{gpio.WritePulse(pwm12, gpio.Micros(width))}.Apply(tree.Root), "out of range")
	}
	wantPulse(t, tree, 12, 1500)
}

func TestAnOutputHasOneOwnerUntilItCloses(t *testing.T) {
	tree := gpiotest.NewSysfs(t, gpiotest.Pi4)
	first, second := open(t, tree), open(t, tree)
	pulse, err := first.Pulse(pwm12)
	must(t, err)
	must(t, pulse.Set(1600))
	_, err = first.Pulse(pwm12)
	must(t, err)
	_, err = second.Pulse(pwm12)
	wantError(t, err, "pwm:12", "another program")
	_, err = second.Pulse(pwm13)
	must(t, err)

	must(t, first.Close())
	wantError(t, pulse.Set(1700), "closed")
	_, err = second.Pulse(pwm12)
	must(t, err)
	wantPulse(t, tree, 12, 1600)
}

func TestAFailingChannelRecoversWhenItReturns(t *testing.T) {
	tree := gpiotest.NewSysfs(t, gpiotest.Pi4)
	pulse := openPulse(t, tree, pwm12)
	must(t, os.RemoveAll(tree.ChannelDir(12)))
	wantError(t, pulse.Set(1500), "pwm:12")
	put(t, tree.ChannelDir(12), emptyChannel)
	must(t, pulse.Set(1500))
	wantPulse(t, tree, 12, 1500)
}

func TestAStopSurvivesJSONAndPassesLocksAndFailures(t *testing.T) {
	tree := gpiotest.NewSysfs(t, gpiotest.Pi5)
	must(t, openPulse(t, tree, pwm13).Set(1900))
	must(t, os.RemoveAll(tree.ChannelDir(18)))
	data, err := json.Marshal(gpio.Stop{gpio.WriteLevel(pwm12, true), gpio.WritePulse(pwm18, 1500), gpio.WritePulse(pwm13, 1490)})
	must(t, err)
	var stop gpio.Stop
	must(t, json.Unmarshal(data, &stop))

	wantError(t, stop.Apply(tree.Root), "pwm:12")
	wantPulse(t, tree, 13, 1490)
	must(t, stop[1:].Apply(tree.Root))
	if got := read(filepath.Dir(tree.ChannelDir(18)), "export"); got != "" {
		t.Errorf("the stop exported channel %s", got)
	}
}

func BenchmarkSet(b *testing.B) {
	pulse := openPulse(b, gpiotest.NewSysfs(b, gpiotest.Pi4), pwm12)
	b.ReportAllocs()
	for b.Loop() {
		if err := pulse.Set(1500); err != nil {
			b.Fatal(err)
		}
	}
}
