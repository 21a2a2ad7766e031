package tub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

// UsualView is a guess at a Donkeycar's wide-angle camera on its standard mount, since a tub does not say.
var UsualView = topic.View{X: 0.1, Z: 0.2, Pitch: 0.3, FOV: 1.75}

// pilotName stands for whatever model drove the Donkeycar.
const pilotName = "donkeycar"

// ImportOptions say what a tub does not.
type ImportOptions struct {
	View topic.View
	// Progress is told the share that is done. It may be nil.
	Progress func(share float64)
}

type importer struct {
	ImportOptions
	tub    *folder
	clock  *clock
	out    *record.Writer
	report Report

	clamped int
}

// Import writes a recording of all that is sound in a tub, in place of any file at out.
func Import(ctx context.Context, tub, out string, o ImportOptions) (Report, error) {
	im := &importer{ImportOptions: o}
	var err error
	if im.tub, err = open(tub, &im.report); err != nil {
		return im.report, err
	}
	defer im.tub.root.Close()
	im.clock = newClock(im.tub.lines())
	whole, _ := filepath.Abs(tub) // only for its name
	im.out, err = record.Create(out, record.Info{
		Epoch: im.clock.epoch,
		Setup: record.Setup{Car: filepath.Base(whole), Sensors: []topic.Sensor{topic.Camera}},
		Notes: map[string]string{"source": "a Donkeycar tub"},
	})
	if err != nil {
		return im.report, err
	}
	if err := errors.Join(im.copyRows(ctx), im.out.Close()); err != nil {
		return im.report, err
	}
	if im.report.Rows == 0 {
		return im.report, errors.New(strings.Join(append([]string{tub + " has no row that can be imported."}, im.report.Lines()...), "\n"))
	}
	im.explain()
	return im.report, nil
}

func (im *importer) copyRows(ctx context.Context) error {
	done := 0
	for l := range im.tub.lines() {
		if err := cmp.Or(ctx.Err(), im.copyRow(l)); err != nil {
			return err
		}
		if done++; im.Progress != nil {
			im.Progress(float64(done) / float64(max(im.clock.lines, done)))
		}
	}
	return nil
}

// copyRow fails only if the recording cannot be written.
func (im *importer) copyRow(l line) error {
	steer, throttle := l.controls()
	switch {
	case l.damage != nil:
		im.report.skip(Garbled, fmt.Sprintf("%s: %v", l.place(), l.damage))
	case l.Index != nil && im.tub.deleted(*l.Index):
		im.report.skip(Deleted, l.place())
	case steer == nil || throttle == nil:
		im.report.skip(NoControls, l.place())
	default:
		picture, cause, err := im.tub.image(l.Image)
		if err == nil {
			return im.write(l.row, float64(*steer), float64(*throttle), picture)
		}
		im.report.skip(cause, fmt.Sprintf("%s: %v", l.place(), err))
	}
	return nil
}

// write gives what a car would have published. The picture comes last, so that it is seen with the rest of its row.
func (im *importer) write(r row, steer, throttle float64, picture []byte) error {
	const commandLife = 250 * time.Millisecond
	if math.Abs(steer) > 1 || math.Abs(throttle) > 1 {
		im.clamped++
	}
	at := im.clock.next(r)
	tick := topic.TickAt(at)
	state := topic.State{
		Tick: tick, Status: topic.Armed, Mode: topic.Manual, Limit: 1,
		Steer: min(max(steer, -1), 1), Throttle: min(max(throttle, -1), 1),
	}
	commander := topic.DriveManual
	if r.Mode == modePilot || r.Mode == modePilotSteer {
		commander, state.Mode, state.PilotSpeed, state.SteeringOnly = topic.DrivePilot, pilotName, 1, r.Mode == modePilotSteer
	}
	var err error
	put := func(address string, body any) {
		err = cmp.Or(err, im.out.Write(record.Message{Address: address, At: at, Body: body}))
	}
	put(commander.Address(), topic.Command{Tick: tick, Steer: state.Steer, Throttle: state.Throttle})
	put(topic.DriveOut.Address(), topic.Output{Deadline: topic.TickAt(at + commandLife), Steer: state.Steer, Throttle: state.Throttle})
	put(topic.CarState.Address(), state)
	if r.Speed != nil {
		put(topic.SensorOdometry.Address(), topic.Odometry{Tick: tick, Speed: float64(*r.Speed)})
	}
	put(topic.SensorFrame.Address(), topic.Frame{Tick: tick, View: im.View, JPEG: picture})
	im.report.Rows++
	return err
}

func (im *importer) explain() {
	if state := im.tub.state; state != nil && state.CurrentIndex != number(im.clock.lines) {
		im.report.notef("%s counts %.0f rows, and the catalogs have %d", manifestName, state.CurrentIndex, im.clock.lines)
	}
	if len(im.tub.unused) > 0 {
		im.report.notef("these inputs are not imported: %.40q", im.tub.unused)
	}
	if im.clamped > 0 {
		im.report.notef("rows with an angle or a throttle beyond -1 to 1, and brought within it: %d", im.clamped)
	}
	im.clock.explain(&im.report)
}
