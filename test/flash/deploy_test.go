//go:build system

package flash_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/pi/pitest"
)

const (
	deployCommand = "/opt/carctl deploy owner@127.0.0.1 --binary /root/new"
	versionState  = "cd /var/lib/carctl; sha256sum /usr/bin/carctl /usr/lib/systemd/system/carctl.service *.toml secret; stat -c '%n %U %a' . *.toml secret"
)

// checkDeploy updates the car through its own sshd, on the container's loopback.
func checkDeploy(p *pi) {
	build := exec.Command("go", "build", "-o", p.card+"/faulty", "./testdata/faulty")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	pitest.Must(p, build.Run())
	p.sh(`ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519; cat /root/.ssh/id_ed25519.pub >>~owner/.ssh/authorized_keys
		echo '# an older unit' >>/usr/lib/systemd/system/carctl.service; systemctl daemon-reload`)
	p.awaitShell("ssh -o StrictHostKeyChecking=accept-new owner@127.0.0.1 true")
	before := p.sh(versionState)
	choose := func(fault string) { p.sh("cp /boot/firmware/faulty /root/new; printf " + fault + " >>/root/new") }
	wantRefused := func(fault, want string) {
		p.Helper()
		choose(fault)
		if said, err := p.try(p.shell(deployCommand)...); err == nil || !strings.Contains(said, want) {
			p.Errorf("got %v, want %q in\n%s", err, want, said)
		}
		p.want(versionState, before)
		p.want(carRuns, "active")
	}

	process := p.sh("echo " + mainProcess)
	stop := p.startDriving()
	wantRefused("-", "the car is armed")
	stop()
	p.awaitNeutral()
	wantRefused("r", "cannot read this car's car.toml")
	p.want("echo "+mainProcess, process)
	wantRefused("d", "The old one and its settings are back")

	// The link drops once the faulty version is in place.
	p.sh(deployCommand + ` >/dev/null 2>&1 & until test -e /var/lib/carctl/new.toml; do sleep 0.05; done; kill $!`)
	p.awaitShell("flock -n /run/carctl-update.lock true")
	p.want(versionState, before)

	choose("-")
	p.sh(deployCommand + " && cmp /root/new /usr/bin/carctl && " + carRuns)
	p.want("cat /var/lib/carctl/car.toml", strings.TrimSuffix(calibrated, "\n"))
	p.want("ls /var/tmp | grep carctl", "")
	p.startDriving()()
	if !testing.Short() {
		checkDeployOfAPilot(p, choose)
	}
}

func checkDeployOfAPilot(p *pi, choose func(fault string)) {
	const (
		command = deployCommand + ` --pilot "/root/My Pilot.py" --with /root/models --map "/root/it's.yaml"`
		state   = "cd /var/lib/carctl; find car.toml scripts maps -type f -exec sha256sum {} + | sort; stat -c '%n %U %a' . car.toml"
		pilot   = `printf 'import gains\nNEEDS = ["lidar"]\ndef drive(now):\n    return 0, 0\n' >"/root/My Pilot.py"`
	)
	p.sh(pilot + `; cd /root; echo 'SPEED = 1' >gains.py; mkdir models; echo 1 >models/net.bin
		printf 'P5 2 2 255 abcd' >hall.pgm; printf 'image: hall.pgm\nresolution: 0.05\norigin: [0, 0, 0]\n' >"it's.yaml"
		runuser -u carctl -- sh -c 'mkdir -p /var/lib/carctl/maps; echo mine >/var/lib/carctl/maps/own.yaml'`)
	wantRolledBack := func(want string) {
		p.Helper()
		before := p.sh(state + "; true")
		if said, err := p.try(p.shell(command)...); err == nil || !strings.Contains(said, want) {
			p.Errorf("got %v, want %q in\n%s", err, want, said)
		}
		p.want(state+"; true", before)
		p.want(carRuns, "active")
	}
	p.awaitNeutral()
	p.awaitShell("carctl service hold --for 1ms")
	p.sh("mkdir -p /var/lib/carctl/scripts; chown carctl: /var/lib/carctl/scripts; echo 'import absent' >/root/gains.py")
	wantRolledBack("absent")

	p.sh("echo 'SPEED = 1' >/root/gains.py; " + command)
	p.want("tail -n 2 /var/lib/carctl/car.toml", "[scripts]\npilots = ['scripts/my-pilot/My Pilot.py']")
	p.want("cd /var/lib/carctl; find scripts maps -type f -user carctl | LC_ALL=C sort",
		"maps/it's.png\nmaps/it's.yaml\nmaps/own.yaml\nscripts/my-pilot/My Pilot.py\nscripts/my-pilot/gains.py\nscripts/my-pilot/models/net.bin")

	p.sh("cd /root; echo 'SPEED = 2' >gains.py; echo 2 >models/more.bin; sed -i s/0.05/0.1/ *.yaml")
	wantRolledBack("another map of that name")
	p.sh("sed -i s/0.1/0.05/ /root/*.yaml")
	choose("d")
	wantRolledBack("The old one and its settings are back")
}
