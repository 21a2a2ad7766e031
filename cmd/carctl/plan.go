package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/sim"
)

type planCommand struct {
	Map     string  `arg:"" optional:"" name:"track" help:"A ROS map's YAML file, or a built-in track."`
	Track   string  `placeholder:"TRACK" help:"The same, as race takes it."`
	Car     string  `default:"hobby" placeholder:"CAR" help:"hobby (the default), f1tenth, or a car.toml."`
	Out     string  `placeholder:"FILE.csv" help:"Where to write the line; the picture goes beside it. Default: NAME_plan.csv."`
	Grip    float64 `placeholder:"SHARE" help:"Share of the car's grip to use. Default: as the raceline pilot."`
	Margin  float64 `placeholder:"M" help:"Gap to keep between the body and the walls. Default: as the raceline pilot."`
	Speed   float64 `placeholder:"M/S" help:"The most speed to plan for. Default: the car's top speed."`
	Reverse bool    `help:"Go round the other way."`
}

func (p planCommand) Validate() error {
	switch {
	case (p.Map == "") == (p.Track == ""):
		return errors.New("name one track: a ROS map's YAML file, or one of " + strings.Join(sim.TrackNames(), ", "))
	case !(p.Grip >= 0 && p.Grip <= 1):
		return errors.New("--grip must be above 0 and at most 1")
	case !(p.Margin >= 0 && p.Margin <= 5):
		return errors.New("--margin must be above 0 and at most 5 m")
	case !(p.Speed >= 0):
		return errors.New("--speed must be above 0")
	case p.Out != "" && !strings.EqualFold(filepath.Ext(p.Out), ".csv"):
		return errors.New("--out must end in .csv")
	}
	return nil
}

func (p planCommand) Run() error {
	hardware, pilots, err := car.SimulatedCar(p.Car)
	if err != nil {
		return err
	}
	track, err := sim.LoadTrack(cmp.Or(p.Map, p.Track))
	if err != nil {
		return err
	}
	centre := track.Centre
	if p.Reverse {
		centre = centre.Reversed()
	}
	tuned := pilots["raceline"]
	options := plan.Options{Margin: cmp.Or(p.Margin, tuned["margin"]), Grip: cmp.Or(p.Grip, tuned["grip"]), Speed: p.Speed}
	line, err := plan.New(track.Field, centre, hardware.Chassis, options)
	if err != nil {
		return err
	}
	// The picture's name must not be that of the map's image, which may lie beside it.
	table := cmp.Or(p.Out, track.Name+"_plan.csv")
	picture := table + ".png"
	var csv, png bytes.Buffer
	if err := errors.Join(line.WriteCSV(&csv), line.WritePNG(&png, track.Map)); err != nil {
		return err
	}
	if err := cmp.Or(os.WriteFile(table, csv.Bytes(), 0o666), os.WriteFile(picture, png.Bytes(), 0o666)); err != nil {
		return err
	}
	fmt.Printf("%s: %s.\nWrote %s and %s.\n", track.Name, line, table, picture)
	return nil
}
