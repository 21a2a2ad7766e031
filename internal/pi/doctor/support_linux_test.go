package doctor

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/topic"
)

const (
	configFile = "var/lib/carctl/car.toml"
	bootFile   = "boot/firmware/config.txt"
	modelFile  = "sys/firmware/devicetree/base/model"
	noPort     = 0 // nothing can listen there

	steering = "name = \"buggy\"\n[steering]\noutput = \"pwm:12\"\nleft_us = 1900\ncenter_us = 1500\nright_us = 1100\n"
	escCar   = steering + "[throttle]\noutput = \"pwm:13\"\nkind = \"esc\"\nforward_us = 2000\nreverse_us = 1000\nneutral_us = 1500\n"
)

// pi is a flashed Pi 4 in good order, whose service is stopped.
type pi struct {
	*testing.T
	Machine
	network net.Flags
}

func newPi(t *testing.T) *pi {
	t.Setenv("CARCTL_TOKEN", "")
	p := &pi{T: t, network: net.FlagUp | net.FlagRunning | net.FlagMulticast}
	p.Root = t.TempDir()
	p.Sysfs = p.path("sys")
	p.Interfaces = func() ([]net.Interface, error) {
		return []net.Interface{{Name: "lo", Flags: net.FlagUp | net.FlagRunning | net.FlagLoopback}, {Name: "wlan0", Flags: p.network}}, nil
	}
	pitest.Must(t, os.Rename(gpiotest.NewSysfs(t, gpiotest.Pi4).Root, p.Sysfs))
	for name, text := range map[string]string{
		modelFile:  "Raspberry Pi 4 Model B Rev 1.4\x00",
		configFile: escCar,
		bootFile:   "dtparam=audio=on\r\n#dtoverlay=pwm-2chan\r\n[all]\r\ndtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4\r\ndtparam=audio=off\r\n",

		"sys/class/hwmon/hwmon1/name":            "rpi_volt\n",
		"sys/class/hwmon/hwmon1/in0_lcrit_alarm": "0\n",
		"sys/class/thermal/thermal_zone0/temp":   "48200\n",
		"sys/class/net/wlan0/phy80211/name":      "phy0\n",
		"var/lib/carctl/secret":                  "the-service's-secret\n",
		"run/avahi-daemon/pid":                   "412\n",
		"proc/412/comm":                          "avahi-daemon\n",
	} {
		p.write(name, text)
	}
	p.serviceIs(os.Geteuid(), os.Getegid())
	p.program("iw", `[ "$*" = "dev wlan0 get power_save" ] && echo "Power save: off"`)
	p.program("vcgencmd", "echo throttled=0x0")
	p.Machine = p.OrInstalled()
	return p
}

func (p *pi) write(name, text string) {
	pitest.Must(p, os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	pitest.Must(p, os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p *pi) remove(name string)          { pitest.Must(p, os.RemoveAll(p.path(name))) }
func (p *pi) program(name, script string) { pitest.Fake(p, map[string]string{name: script}) }

// serviceIs gives the service a user, and the group gpio a number.
func (p *pi) serviceIs(uid, gpio int) {
	p.write("etc/passwd", fmt.Sprintf("root:x:0:0::/root:/bin/sh\ncarctl:x:%d:990:carctl:/var/lib/carctl:/usr/sbin/nologin\n", uid))
	p.write("etc/group", fmt.Sprintf("gpio:x:%d:pi\n", gpio))
}

// examine also holds that no file changes.
func (p *pi) examine(port uint16) topic.Report {
	before := p.contents()
	report := p.Examine(p.Context(), port)
	if p.contents() != before {
		p.Error("the machine was changed")
	}
	for _, f := range report.Findings {
		if f.Cure == "" && (f.Verdict == topic.Warn || f.Verdict == topic.Fail) {
			p.Errorf("no cure: %+v", f)
		}
	}
	return report
}

func (p *pi) contents() string {
	var all strings.Builder
	pitest.Must(p, filepath.WalkDir(p.Root, func(path string, _ fs.DirEntry, err error) error {
		fmt.Fprintln(&all, path, readText(path))
		return err
	}))
	return all.String()
}

func describeAll(r topic.Report) (text string) {
	for _, f := range r.Findings {
		text += Describe(f)
	}
	return text
}

func expect(t *testing.T, r topic.Report, name string, verdict topic.Verdict, words string) {
	t.Helper()
	for _, f := range r.Findings {
		if f.Name == name && f.Verdict == verdict && strings.Contains(f.Detail+" -> "+f.Cure, words) {
			return
		}
	}
	t.Errorf("want %s %s with %q, in\n%s", name, verdict, words, describeAll(r))
}
