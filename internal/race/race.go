// Package race times a pilot round a simulated track. Each run is the whole
// car above its pulses, on the lockstep clock, so one seed gives one result.
package race

import (
	"context"
	"errors"
	goruntime "runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/sim"
)

// MaxRuns is the most runs in one race.
const MaxRuns = 10_000

// Options describe a race.
type Options struct {
	Track *sim.Track
	Car   sim.Car
	Pilot autonomy.Definition
	// Values replace some of the pilot's defaults.
	Values autonomy.Values
	Runs   int
	Seed   uint64
	// Mishap befalls each run. It may be nil.
	Mishap *Mishap
	// Prepare may change a run before it starts: move the car, or tell the pilot of another course. It may be nil.
	Prepare func(*sim.World, *autonomy.Course)
	// Watch sees, and may change, a run's world before each step. It may be nil.
	Watch func(*sim.World)
	// Trace keeps each run's path, for [Result.WritePNG].
	Trace bool
	// Progress is told of each run as it ends, one at a time and in any order. It may be nil.
	Progress func(done int, run Run)
}

// Result is a race's outcome. All but WallSeconds follows from its [Options].
type Result struct {
	Track       string  `json:"track"`
	Pilot       string  `json:"pilot"`
	Car         string  `json:"car"`
	Seed        uint64  `json:"seed"`
	Steps       int     `json:"steps"` // of the physics
	WallSeconds float64 `json:"wall_seconds"`
	Runs        []Run   `json:"runs"`
}

// Run is one lap from a standing start. It ends at the first touch of a wall.
type Run struct {
	Finished   bool    `json:"finished"`
	LapSeconds float64 `json:"lap_seconds"` // from the pilot's first command; 0 unless finished
	Collisions int     `json:"collisions"`
	Reason     string  `json:"reason,omitempty"` // why it did not finish
	Start      float64 `json:"start_metres"`     // along the centre line
	Progress   float64 `json:"progress"`         // share of the lap
	TopSpeed   float64 `json:"top_speed"`        // m/s
	// Sideways is the 99th percentile of speed times yaw rate, in m/s².
	Sideways float64 `json:"sideways_p99"`
	// BrakedSeconds is how long automatic braking held the car back.
	BrakedSeconds float64 `json:"auto_brake_seconds"`
	// PoseError is the mean distance, in metres, from the truth to where a pilot that localises put the car.
	PoseError *float64 `json:"localisation_error,omitempty"`

	started bool
	steps   int
	trace   []sample
}

// Race makes the runs, one on each core. It fails if the pilot would not start in any.
func Race(ctx context.Context, o Options) (Result, error) {
	began := time.Now()
	result := Result{Track: o.Track.Name, Pilot: o.Pilot.Name, Car: o.Car.Name, Seed: o.Seed, Runs: make([]Run, o.Runs)}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(goruntime.GOMAXPROCS(0))
	var tally sync.Mutex
	done, started := 0, false
	for i := range o.Runs {
		group.Go(func() error {
			run, err := drive(ctx, o, i)
			if err != nil {
				return err
			}
			tally.Lock()
			defer tally.Unlock()
			result.Runs[i], started = run, started || run.started
			result.Steps += run.steps
			if done++; o.Progress != nil {
				o.Progress(done, run)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	if !started && o.Runs > 0 {
		return Result{}, errors.New(result.Runs[0].Reason)
	}
	result.WallSeconds = round(time.Since(began).Seconds())
	return result, nil
}

// Mean returns the mean time of the finished laps, and their number.
func (r Result) Mean() (seconds float64, finished int) {
	for _, run := range r.Runs {
		if run.Finished {
			seconds, finished = seconds+run.LapSeconds, finished+1
		}
	}
	return seconds / float64(max(finished, 1)), finished
}
