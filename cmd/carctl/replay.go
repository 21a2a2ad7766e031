package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/script"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/replay"
	"github.com/carctl/carctl/node"
)

// replayCommands use recordings.
type replayCommands struct {
	Replay replayCommand `cmd:"" help:"Play a recording in a page, or try a pilot against it."`
	Map    mapCommand    `cmd:"" help:"Make a map from a recorded lap."`
	Export struct {
		Tub exportTubCommand `cmd:"" help:"Write a recording as a Donkeycar tub."`
		CSV exportCSVCommand `cmd:"" name:"csv" help:"Write a recording as a table."`
	} `cmd:"" help:"Convert a recording for other programs."`
}

// recordingArg is the file that a command reads.
type recordingArg struct {
	File string `arg:"" placeholder:"FILE.mcap" help:"A recording, whole or cut short. It is only read, and no car moves."`
}

// with opens the recording, shows the progress through it, and afterwards says what it lacked.
func (a recordingArg) with(use func(*replay.Recording) error) error {
	r, err := replay.Open(a.File)
	if err != nil {
		return err
	}
	defer r.Close()
	r.Progress = showProgress(a.File)
	err = use(r)
	remark(r.Flaws())
	return err
}

func remark(lines []string) {
	for _, line := range lines {
		fmt.Fprintln(os.Stderr, line)
	}
}

// showProgress prints a line every other second, so that short work prints none.
func showProgress(name string) func(share float64) {
	shown := time.Now()
	return func(share float64) {
		if time.Since(shown) >= 2*time.Second {
			shown = time.Now()
			fmt.Fprintf(os.Stderr, "[%.0f%%] %s\n", 100*share, name)
		}
	}
}

type replayCommand struct {
	recordingArg
	Listen listenAddress   `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to serve the page. Default: ${default}."`
	Pilot  *pilotName      `placeholder:"PILOT" help:"Serve no page, but compare this pilot's commands with the recorded ones: gap, line, raceline, or a .py or .js file."`
	Set    autonomy.Values `mapsep:"," placeholder:"NAME=VALUE" help:"Change one of the pilot's parameters. May be repeated."`
	Car    string          `placeholder:"CAR" help:"Give the pilot the chassis and tuning of hobby, f1tenth or a car.toml. Default: as recorded."`
	JSON   bool            `name:"json" help:"Print the comparison as one JSON object."`
	Python string          `placeholder:"PROGRAM" help:"The interpreter for .py files. Default: CARCTL_PYTHON, or else python3."`
}

func (c replayCommand) Validate() error {
	if c.Pilot == nil {
		if c.JSON || c.Car != "" || len(c.Set) > 0 {
			return errors.New("--json, --set and --car are for a comparison; add --pilot")
		}
	} else if pilot, err := c.Pilot.lookup(); err == nil {
		return checkSet(pilot, c.Set) // a script's parameters are known only once it has run
	}
	return nil
}

func (c replayCommand) Run(ctx context.Context) error {
	return c.with(func(r *replay.Recording) error {
		if c.Pilot != nil {
			return c.compare(ctx, r)
		}
		secret, err := node.LoadSecret()
		if err != nil {
			return err
		}
		return replay.Serve(ctx, r, replay.ServeOptions{Listen: string(c.Listen), Secret: secret, Ready: func(n *node.Node) {
			if isService() {
				announce(n, false)
			} else {
				fmt.Printf("Open this link to watch the %.1f s of %s. No car moves.\n\n  %s\n\n", r.Length().Seconds(), c.File, n.Link())
			}
		}})
	})
}

func (c replayCommand) compare(ctx context.Context, r *replay.Recording) (err error) {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	o := replay.PilotOptions{Values: autonomy.Values{}}
	scripting := script.Options{Python: c.Python, Lockstep: true, OnFault: func(fault *script.Fault) { abandon(fault) }}
	if o.Pilot, err = c.Pilot.open(ctx, scripting); err != nil {
		return err
	}
	if err := checkSet(o.Pilot, c.Set); err != nil {
		return err
	}
	if c.Car != "" {
		hardware, pilots, err := car.SimulatedCar(c.Car)
		if err != nil {
			return err
		}
		o.Chassis = &hardware.Chassis
		maps.Copy(o.Values, pilots[o.Pilot.Name])
	}
	maps.Copy(o.Values, c.Set)
	result, err := replay.Compare(ctx, r, o)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	_, err = fmt.Print(result)
	return err
}
