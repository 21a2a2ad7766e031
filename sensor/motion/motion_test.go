package motion_test

import (
	"math"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

var body = topic.Chassis{}.WithDefaults()

func TestACloudUndoesTheSweepAndLeavesOutTheBody(t *testing.T) {
	// Right, ahead, left and behind, 25 ms apart, with the right one newest.
	scan := topic.Scan{AngleMin: -math.Pi / 2, AngleStep: math.Pi / 2, Ranges: []float32{1, 2, 0, 0.2}}
	for step, ahead := range map[float64]float64{0: 2, 25: 2 - 4*0.075, -25: 2 - 4*0.025} {
		scan.TimeStep = step
		points := new(motion.Cloud).Points(scan, motion.Motion{Speed: 4}, body)
		if len(points) != 2 || points[0].Sub(grid.Point{Y: -1}).Norm() > 1e-9 || points[1].Sub(grid.Point{X: ahead}).Norm() > 1e-9 {
			t.Errorf("%v ms a beam: %v", step, points)
		}
	}
}

func TestOnlyThreeAdjacentPointsInThePathCount(t *testing.T) {
	a, b, c, aside := grid.Point{X: 2, Y: -0.05}, grid.Point{X: 2}, grid.Point{X: 2, Y: 0.05}, grid.Point{X: 2, Y: 1}
	clearance := func(curvature float64, points ...grid.Point) float64 {
		return motion.Clearance(points, motion.AppendArc(nil, curvature, 3), 0.4, 0.2)
	}
	if got := clearance(0, a, b, c); math.Abs(got-1.8) > 1e-9 {
		t.Errorf("%v m to a post whose face is 1.8 m from the nose", got)
	}
	for name, got := range map[string]float64{"two": clearance(0, a, b), "apart": clearance(0, a, b, aside, c), "steered round": clearance(0.2, a, b, c)} {
		if !math.IsInf(got, 1) {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAnESCBrakesOnceForEachForwardRun(t *testing.T) {
	const ms = time.Millisecond
	tracker := motion.Tracker{Chassis: body}
	tracker.Chassis.BrakeFrom = 0.12
	var now time.Duration
	for i, step := range []struct {
		throttle, brake float64
		lasting         time.Duration
		canBrake        bool
	}{
		{0.1, 0, 500 * ms, false}, {0.2, 0, 60 * ms, false}, {0.2, 0, 60 * ms, true}, {0, 1, 800 * ms, true}, {0, 1, 200 * ms, false},
		{0.2, 0, 200 * ms, true}, {0, 0, 20 * ms, false}, {0, 1, 20 * ms, false},
	} {
		for end := now + step.lasting; now < end; now += topic.Period {
			tracker.Output(now, topic.Output{Deadline: topic.TickAt(now) + 250, Throttle: step.throttle, Brake: step.brake})
		}
		if tracker.CanBrake(now) != step.canBrake {
			t.Errorf("step %d: %+v", i, step)
		}
	}
}
