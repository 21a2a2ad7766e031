// Package line is the pilot that needs only a camera: it follows a painted or
// taped line, solid or dashed, as fast as it could still stop on what it sees of it.
package line

import (
	"math"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/checkpoint"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

var definition = autonomy.Definition{
	Name:    "line",
	Summary: "Follows a painted or taped line. Needs only a camera.",
	Needs:   autonomy.Camera,
	Movable: true,
	Params: []autonomy.Param{
		{Name: "red", Help: "Red in the line's colour", Max: 255, Default: 240},
		{Name: "green", Help: "Green in the line's colour", Max: 255, Default: 210},
		{Name: "blue", Help: "Blue in the line's colour", Max: 255, Default: 40},
		{Name: "contrast", Help: "Lower finds a fainter line, and more that is no line", Min: 0.1, Max: 0.9, Default: 0.2},
		{Name: "width", Help: "Width of the line", Unit: "m", Min: 0.01, Max: 0.3, Default: 0.05},
		{Name: "gap", Help: "Longest gap between two dashes", Unit: "m", Min: 0.1, Max: 1.5, Default: 0.6},
		{Name: "reach", Help: "How far ahead to look", Unit: "m", Min: 0.5, Max: 6, Default: 3},
		{Name: "cornering", Help: "Share of the tyres' grip to use in bends", Min: 0.1, Max: 1, Default: 0.6},
		{Name: "braking", Help: "Share of the brakes to count on", Min: 0.1, Max: 1, Default: 0.6},
		{Name: "lookahead", Help: "Longer steers more calmly, and cuts bends more", Unit: "s", Min: 0.05, Max: 1, Default: 0.2},
	},
	New: func(s autonomy.Setup) (autonomy.Pilot, error) { return &pilot{chassis: s.Chassis}, nil },
}

func init() { autonomy.Register(definition) }

const (
	delay = 0.1 // s from a picture to the wheels' answer
	// memory is the seconds for which the line is steered by after it was last
	// seen, so that one blurred picture does not stop the car.
	memory = 0.12
	// bendOver is how many steps of the path, on each side of a place, give its curvature.
	bendOver = 3
	// overrun is the metres past the line's end that automatic braking checks, since an obstacle hides the line.
	overrun = 0.6
)

type pilot struct {
	chassis topic.Chassis
	line    []grid.Point // in the car's frame; nil while it is lost
	unseen  float64      // s
}

func (p *pilot) Drive(in autonomy.Input) (autonomy.Command, error) {
	if err := p.look(in); err != nil {
		return autonomy.Command{}, err
	}
	c, tune := &p.chassis, in.Params
	curvature := p.pursue(in.Over(delay), 2*c.Wheelbase+tune["lookahead"]*math.Abs(in.Speed))
	path := evenly(p.line)
	grip, braking := tune["cornering"]*c.Grip, tune["braking"]*c.Braking
	speed := min(pace(path, grip, braking, c.Length/2), math.Sqrt(grip/math.Abs(curvature)))
	return autonomy.Command{Speed: speed, Steer: c.WheelAngle(curvature), Path: extend(path, overrun)}, nil
}

func (p *pilot) Checkpoint() []byte { return checkpoint.Save(p.pass) }

func (p *pilot) Restore(data []byte) error { return checkpoint.Restore(data, p.pass) }

func (p *pilot) pass(c *checkpoint.Codec) {
	checkpoint.Slice(c, &p.line, grid.PassPoint)
	checkpoint.Floats(c, &p.unseen)
}

// look finds the line afresh, or else carries the last one along with the car.
func (p *pilot) look(in autonomy.Input) error {
	for i, point := range p.line {
		p.line[i] = motion.Between(in.Moved, grid.Pose{Point: point}).Point
	}
	if in.Seconds > 2*memory { // it has not been driving
		p.line = nil
	}
	marks, err := detect(in.Frame, in.Params, p.line)
	if err == nil {
		p.line, p.unseen = places(marks), 0
	} else if p.unseen += in.Seconds; p.line == nil || p.unseen > memory {
		p.line = nil
		return err
	}
	return nil
}

// pursue returns the curvature that takes the rear axle, from a pose of the car, to the line some metres ahead.
func (p *pilot) pursue(from grid.Pose, lookahead float64) float64 {
	from.Point = from.ToWorld(grid.Point{X: -p.chassis.Wheelbase / 2})
	var target grid.Point
	for _, point := range p.line {
		if target = motion.Between(from, grid.Pose{Point: point}).Point; target.X > 0 && target.Norm() >= lookahead {
			break
		}
	}
	return 2 * target.Y / target.Dot(target)
}

// evenly returns a path from the car along a line, with a point every [motion.PathStep].
func evenly(line []grid.Point) (path []grid.Point) {
	var at grid.Point
	for _, to := range line {
		for to.Sub(at).Norm() >= motion.PathStep {
			at = at.Lerp(to, motion.PathStep/to.Sub(at).Norm())
			path = append(path, at)
		}
	}
	return path
}

// pace returns the m/s from which the car can slow for each bend of a path, and stop with its nose at the end.
func pace(path []grid.Point, grip, braking, nose float64) float64 {
	speed := motion.StoppableSpeed(float64(len(path))*motion.PathStep-nose, braking, delay)
	for i := 2 * bendOver; i < len(path); i++ {
		before, after := path[i-bendOver].Sub(path[i-2*bendOver]), path[i].Sub(path[i-bendOver])
		curvature := math.Abs(after.Unrotate(before).Angle()) / (bendOver * motion.PathStep)
		speed = min(speed, math.Sqrt(grip/curvature+2*braking*float64(i-2*bendOver)*motion.PathStep))
	}
	return speed
}

// extend carries a path straight on for some metres.
func extend(path []grid.Point, metres float64) []grid.Point {
	for ; metres > 0 && len(path) >= 2; metres -= motion.PathStep {
		path = append(path, path[len(path)-2].Lerp(path[len(path)-1], 2))
	}
	return path
}
