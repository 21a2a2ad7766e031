package doctor

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/internal/pi/system"
	"github.com/carctl/carctl/topic"
)

func TestAPiInGoodOrderPassesEveryCheck(t *testing.T) {
	report := newPi(t).examine(noPort)
	for _, name := range []string{"Board", "car.toml", "PWM overlay", "Permissions", "Steering", "Throttle", "Power", "Temperature", "Wi-Fi", "Multicast"} {
		expect(t, report, name, topic.Pass, "")
	}
	expect(t, report, "Service", topic.Warn, "systemctl start carctl")
}

func TestEachFaultIsNamedWithItsCure(t *testing.T) {
	writes := func(name, text string) func(*pi) { return func(p *pi) { p.write(name, text) } }
	removes := func(name string) func(*pi) { return func(p *pi) { p.remove(name) } }
	runs := func(name, script string) func(*pi) { return func(p *pi) { p.program(name, script) } }
	noOverlay := func(p *pi) { p.remove("sys/class/pwm"); p.write(bootFile, "") }
	bridge := func(model, driver string) func(*pi) {
		return func(p *pi) {
			p.write(modelFile, model)
			p.write(configFile, steering+"[throttle]\nkind = \"hbridge\"\noutput = \"pwm:13\"\nin1 = \"gpio:5\"\nin2 = \"gpio:6\"\n")
			p.write("sys/module/pinctrl_bcm2835/parameters/persist_gpio_outputs", "Y\n")
			p.write("sys/module/"+driver+"/parameters/persist_gpio_outputs", "N\n")
		}
	}
	stranger := func(p *pi) { p.serviceIs(os.Geteuid()+1, os.Getegid()) }
	for title, c := range map[string]struct {
		spoil   func(*pi)
		name    string
		verdict topic.Verdict
		words   string
	}{
		"an old board":           {writes(modelFile, "Raspberry Pi Zero W Rev 1.1"), "Board", topic.Warn, "Zero 2 W"},
		"no settings":            {removes(configFile), "car.toml", topic.Fail, "carctl calibrate"},
		"a wrong key":            {writes(configFile, strings.Replace(escCar, "1900", "19", 1)), "car.toml", topic.Fail, "car.toml:4:"},
		"no neutral":             {writes(configFile, strings.Replace(escCar, "neutral_us", "unconfirmed_neutral_us", 1)), "car.toml", topic.Fail, "not calibrated"},
		"no overlay":             {noOverlay, "PWM overlay", topic.Fail, "`dtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4`"},
		"no overlay's outputs":   {noOverlay, "Throttle", topic.Fail, "pwm:13"},
		"no restart":             {removes("sys/class/pwm"), "PWM overlay", topic.Fail, "Restart"},
		"the overlay's own pins": {writes(bootFile, "dtoverlay=pwm-2chan\n"), "PWM overlay", topic.Fail, "GPIO12"},
		"one channel":            {writes(bootFile, "dtoverlay=pwm:pin=12,func=4\n"), "PWM overlay", topic.Fail, "GPIO13"},
		"audio":                  {writes(bootFile, "dtparam=i2c_arm=on,audio\n"), "PWM overlay", topic.Warn, "audio=off"},
		"I2C off in a new car":   {removes(configFile), "I2C bus 1", topic.Warn, "do_i2c 0"},
		"no such bus":            {writes(configFile, strings.Replace(escCar, "pwm:13", "pca9685:251:0x40:0", 1)), "I2C bus 251", topic.Fail, "bus is 1"},
		"no chip":                {writes(configFile, strings.Replace(escCar, "pwm:13", "pca9685:251:0x40:0", 1)), "Throttle", topic.Fail, "-> Turn I2C on"},
		"pins that let go":       {bridge("Raspberry Pi 5 Model B", "pinctrl_rp1"), "GPIO release", topic.Pass, ""},
		"pins that persist":      {bridge("Raspberry Pi 4 Model B", "pinctrl_rp1"), "GPIO release", topic.Fail, "strict_gpiod"},
		"no lidar": {func(p *pi) {
			p.write(configFile, escCar+"[sensors.lidar]\nmodel = \"ld19\"\nport = \""+p.path("ttyUSB0")+"\"\n")
		}, "Lidar", topic.Fail, "-> Plug the lidar in"},
		"another's home":   {stranger, "Permissions", topic.Fail, "sudo chown carctl: "},
		"no udev rule":     {stranger, "Permissions", topic.Fail, "sudo chgrp gpio "},
		"under-voltage":    {writes("sys/class/hwmon/hwmon1/in0_lcrit_alarm", "1\n"), "Power", topic.Fail, "supply of its own"},
		"an earlier sag":   {runs("vcgencmd", "echo throttled=0x50000"), "Power", topic.Warn, "has sagged"},
		"no firmware tool": {runs("vcgencmd", "exit 1"), "Power", topic.Pass, "at present"},
		"heat":             {writes("sys/class/thermal/thermal_zone0/temp", "83000\n"), "Temperature", topic.Warn, "heat sink"},
		"power saving":     {runs("iw", "echo Power save: on"), "Wi-Fi", topic.Fail, "iw dev wlan0 set power_save off"},
		"a failing iw":     {runs("iw", "echo command failed >&2; exit 1"), "Wi-Fi", topic.Warn, "command failed"},
		"no network":       {func(p *pi) { p.network = net.FlagUp | net.FlagMulticast }, "Multicast", topic.Fail, "no network"},
		"no multicast":     {func(p *pi) { p.network &^= net.FlagMulticast }, "Multicast", topic.Fail, "wlan0 multicast on"},
		"a dead Avahi":     {removes("proc/412"), "Multicast", topic.Fail, "avahi-daemon"},
	} {
		t.Run(title, func(t *testing.T) {
			p := newPi(t)
			c.spoil(p)
			expect(t, p.examine(noPort), c.name, c.verdict, c.words)
		})
	}
}

func TestTheServiceReachesDevicesThroughItsGroups(t *testing.T) {
	p := newPi(t)
	export := p.sys("class/pwm/pwmchip0/export")
	pitest.Must(t, os.Chmod(export, 0o660))
	for gid, barred := range map[int]bool{os.Getegid(): false, os.Getegid() + 1: true} {
		p.serviceIs(os.Geteuid()+1, gid)
		if got := p.account().barred(export, mayWrite); got != barred {
			t.Errorf("with gpio as group %d, barred is %v", gid, got)
		}
	}
	unit := string(system.Files(nil)["/usr/lib/systemd/system/carctl.service"])
	if want := "User=" + serviceGroups[0] + "\nSupplementaryGroups=" + strings.Join(serviceGroups[1:], " ") + "\n"; !strings.Contains(unit, want) {
		t.Errorf("the unit does not have %q", want)
	}
}

func TestALaptopIsToldWhatItCanDo(t *testing.T) {
	p := newPi(t)
	for _, name := range []string{modelFile, "var", "sys/class/pwm", "run"} {
		p.remove(name)
	}
	p.Service = false
	p.program("iw", "echo Power save: on")
	report := p.examine(noPort)
	expect(t, report, "Board", topic.Skip, "carctl sim")
	expect(t, report, "Wi-Fi", topic.Warn, "power saving is on")
	expect(t, report, "Multicast", topic.Warn, "Avahi")
	if slices.ContainsFunc(report.Findings, func(f topic.Finding) bool { return f.Verdict == topic.Fail && f.Name != "Disk" }) {
		t.Error(describeAll(report))
	}
	p.ConfigNamed = true
	expect(t, p.examine(noPort), "car.toml", topic.Fail, "does not exist")
}

func TestTheDiskIsJudgedByItsRoom(t *testing.T) {
	for _, c := range []struct {
		free     uint64
		readOnly bool
		verdict  topic.Verdict
		words    string
	}{{12.34e9, false, topic.Pass, "12.3 GB"}, {300e6, false, topic.Warn, "300 MB"}, {1e6, false, topic.Fail, "Make room"}, {9e9, true, topic.Fail, "read-only"}} {
		expect(t, topic.Report{Findings: []topic.Finding{judgeDisk("/home", c.free, c.readOnly)}}, "Disk", c.verdict, c.words)
	}
	if f := (visit{Machine: Machine{Home: t.TempDir() + "/not/yet"}}).disk(); !strings.Contains(f.Detail, "B free") {
		t.Errorf("%+v", f)
	}
}
