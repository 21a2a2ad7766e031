package race

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/safety/brake"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

const (
	startTimeout = 10 * time.Second
	// A car that gains less than stallDistance in stallTimeout is going nowhere.
	stallTimeout  = 20 * time.Second
	stallDistance = 1 // m
	// The benchmark looks at each control step, and ends a lap just short of its start.
	benchmarkLap    = 0.995
	benchmarkPeriod = 40 * time.Millisecond
)

// referee watches one run, between the steps of its world.
type referee struct {
	clock *bus.Endpoint
	world *sim.World
	state topic.State
	run   Run

	startedAt, gainedAt time.Duration
	gained              float64
	refusal             string
	sideways            []float64
	estimates           []topic.Estimate
}

// sample is the car at one step.
type sample struct {
	grid.Point
	speed float64
}

func newReferee(e *bus.Endpoint, world *sim.World, pilot string) *referee {
	r := &referee{clock: e, world: world}
	topic.CarState.Tap(e, func(m bus.Message[topic.State]) { r.state = m.Body })
	topic.DrivePilot.Tap(e, func(bus.Message[topic.Command]) {
		if !r.run.started {
			r.run.started, r.startedAt, r.gainedAt = true, e.Now(), e.Now()
		}
	})
	topic.PilotPose.Tap(e, func(m bus.Message[topic.Estimate]) {
		if r.run.started && m.Body.Pilot == pilot {
			r.estimates = append(r.estimates, m.Body)
		}
	})
	return r
}

func (r *referee) waiting(reason string) { r.refusal = reason }

// watch takes note of a step, and reports whether the run is over.
func (r *referee) watch() bool {
	now, run := r.clock.Now(), &r.run
	if !run.started {
		run.Reason = cmp.Or(r.refusal, r.state.Reason)
		return now > startTimeout
	}
	r.measure()
	progress, elapsed := r.world.Progress(), now-r.startedAt
	if progress > r.gained+stallDistance {
		r.gained, r.gainedAt = progress, now
	}
	run.Progress, run.Collisions, run.Reason = progress/r.world.Track.Centre.Length(), r.world.Truth().Collisions, ""
	round := run.Progress >= 1
	if r.world.Car.Benchmark {
		round = run.Progress > benchmarkLap && elapsed%benchmarkPeriod == 0
	}
	switch {
	case run.Collisions > 0:
		run.Reason = "it hit a wall"
	case round:
		run.Finished, run.LapSeconds, run.Progress = true, elapsed.Seconds(), 1
	case r.state.Status == topic.Disarmed:
		run.Reason = r.state.Reason
	case now-r.gainedAt > stallTimeout:
		run.Reason = "it stopped, or turned back"
	}
	return run.Finished || run.Reason != ""
}

func (r *referee) measure() {
	m, run := r.world.Motion(), &r.run
	run.trace = append(run.trace, sample{m.Point, m.Speed})
	run.TopSpeed = max(run.TopSpeed, m.Speed)
	r.sideways = append(r.sideways, math.Abs(m.Speed*m.YawRate))
	if r.state.Reason == brake.ReasonAhead {
		run.BrakedSeconds += sim.Step.Seconds()
	}
}

func (r *referee) verdict() Run {
	run := r.run
	run.steps = int(r.world.Elapsed() / sim.Step)
	if len(r.sideways) > 0 {
		slices.Sort(r.sideways)
		run.Sideways = stat.Quantile(0.99, stat.Empirical, r.sideways, nil)
	}
	var misses []float64
	for _, e := range r.estimates {
		// The trace's last sample is from now.
		if i := len(run.trace) - 1 - int((r.clock.Now()-e.Tick.Time()).Round(sim.Step)/sim.Step); i >= 0 && i < len(run.trace) {
			misses = append(misses, run.trace[i].Sub(grid.Point{X: e.X, Y: e.Y}).Norm())
		}
	}
	if len(misses) > 0 {
		run.PoseError = new(round(stat.Mean(misses, nil)))
	}
	for _, figure := range []*float64{&run.LapSeconds, &run.Progress, &run.TopSpeed, &run.Sideways, &run.BrakedSeconds} {
		*figure = round(*figure)
	}
	return run
}

func round(figure float64) float64 { return math.Round(figure*1e4) / 1e4 }
