package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/replay"
)

type mapCommand struct {
	recordingArg
	Out  string        `placeholder:"FILE.yaml" help:"The ROS map to write; its image and centre line go beside it. Default: the recording's name, here."`
	From time.Duration `placeholder:"TIME" help:"Start this far into the recording, such as 1m30s."`
}

func (m mapCommand) Validate() error {
	switch {
	case m.Out != "" && (filepath.Ext(m.Out) != ".yaml" || stem(m.Out) == ""):
		return errors.New("--out must name a .yaml file")
	case m.From < 0:
		return errors.New("--from cannot be negative")
	}
	return nil
}

func stem(path string) string {
	return strings.TrimSpace(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
}

func (m mapCommand) Run(ctx context.Context) error {
	out := cmp.Or(m.Out, stem(m.File)+".yaml")
	// Another map's centre line would be taken for this one's.
	if err := cmp.Or(checkFree(out), checkFree(grid.CentreLineBeside(out))); err != nil {
		return err
	}
	return m.with(func(r *replay.Recording) error {
		var survey replay.Survey
		err := createWhole(out, func(draft string) (err error) {
			survey, err = replay.Map(ctx, r, m.From, draft)
			return err
		})
		if err != nil {
			return err
		}
		fmt.Printf("Wrote %s, from %.1f s of the drive. ", out, survey.Used.Seconds())
		if survey.Circuit == 0 {
			fmt.Println("It has no circuit to race: for that, record a whole lap and a few metres more.")
		} else {
			fmt.Printf("Its lap is %.0f m: try `carctl race --track %q --pilot raceline`.\n", survey.Circuit, out)
		}
		return nil
	})
}
