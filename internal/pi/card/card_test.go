package card

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/pi/paired"
	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/internal/pi/wifi"
)

func TestFlashLosesNothingThatImagerWrote(t *testing.T) {
	for kind, arch := range map[string]string{"cloud-init": "arm64", "firstrun": "armhf"} {
		t.Run(kind, func(t *testing.T) {
			c := newCard(t, kind)
			before := c.files()
			result := c.flash(Options{})
			for name, text := range before {
				for line := range strings.Lines(text) {
					c.wantIn(name, line)
				}
			}
			c.wantIn("carctl/system/usr/bin/carctl", arch)
			c.wantIn(configFile, "[all]\n"+pwmOverlay+"\ndtparam=audio=off\ndtparam=i2c_arm=on\ndtparam=strict_gpiod\n")
			c.wantIn(secretFile, result.Car.Token)
			cars, _ := paired.Load()
			if known, _ := cars.Find("buggy"); known != result.Car || known.Address != "buggy.local:8080" || known.Token == "" || result.Notes != nil {
				t.Errorf("remembered %+v, with notes %q", known, result.Notes)
			}
		})
	}
}

func TestEachKindOfCardRunsTheInstaller(t *testing.T) {
	const byFirstRun = " systemd.run=/boot/firmware/firstrun.sh "
	imager := newCard(t, "firstrun")
	imager.flash(Options{Country: "uk"})
	imager.flash(Options{Country: "de"})
	imager.wantIn(firstRunFile, firstRunHook+"rm -f /boot/firstrun.sh\n")
	imager.wantIn(cmdlineFile, "firstboot cfg80211.ieee80211_regdom=DE systemd.run=/boot/firstrun.sh")

	cloud := newCard(t, "cloud-init")
	cloud.flash(Options{})
	cloud.wantIn(userDataFile, "runcmd:\n  - [sh, /boot/firmware/carctl/install.sh]\n  - [ sh")
	if cloud.files()[firstRunFile] != "" {
		t.Error("a new cloud-init card needs no firstrun.sh")
	}

	for name, text := range map[string]string{cmdlineFile: "root=/dev/mmcblk0p2", userDataFile: "#cloud-config\n# no user\n"} {
		c := newCard(t, "cloud-init")
		c.write(name, text)
		c.flash(Options{})
		c.wantIn(cmdlineFile, byFirstRun)
		c.wantIn(firstRunFile, firstRunHook)
	}
}

func TestOptionsStayText(t *testing.T) {
	const name = "Zoë's \"$(car)\" `1`"
	c := newCard(t, "cloud-init")
	network := wifi.Network{SSID: "a\nb", Password: "not stored anywhere"}
	result := c.flash(Options{Name: name, Kit: "donkeycar", Wifi: &network, SSHKey: testKey})
	if result.Car.Name != "zoes-car-1" {
		t.Errorf("host %q", result.Car.Name)
	}
	c.wantIn(userDataFile, "\nhostname: \"zoes-car-1\"\n")
	c.wantIn(onceFolder+"authorized_keys", testKey+"\n")
	profile, _ := network.Keyfile()
	c.wantIn(onceFolder+profile, "ssid=97;10;98;")
	config, err := car.Load(filepath.Join(c.folder, settingsFile))
	if err != nil || config.Name != name || config.Throttle.Confirmed() {
		t.Errorf("got %+v, %v", config, err)
	}
	if host := hostName("小车"); !strings.HasPrefix(host, "car-") {
		t.Errorf("host %q", host)
	}
}

func TestTheOwnersSettingsAreKept(t *testing.T) {
	c := newCard(t, "cloud-init")
	c.flash(Options{Kit: "donkeycar"})
	c.flash(Options{Kit: "pi-pwm"})
	c.wantIn(settingsFile, "pwm:12")
	c.write(settingsFile, "# calibrated\n")
	c.write(configFile, "dtoverlay=pwm-2chan\n")
	result := c.flash(Options{Kit: "piracer", Name: "other"})
	c.wantIn(settingsFile, "# calibrated\n")
	c.wantIn(configFile, "[all]\ndtoverlay=\ndtparam=audio=off")
	if len(result.Notes) != 2 {
		t.Errorf("notes: %q", result.Notes)
	}
}

func TestACardThatHasBooted(t *testing.T) {
	c := newCard(t, "firstrun")
	first := c.flash(Options{Kit: "pi-pwm"})
	c.boot()
	if again := c.flash(Options{}); again.Changed != nil || again.Car != first.Car {
		t.Errorf("changed %v, and showed %+v", again.Changed, again.Car)
	}

	t.Setenv("CARCTL_HOME", t.TempDir())
	if stranger := c.flash(Options{}); stranger.Changed != nil || stranger.Car.Token != "" {
		t.Errorf("another laptop changed %v, and showed %+v", stranger.Changed, stranger.Car)
	}
	replaced := c.flash(Options{NewSecret: true})
	want := []string{recordFile, onceFolder + "carctl-hotspot.nmconnection", onceFolder + "hotspot", secretFile, pendingFile}
	if !slices.Equal(replaced.Changed, want) || replaced.Car.Token == first.Car.Token || replaced.Car.Name != "buggy" {
		t.Errorf("a new secret changed %v, and showed %+v", replaced.Changed, replaced.Car)
	}
}

func TestRefusalsTouchNothing(t *testing.T) {
	for _, bad := range []struct{ file, text, want string }{
		{cmdlineFile, "quiet", "no root="},
		{cmdlineFile, "root=/dev/sda2\nquiet", "several lines"},
		{cmdlineFile, "root=/dev/sda2 systemd.run=/boot/other.sh", "already runs"},
		{configFile, strings.Repeat("#", maxTextBytes+1), "over 1 MiB"},
		{configFile, "a\x00=\x001\x00", "no plain text"},
		{"issue.txt", "Raspberry Pi reference 2023-05-03", "Bookworm or newer"},
		{userDataFile, "#!/bin/sh\n", "does not start with"},
		{userDataFile, "#cloud-config\na: 1\na: 2\n", "line 3"},
		{userDataFile, "#cloud-config\nruncmd: reboot\n", "runcmd as a list"},
		{userDataFile, "#cloud-config\nhostname: my car\n", "give --name"},
		{networkConfigFile, "network:\n\tversion: 2\n", "line 2"},
	} {
		c := newCard(t, "cloud-init")
		c.write(bad.file, bad.text)
		c.refuses(Options{}, bad.want)
	}
	c := newCard(t, "cloud-init")
	c.refuses(Options{Name: "two\nlines"}, "one line")
	c.refuses(Options{Country: "XX"}, "no country code")
	c.refuses(Options{Kit: "tank"}, "donkeycar")
	c.refuses(Options{SSHKey: filepath.Join(c.folder, configFile)}, "line 3 of the SSH key")
	c.write("key", "-----BEGIN OPENSSH PRIVATE KEY-----\n")
	c.refuses(Options{SSHKey: filepath.Join(c.folder, "key")}, "the private one")
	pitest.Must(t, os.Remove(filepath.Join(c.folder, configFile)))
	c.refuses(Options{}, "no Raspberry Pi boot partition")
}

func TestAFailedWriteLeavesTheCardAsItWas(t *testing.T) {
	c := newCard(t, "cloud-init")
	first := c.flash(Options{})
	c.boot()
	pitest.Must(t, os.Mkdir(filepath.Join(c.folder, pendingFile+".carctl-new"), 0o755))
	before := c.files()
	if _, err := c.try(Options{NewSecret: true}); err == nil || !maps.Equal(before, c.files()) {
		t.Errorf("got %v, and files %v", err, slices.Sorted(maps.Keys(c.files())))
	}
	if again := c.flash(Options{}); again.Car != first.Car {
		t.Errorf("the laptop lost the card's secret: %+v", again.Car)
	}
	renamed := c.flash(Options{NewSecret: true, Name: "other"})
	if cars, _ := paired.Load(); slices.Contains(cars, first.Car) || cars[0] != renamed.Car {
		t.Errorf("remembered %+v", cars)
	}
}

func TestFilesSavedOnWindowsGiveTheSameCard(t *testing.T) {
	for _, kind := range []string{"cloud-init", "firstrun"} {
		clean, windows := newCard(t, kind), newCard(t, kind)
		for name, text := range windows.files() {
			windows.write(name, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
		}
		clean.flash(Options{})
		windows.flash(Options{})
		for _, name := range []string{configFile, cmdlineFile, userDataFile, firstRunFile} {
			if got, want := windows.files()[name], clean.files()[name]; got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

func TestEveryFormOfRuncmd(t *testing.T) {
	for _, text := range []string{"", "# é", "runcmd:", "runcmd: # none\na: 1", "runcmd: []", "runcmd: [é, [b]]", "runcmd:\n# c\n- a\n", "---\nruncmd:\n    - |\n      a\nb: yes"} {
		u, err := parseUserData(cloudHeader + "\n" + text)
		if err == nil {
			err = u.addInstaller()
		}
		if err != nil || !strings.Contains(u.text, installerPath) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestOnlyBootPartitionsAreFound(t *testing.T) {
	c := newCard(t, "firstrun")
	if got := bootPartitions(filepath.Join(filepath.Dir(c.folder), "*")); !slices.Equal(got, []string{c.folder}) {
		t.Errorf("got %q", got)
	}
}
