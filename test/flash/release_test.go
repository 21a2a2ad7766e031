//go:build system

package flash_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheRelease(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles for seven systems; run the long form")
	}
	p := newPi(t, "trixie", "firstrun")
	dist := p.card + "/dist"
	if said, err := exec.Command("go", "run", "../../internal/pi/release", "-version", "1.2.3", "-out", dist).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	p.run("sh", "-c", `cd "$0" && sha256sum --check SHA256SUMS`, dist)
	archives, _ := filepath.Glob(dist + "/carctl-1.2.3-*")
	if len(archives) != 7 {
		t.Errorf("got %q", archives)
	}
	for _, archive := range archives {
		list := []string{"tar", "-tf", archive}
		if strings.HasSuffix(archive, ".zip") {
			list = []string{"unzip", "-Z1", archive}
		}
		if files := p.run(list...); !strings.Contains(files, "/carctl-linux-arm64\n") || !strings.Contains(files, "/carctl-linux-armv6\n") {
			t.Errorf("%s holds\n%s", archive, files)
		}
	}

	// Far from any checkout, and with no Go, a laptop's archive flashes a card with a program for the first Pi Zero.
	laptop := t.TempDir()
	p.run("tar", "-xf", dist+"/carctl-1.2.3-linux-amd64.tar.gz", "-C", laptop, "--strip-components=1")
	p.run("env", "--chdir=/", "CARCTL_HOME="+laptop, laptop+"/carctl", "flash", p.card)
	if said := p.run("qemu-arm-static", "-cpu", "arm1176", p.card+"/carctl/system/usr/bin/carctl", "version"); !strings.HasPrefix(said, "carctl v1.2.3 ") {
		t.Errorf("got %s", said)
	}

	p.write(p.card+"/cmdline.txt", "")
	p.write(p.inside("etc/cloud/cloud-init.disabled"), "")
	p.write(p.inside("etc/systemd/system/carctl-setup.service.d/test.conf"), "[Unit]\nConditionPathExists=/no-card\n")
	p.write(p.inside("var/lib/carctl/car.toml"), calibrated)
	p.run("cp", "/usr/bin/qemu-arm-static", "/usr/bin/qemu-aarch64-static", p.card)
	p.powerOn()
	p.awaitShell("systemctl is-active multi-user.target")
	for arch, emulator := range map[string]string{"arm64": "qemu-aarch64-static", "armhf": "qemu-arm-static"} {
		p.sh("dpkg --force-architecture --force-depends --install /boot/firmware/dist/carctl_1.2.3_" + arch + ".deb")
		p.want("dpkg --verify carctl; /boot/firmware/"+emulator+" /usr/bin/carctl version | cut -d' ' -f2; systemctl is-enabled carctl", "v1.2.3\nenabled")
		p.sh("cp --remove-destination /opt/carctl /usr/bin/carctl")
		p.awaitShell(carRuns)
		stop := p.startDriving()
		if said, err := p.try(p.shell("dpkg --force-architecture --force-depends --install /boot/firmware/dist/carctl_1.2.3_" + arch + ".deb")...); err == nil || !strings.Contains(said, "the car is armed") {
			t.Errorf("an upgrade of an armed car: %v\n%s", err, said)
		}
		stop()
		p.sh("dpkg --purge carctl")
		p.want("ls /usr/bin/carctl /etc/systemd/system/*.wants/carctl* /var/lib/carctl/car.toml 2>/dev/null || "+carRuns, "/var/lib/carctl/car.toml\ninactive")
	}
}
