package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/script"
	"github.com/carctl/carctl/internal/race"
)

type raceCommand struct {
	worldFlags
	Pilot pilotName       `required:"" placeholder:"PILOT" help:"gap, line, raceline, or a .py or .js file."`
	Set   autonomy.Values `mapsep:"," placeholder:"NAME=VALUE" help:"Change one of the pilot's parameters. May be repeated."`
	Runs  int             `default:"10" placeholder:"N" help:"How many laps, each from a standing start. Default: ${default}."`
	Seed  uint64          `default:"1" placeholder:"S" help:"Decides the starts and the sensors' noise. Default: ${default}."`
	JSON  bool            `name:"json" help:"Print the result as one JSON object."`
	Plot  string          `placeholder:"FILE.png" help:"Draw the runs, coloured by speed."`
}

func (r raceCommand) Validate() error {
	if r.Runs < 1 || r.Runs > race.MaxRuns {
		return fmt.Errorf("--runs is %d, and must be from 1 to %d", r.Runs, race.MaxRuns)
	}
	if r.Plot != "" && !strings.EqualFold(filepath.Ext(r.Plot), ".png") {
		return fmt.Errorf("--plot is %q, and must name a .png file", r.Plot)
	}
	if pilot, err := r.Pilot.lookup(); err == nil {
		return checkSet(pilot, r.Set) // a script's parameters are known only once it has run
	}
	return nil
}

func checkSet(pilot autonomy.Definition, set autonomy.Values) error {
	if _, err := pilot.Tune(pilot.Defaults(), set); err != nil {
		return fmt.Errorf("--set: %w", err)
	}
	return nil
}

func (r raceCommand) Run(ctx context.Context) (err error) {
	o := race.Options{Values: autonomy.Values{}, Runs: r.Runs, Seed: r.Seed, Trace: r.Plot != ""}
	o.Progress = func(done int, run race.Run) { fmt.Fprintf(os.Stderr, "[%d/%d] %s\n", done, r.Runs, run) }
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	scripting := script.Options{Python: r.Python, Lockstep: true, OnFault: func(fault *script.Fault) { abandon(fault) }}
	if o.Pilot, err = r.Pilot.open(ctx, scripting); err != nil {
		return err
	}
	if err := checkSet(o.Pilot, r.Set); err != nil {
		return err
	}
	scene, err := r.load()
	if err != nil {
		return err
	}
	o.Car, o.Track, o.Mishap = scene.hardware, scene.track, scene.mishap
	maps.Copy(o.Values, scene.pilots[o.Pilot.Name])
	maps.Copy(o.Values, r.Set)
	result, err := race.Race(ctx, o)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if r.JSON {
		err = json.NewEncoder(os.Stdout).Encode(result)
	} else {
		err = result.WriteTable(os.Stdout)
	}
	if err != nil || r.Plot == "" {
		return err
	}
	var png bytes.Buffer
	if err := result.WritePNG(&png, o.Track.Map); err != nil {
		return err
	}
	return os.WriteFile(r.Plot, png.Bytes(), 0o644)
}
