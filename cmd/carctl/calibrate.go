package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/car/console"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/runtime"
)

type calibrateCommand struct{ configFlag }

func (c calibrateCommand) Run(ctx context.Context) error {
	return c.withRealCar(false, func(rt *runtime.Runtime, o car.Options) error {
		assembled, err := car.Assemble(rt, o)
		if errors.Is(err, gpio.ErrBusy) {
			return fmt.Errorf("%w (the service stops with `sudo systemctl stop carctl`), or calibrate in its page", err)
		} else if err != nil {
			return err
		}
		if problem := assembled.Problem; problem != nil && !errors.Is(problem, car.ErrNoConfig) {
			fmt.Fprintln(os.Stderr, "carctl:", problem)
		}
		if err := askInTerminal(ctx, rt); err != nil {
			return err
		}
		fmt.Printf("Saved %s. Put the car down, and run `carctl drive`.\n", o.Path)
		return nil
	})
}

func askInTerminal(ctx context.Context, rt *runtime.Runtime) error {
	keys := int(os.Stdin.Fd())
	cooked, err := term.MakeRaw(keys)
	if err != nil {
		return errors.New("calibrate needs a terminal, where a key can be held down; over ssh add -t, or calibrate in the page of `carctl drive`")
	}
	defer term.Restore(keys, cooked) //nolint:errcheck // the terminal may have gone
	const ownScreen, usualScreen = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"
	fmt.Print(ownScreen)
	defer fmt.Print(usualScreen)

	ctx, finish := context.WithCancelCause(ctx)
	defer finish(nil)
	saved := errors.New("saved")
	done := func(err error) { finish(cmp.Or(err, saved)) }
	d, err := rt.Deploy(runtime.Spec{Name: "console", Worker: true}, runtime.Use(&console.Console{Keys: os.Stdin, Screen: os.Stdout, Done: done}))
	if err != nil {
		return err
	}
	<-ctx.Done()
	if err = context.Cause(ctx); errors.Is(err, saved) {
		err = nil
	}
	return errors.Join(err, d.Undeploy())
}
