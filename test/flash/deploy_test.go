//go:build system

package flash_test

import (
	"os"
	"os/exec"
	"strings"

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
}
