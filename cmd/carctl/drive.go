package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/pi/doctor"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/safety/guard"
	"github.com/carctl/carctl/topic"
)

// configFlag names the real car's settings.
type configFlag struct {
	Config string `placeholder:"FILE" help:"The car's settings. Default: car.toml here, or else in CARCTL_HOME."`
}

type driveCommand struct {
	configFlag
	Listen  listenAddress `default:":8080" placeholder:"HOST:PORT" help:"Where to serve the page. Default: ${default}."`
	Cluster bool          `default:"true" help:"Announce the car by mDNS, and let paired laptops join it. --cluster=false turns both off."`
}

func (d driveCommand) Run(ctx context.Context) error {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	return d.withRealCar(isService(), func(rt *runtime.Runtime, o car.Options) error {
		var servicesErr error
		err := serveCar(ctx, rt, o, d.Listen, d.Cluster, func(n *node.Node) {
			announce(n, onTerminal())
			if servicesErr = errors.Join(startPiServices(rt), doctor.Deploy(rt, o.Path)); servicesErr != nil {
				quit()
			}
		}, append(slices.Clip(topic.PiRequests), topic.DoctorCheck.Address())...)
		return cmp.Or(err, servicesErr)
	})
}

// isService reports whether systemd started this very process. The variables
// that a desktop's terminals inherit from it do not count.
func isService() bool {
	return os.Getenv("CARCTL_SERVICE") == "1" || underService() || os.Getenv("SYSTEMD_EXEC_PID") == strconv.Itoa(os.Getpid())
}

// withRealCar runs a car on this machine's outputs, whatever state its car.toml is in.
func (f configFlag) withRealCar(unattended bool, run func(*runtime.Runtime, car.Options) error) error {
	path, err := findConfig(f.Config)
	if err != nil {
		return err
	}
	watcher, err := newGuard()
	if err != nil {
		return err
	}
	board := gpio.Open(watcher.Sysfs)
	defer board.Close()
	o := car.Options{Path: path, Board: board, Guard: watcher, Unattended: unattended}
	o.Config, o.Problem = car.LoadOrExplain(path, cmp.Or(node.MachineName(), "car"))
	if errors.Is(o.Problem, car.ErrNoConfig) {
		if err := board.Probe(); err != nil && unattended {
			fmt.Fprintln(os.Stderr, "carctl:", err)
		} else if err != nil {
			return fmt.Errorf("%s does not exist, and no car could be set up here: %w", path, err)
		}
	}
	return withRuntime(func(rt *runtime.Runtime) error { return run(rt, o) })
}

func findConfig(named string) (string, error) {
	const name = "car.toml"
	if named != "" {
		return named, nil
	}
	if _, err := os.Stat(name); err == nil {
		return name, nil
	}
	home, err := node.Home()
	return filepath.Join(home, name), err
}

func newGuard() (*guard.Verticle, error) {
	self, err := os.Executable()
	watcher := &guard.Verticle{Command: []string{self, "guard"}, Sysfs: gpio.SysfsRoot()}
	if folder := os.Getenv("RUNTIME_DIRECTORY"); folder != "" { // systemd's, under /run
		watcher.CopyTo = filepath.Join(folder, "stop.json")
	}
	return watcher, err
}
