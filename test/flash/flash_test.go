//go:build system

package flash_test

import (
	"debug/elf"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/internal/pi/wifi"
)

const (
	awkwardSSID = " \"a;b\" $(c) `d`\\\né"
	awkwardKey  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f it's $(a) `b` \\n é"
	calibrated  = `name = "buggy"
[steering]
output = "pwm:12"
left_us = 1900
center_us = 1500
right_us = 1100
[throttle]
output = "pwm:13"
kind = "esc"
forward_us = 2000
neutral_us = 1500
reverse_us = 1000
`
	carRuns = "systemctl is-active carctl.service"
)

// eachSuite runs a test on the Debian of the current Raspberry Pi OS, and in the long form on the last one too.
func eachSuite(t *testing.T, test func(t *testing.T, suite string)) {
	for _, suite := range []string{"trixie", "bookworm"} {
		if suite == "trixie" || !testing.Short() {
			t.Run(suite, func(t *testing.T) { test(t, suite) })
		}
	}
}

var linkSecret = regexp.MustCompile(`#token=(\w+)`)

// flash runs the command, swaps in a program that the container can run, and returns the secret shown.
func (p *pi) flash(machine elf.Machine, options ...string) string {
	p.Helper()
	said := p.run(append([]string{"env", "CARCTL_HOME=" + p.folder + "/laptop", carctl, "flash", p.card, "--binary", pitest.Program(p, machine)}, options...)...)
	p.run("cp", carctl, p.card+"/carctl/system/usr/bin/carctl")
	return linkSecret.FindStringSubmatch(said)[1]
}

// wantInstalled waits for the car, and checks what every way of installing must leave.
func (p *pi) wantInstalled(host, secret string) {
	p.Helper()
	p.awaitShell(carRuns)
	p.want("cat /etc/hostname /var/lib/carctl/secret", host+"\n"+secret)
	p.want("stat -c '%U %a' /var/lib/carctl /var/lib/carctl/secret /etc/NetworkManager/system-connections/carctl-hotspot.nmconnection", "carctl 700\ncarctl 600\nroot 600")
	p.want("grep -rl "+secret+" /boot/firmware; exit 0", "")
	p.want("journalctl | grep -c "+secret, "0")
	p.want("ls /boot/firmware/carctl/once /boot/firmware/carctl/pending /boot/firmware/firstrun.sh 2>/dev/null", "")
	p.awaitShell("nmcli connection show uuid " + wifi.HotspotUUID)
	p.want("nmcli -g 802-11-wireless.mode,802-11-wireless.ssid connection show carctl-hotspot", "ap\ncarctl-"+host)
	p.want("nmcli radio wifi", "enabled")
	if shown := p.sh("carctl pair"); !strings.Contains(shown, "#token="+secret) || !strings.Contains(shown, wifi.Hotspot(host, secret).Password) {
		p.Errorf("on the car, pair shows %s", shown)
	}
}

func TestACloudInitCard(t *testing.T) {
	eachSuite(t, func(t *testing.T, suite string) {
		p := newPi(t, suite, "cloud-init")
		p.write(p.card+"/carctl/car.toml", calibrated)
		secret := p.flash(elf.EM_AARCH64, "--name", "Zoë's `car`", "--wifi", awkwardSSID, "--wifi-password", "a $long 'password'", "--ssh-key", awkwardKey)
		p.powerOn()
		p.wantInstalled("zoes-car", secret)
		p.awaitShell("test -e /var/tmp/owners-command")
		p.sh("cloud-init schema --config-file /boot/firmware/user-data")
		p.want("systemd-analyze verify /usr/lib/systemd/system/carctl*.service", "")
		p.want("tail -n 1 ~owner/.ssh/authorized_keys", awkwardKey)
		p.want("NetworkManager --print-config | grep powersave", "wifi.powersave=2")
		profile, _ := wifi.Network{SSID: awkwardSSID}.Keyfile()
		p.want("nmcli --escape no -g 802-11-wireless.ssid connection show "+strings.TrimSuffix(profile, ".nmconnection"), awkwardSSID)

		for _, check := range []func(*pi){checkRights, checkWatchdog, checkDeploy} {
			check(p)
		}
	})
}

const mainProcess = "$(systemctl show --property MainPID --value carctl)"

func checkRights(p *pi) {
	p.want("ps -o user= -p "+mainProcess, "carctl")
	p.want("ps -ww -o supgrp= -p "+mainProcess+" | tr , '\\n' | sort | xargs", "carctl dialout gpio i2c video")
	for action, want := range map[string]string{
		"login1.power-off": "yes", "NetworkManager.settings.modify.system": "yes", "NetworkManager.wifi.share.protected": "yes",
		"NetworkManager.network-control": "yes", "NetworkManager.wifi.scan": "yes",
		"login1.reboot": "no", "systemd1.manage-units": "no",
	} {
		p.want(fmt.Sprintf("pkcheck --action-id org.freedesktop.%s --process %s >/dev/null 2>&1 && echo yes || echo no", action, mainProcess), want)
	}
}

// checkWatchdog freezes the car's process and its guard at once, which leaves only systemd.
func checkWatchdog(p *pi) {
	defer p.startDriving()()
	p.sh("systemctl kill --signal STOP carctl")
	p.awaitNeutral()
	p.awaitShell("journalctl -u carctl | grep -q 'Watchdog timeout' && " + carRuns)
}

func TestAFirstRunCard(t *testing.T) {
	eachSuite(t, func(t *testing.T, suite string) {
		p := newPi(t, suite, "firstrun")
		p.write(p.inside("etc/cloud/cloud-init.disabled"), "")
		p.write(p.card+"/carctl/car.toml", calibrated)
		secret := p.flash(elf.EM_ARM)
		// Raspberry Pi OS corrects the paths, and replaces the script's end.
		script, _, _ := strings.Cut(p.read(p.card+"/firstrun.sh"), "rm -f /boot/firstrun.sh")
		p.write(p.card+"/firstrun.sh", script+"rm /boot/firmware/firstrun.sh\nsed -i 's/ systemd[.].*//' /boot/firmware/cmdline.txt\n")
		p.write(p.card+"/cmdline.txt", strings.ReplaceAll(p.read(p.card+"/cmdline.txt"), "/boot/", "/boot/firmware/"))
		p.bootTwice()
		p.wantInstalled("buggy", secret)

		// The battery is pulled in mid-drive, and the card comes back for a new secret.
		p.sh("echo '# mine' >>/var/lib/carctl/car.toml")
		p.startDriving()
		p.sh("systemctl disable carctl && systemctl kill --signal STOP carctl")
		p.powerOff()
		p.powerOn()
		p.awaitNeutral()
		p.awaitShell("systemctl is-active carctl-halt && ! " + carRuns)
		p.powerOff()
		replaced := p.flash(elf.EM_ARM, "--new-secret", "--name", "other")
		p.powerOn()
		p.wantInstalled("other", replaced)
		p.want("tail -n 1 /var/lib/carctl/car.toml", "# mine")
	})
}

func TestACardWithNoSettingsFromImager(t *testing.T) {
	p := newPi(t, "trixie", "cloud-init")
	p.write(p.card+"/user-data", "#cloud-config\n# nothing is set\n")
	pitest.Must(t, os.Remove(p.card+"/network-config"))
	secret := p.flash(elf.EM_AARCH64, "--name", "plain", "--kit", "pi-pwm")
	p.bootTwice()
	p.wantInstalled("plain", secret)
	p.sh("cloud-init schema --config-file /boot/firmware/user-data")
	p.want("grep -c systemd /boot/firmware/cmdline.txt", "0")
}

// bootTwice is for firstrun.sh, after which the Pi restarts. On FAT, every file can be run.
func (p *pi) bootTwice() {
	pitest.Must(p, os.Chmod(p.card+"/firstrun.sh", 0o755))
	p.powerOn()
	p.await("the restart", p.isOff)
	p.powerOn()
}
