package doctor

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/pi/system"
	"github.com/carctl/carctl/node"
)

// Machine says where to look. Programs are found through PATH.
type Machine struct {
	// Root stands for /, and Sysfs for /sys.
	Root, Sysfs string
	// Home is the car's CARCTL_HOME.
	Home string
	// Config is the car's car.toml. With ConfigNamed, it must exist even on a laptop.
	Config      string
	ConfigNamed bool
	// Service means that the car runs as the installed service's user, not as this process's.
	Service    bool
	Interfaces func() ([]net.Interface, error)
}

// Here describes this machine, for a car that this process's user runs with a car.toml.
func Here(config string) (Machine, error) {
	home, err := node.Home()
	return Machine{Root: "/", Sysfs: gpio.SysfsRoot(), Home: home, Config: config, Interfaces: net.Interfaces}, err
}

// OrInstalled turns to the service's car, on a machine that has one.
func (m Machine) OrInstalled() Machine {
	if home := m.path(system.Home); exists(home) {
		m.Home, m.Config, m.Service = home, filepath.Join(home, "car.toml"), true
	}
	return m
}

func (m Machine) path(name string) string { return filepath.Join(m.Root, name) }
func (m Machine) sys(name string) string  { return filepath.Join(m.Sysfs, name) }

// serviceRuns relies on systemd, which removes this folder when the service stops.
func (m Machine) serviceRuns() bool { return exists(m.path(system.RuntimeFolder)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readText gives "" for a file that cannot be read. The device tree ends its strings with a zero.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return strings.Trim(string(data), "\x00 \r\n")
}

func runProgram(ctx context.Context, name string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, name, args...)
	command.WaitDelay = 100 * time.Millisecond
	said, err := command.CombinedOutput()
	text := strings.TrimSpace(string(said))
	if err != nil && text != "" {
		err = fmt.Errorf("%s: %.200s", name, text)
	}
	return text, err
}
