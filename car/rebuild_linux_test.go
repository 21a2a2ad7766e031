package car

import (
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/safety/guard"
)

// slowBoard makes each rebuild outlast the guard's patience.
type slowBoard struct{ *gpio.Hardware }

func (b slowBoard) Close() error {
	time.Sleep(3 * guard.Silence)
	return b.Hardware.Close()
}

func TestARebuildStopsAndReleasesOldOutputsUnderTheGuardsEye(t *testing.T) {
	sysfs, save := gpiotest.NewSysfs(t, gpiotest.Pi5), addFeature(t)
	board, other := gpio.Open(sysfs.Root), gpio.Open(sysfs.Root)
	t.Cleanup(func() { _, _ = board.Close(), other.Close() })
	o := options(t, written(t, buggy), slowBoard{board})
	o.Guard.Sysfs = sysfs.Root
	b := assemble(t, o)
	b.until("the guard watches", func() bool { return b.sees().Tick > 0 && b.sees().Blocked == "" })

	_, err := other.Pulse(gpiotest.Address("pwm:18"))
	must(t, err)
	b.refused(save("throttle.output", "pwm:18"), "another program is using this output")
	must(t, save("throttle.output", "pwm:19"))
	if sysfs.Pulse(13) != 1500 || sysfs.Pulse(18) != 0 || sysfs.Pulse(19) != 1500 {
		t.Errorf("the old, the other's and the new output are at %v, %v and %v", sysfs.Pulse(13), sysfs.Pulse(18), sysfs.Pulse(19))
	}
	if stop := contents(o.Guard.CopyTo); !strings.Contains(stop, "pwm:19") || strings.Contains(stop, "pwm:13") {
		t.Errorf("the stop hook has %s", stop)
	}
	old, err := other.Pulse(pwm13)
	must(t, err)
	must(t, old.Set(1234))

	b.arm()
	must(t, b.rt.Close())
	if why := contents(b.complaint); why != "" || sysfs.Pulse(13) != 1234 {
		t.Errorf("the guard says %q, and left the released output at %v", why, sysfs.Pulse(13))
	}
}
