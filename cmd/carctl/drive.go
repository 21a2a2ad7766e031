package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/safety/guard"
)

type driveCommand struct {
	Config  string        `placeholder:"FILE" help:"The car's settings. Default: car.toml here, or else in CARCTL_HOME."`
	Listen  listenAddress `default:":8080" placeholder:"HOST:PORT" help:"Where to serve the page. Default: ${default}."`
	Cluster bool          `default:"true" hidden:""` // nothing is announced either way
}

func (d driveCommand) Run(ctx context.Context) error {
	path, err := findConfig(d.Config)
	if err != nil {
		return err
	}
	config, err := car.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; write a car.toml as docs/config.md shows, and name it with --config, or try `carctl sim`", err)
	} else if err != nil {
		return err
	}
	watcher, err := newGuard()
	if err != nil {
		return err
	}
	board := gpio.Open(watcher.Sysfs)
	defer board.Close()
	return withRuntime(func(rt *runtime.Runtime) error {
		options := car.Options{Config: config, Path: path, Board: board, Guard: watcher}
		return serveCar(ctx, rt, options, d.Listen, func(n *node.Node) { announce(n, onTerminal()) })
	})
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
