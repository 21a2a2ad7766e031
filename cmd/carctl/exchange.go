package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/carctl/carctl/internal/replay"
	"github.com/carctl/carctl/record/table"
	"github.com/carctl/carctl/record/tub"
)

type importTubCommand struct {
	Folder string   `arg:"" help:"A Donkeycar tub of version 2, such as mycar/data. It is only read."`
	Out    string   `required:"" placeholder:"FILE.mcap" help:"The recording to write."`
	Height *float64 `placeholder:"M" help:"Of the camera above the floor. Default: 0.2."`
	Pitch  *float64 `placeholder:"DEGREES" help:"Of the camera below the horizon. Default: 17."`
	FOV    *float64 `name:"fov" placeholder:"DEGREES" help:"From a picture's left edge to its right. Default: 100."`
}

func (i importTubCommand) Validate() error {
	outside := func(value *float64, low, high float64) bool {
		return value != nil && !(*value >= low && *value <= high)
	}
	switch {
	case outside(i.Height, 0.01, 2):
		return errors.New("--height must be from 0.01 to 2 m")
	case outside(i.Pitch, -30, 90):
		return errors.New("--pitch must be from -30 to 90 degrees")
	case outside(i.FOV, 10, 170):
		return errors.New("--fov must be from 10 to 170 degrees")
	}
	return nil
}

func (i importTubCommand) Run(ctx context.Context) error {
	o := tub.ImportOptions{View: tub.UsualView, Progress: showProgress(i.Folder)}
	if i.Height != nil {
		o.View.Z = *i.Height
	}
	if i.Pitch != nil {
		o.View.Pitch = *i.Pitch * math.Pi / 180
	}
	if i.FOV != nil {
		o.View.FOV = *i.FOV * math.Pi / 180
	}
	var report tub.Report
	err := createFile(i.Out, func(draft string) (err error) {
		report, err = tub.Import(ctx, i.Folder, draft, o)
		return err
	})
	if err == nil {
		printReport(report, i.Out)
	}
	return err
}

func printReport(report tub.Report, out string) {
	fmt.Printf("Wrote %s. Rows: %d.\n", out, report.Rows)
	for _, line := range report.Lines() {
		fmt.Println(line)
	}
}

type exportTubCommand struct {
	recordingArg
	Out string `required:"" placeholder:"FOLDER" help:"The tub to write: a new folder, or an empty one."`
}

func (e exportTubCommand) Run(ctx context.Context) error {
	return e.with(func(r *replay.Recording) error {
		var report tub.Report
		err := createWhole(e.Out, func(draft string) (err error) {
			report, err = tub.Export(r.Messages(ctx, 0, tub.Topics...), r.Info().Epoch, draft)
			return err
		})
		if err == nil {
			printReport(report, e.Out)
		}
		return err
	})
}

type exportCSVCommand struct {
	recordingArg
	Out   string   `required:"" placeholder:"FILE.csv" help:"The table to write."`
	Topic []string `placeholder:"ADDRESS" help:"Write only this topic, with its lists. May be repeated: each message of the first makes a row."`
}

func (e exportCSVCommand) Run(ctx context.Context) error {
	return e.with(func(r *replay.Recording) error {
		t, err := table.New(r.Reader, e.Topic)
		if err != nil {
			return err
		}
		var rows int
		err = createFile(e.Out, func(draft string) error {
			file, err := os.Create(draft)
			if err != nil {
				return err
			}
			rows, err = t.Write(file, r.Messages(ctx, 0, t.Topics...))
			return errors.Join(err, file.Close())
		})
		if err == nil {
			fmt.Printf("Wrote %s. Rows: %d, one for each message on %s.\n", e.Out, rows, t.Topics[0])
		}
		return err
	})
}
