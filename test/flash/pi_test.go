//go:build system

// Package flash_test boots cards in a container, with Debian's own systemd,
// cloud-init, NetworkManager, polkit and sshd. test/flash/run prepares it.
package flash_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/internal/pi/pitest"
)

// carctl is built for this machine, and so also runs in the container.
var carctl string

func TestMain(m *testing.M) {
	if secret := os.Getenv(driverVariable); secret != "" {
		drive(secret)
	}
	folder, err := os.MkdirTemp("", "carctl")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	carctl = filepath.Join(folder, "carctl")
	build := exec.Command("go", "build", "-o", carctl, "../../cmd/carctl")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if said, err := build.CombinedOutput(); err != nil {
		panic(string(said))
	}
	m.Run()
}

// pi is a container with a card's boot partition, and files in place of the PWM chip.
type pi struct {
	*testing.T
	root, folder, card string
	pwm                *gpiotest.Sysfs
	init               string // its process id here
	off                chan struct{}
}

// containerFiles are what Raspberry Pi OS has and Debian lacks, and what keeps the
// service on loopback and away from real Wi-Fi and power commands.
var containerFiles = map[string]string{
	"etc/hosts":                                   "127.0.0.1 localhost\n127.0.1.1 raspberrypi\n",
	"etc/cloud/cloud.cfg.d/99-pi.cfg":             "datasource_list: [NoCloud, None]\ndatasource: {NoCloud: {seedfrom: 'file:///boot/firmware/'}}\n",
	"var/lib/NetworkManager/NetworkManager.state": "[main]\nWirelessEnabled=false\n",
	"etc/systemd/system/carctl.service.d/test.conf": "[Service]\nEnvironment=CARCTL_SYSFS=/srv/sys PATH=/opt/fake\n" +
		"ExecStart=\nExecStart=/usr/bin/carctl drive --listen 127.0.0.1:8080 --cluster=false\n",
	"etc/systemd/system/carctl-halt.service.d/test.conf": "[Service]\nEnvironment=CARCTL_SYSFS=/srv/sys\nReadWritePaths=/srv/sys\n",
	"opt/fake/nmcli":     "#!/bin/sh\n",
	"opt/fake/systemctl": "#!/bin/sh\n",
	// These would wait for a network.
	"etc/systemd/system/NetworkManager-wait-online.service":   "",
	"etc/systemd/system/systemd-networkd-wait-online.service": "",
}

func newPi(t *testing.T, suite, card string) *pi {
	p := &pi{T: t, root: filepath.Join(os.Getenv("CARCTL_TEST_ROOTS"), suite), folder: t.TempDir(), card: t.TempDir(), pwm: gpiotest.NewSysfs(t, gpiotest.Pi4)}
	pitest.Must(t, os.CopyFS(p.card, os.DirFS("../../internal/pi/card/testdata/"+card)))
	for name, text := range containerFiles {
		p.write(p.inside(name), text)
	}
	p.run("chmod", "-R", "a+rwX", p.pwm.Root)
	p.run("chmod", "-R", "a+rx", p.inside("opt/fake"))
	t.Cleanup(p.powerOff)
	return p
}

// inside is where a file of the container is kept. It may be written only while that is off.
func (p *pi) inside(name string) string { return filepath.Join(p.folder, "upper", name) }

func (p *pi) write(path, text string) {
	p.Helper()
	pitest.Must(p, os.MkdirAll(filepath.Dir(path), 0o755))
	pitest.Must(p, os.WriteFile(path, []byte(text), 0o644))
}

func (p *pi) read(path string) string {
	p.Helper()
	text, err := os.ReadFile(path)
	pitest.Must(p, err)
	return string(text)
}

func (p *pi) try(command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C.UTF-8", "HOME=/root"}
	said, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(said), "\n"), err
}

func (p *pi) run(command ...string) string {
	p.Helper()
	said, err := p.try(command...)
	if err != nil {
		p.Fatalf("%q: %v\n%s", command, err, said)
	}
	return said
}

// shell is the command that runs a script in the container.
func (p *pi) shell(script string) []string {
	return []string{"nsenter", "--all", "--target", p.init, "sh", "-ec", script}
}

func (p *pi) sh(script string) string {
	p.Helper()
	return p.run(p.shell(script)...)
}

func (p *pi) want(script, want string) {
	p.Helper()
	if got, _ := p.try(p.shell(script)...); got != want {
		p.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func (p *pi) await(what string, done func() bool) {
	p.Helper()
	for deadline := time.Now().Add(90 * time.Second); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			journal, _ := p.try(p.shell("cat /boot/firmware/carctl/install.log; systemctl list-jobs; journalctl -n 40")...)
			p.Fatalf("gave up waiting for %s\n%s", what, journal)
		}
	}
}

func (p *pi) awaitShell(script string) {
	p.Helper()
	p.await(script, func() bool {
		_, err := p.try(p.shell(script)...)
		return err == nil
	})
}

// powerOn passes on what cmdline.txt tells systemd.
func (p *pi) powerOn() {
	args := []string{"--mount", "./boot", p.root, p.folder, "--bind", p.card + ":/boot/firmware", "--bind", p.pwm.Root + ":/srv/sys", "--bind-ro", carctl + ":/opt/carctl", "--boot"}
	for word := range strings.FieldsSeq(p.read(p.card + "/cmdline.txt")) {
		if strings.HasPrefix(word, "systemd.") {
			args = append(args, word)
		}
	}
	var console bytes.Buffer
	cmd := exec.Command("unshare", args...)
	cmd.Stdout, cmd.Stderr = &console, &console
	pitest.Must(p, cmd.Start())
	off := make(chan struct{})
	p.off, p.init = off, ""
	go func() {
		_ = cmd.Wait() // a restart shows as a failure
		close(off)
	}()
	p.await("systemd", func() bool {
		if p.isOff() {
			p.Fatal(console.String())
		}
		p.init = findInit(strconv.Itoa(cmd.Process.Pid))
		return p.init != ""
	})
}

func findInit(pid string) string {
	if name, _ := os.ReadFile("/proc/" + pid + "/comm"); string(name) == "systemd\n" {
		return pid
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%s/task/%[1]s/children", pid))
	for child := range strings.FieldsSeq(string(children)) {
		if found := findInit(child); found != "" {
			return found
		}
	}
	return ""
}

func (p *pi) isOff() bool {
	select {
	case <-p.off:
		return true
	default:
		return false
	}
}

// powerOff is as abrupt as pulling the battery.
func (p *pi) powerOff() {
	if p.init != "" && !p.isOff() {
		pid, _ := strconv.Atoi(p.init)
		init, err := os.FindProcess(pid)
		pitest.Must(p, err)
		pitest.Must(p, init.Kill())
		<-p.off
	}
}
