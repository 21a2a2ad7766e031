// Package gap is the pilot that needs only a lidar: it heads for the deepest
// opening that the car fits through, as fast as it could still stop in what it sees.
package gap

import (
	"errors"
	"math"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/checkpoint"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

func init() {
	autonomy.Register(autonomy.Definition{
		Name:    "gap",
		Summary: "Heads for the deepest opening. Needs no map.",
		Needs:   autonomy.Lidar,
		Movable: true,
		Params: []autonomy.Param{
			{Name: "margin", Help: "Room to keep beside the car", Unit: "m", Min: 0.05, Max: 1, Default: 0.35},
			{Name: "cornering", Help: "Share of the tyres' grip to use in bends", Min: 0.1, Max: 1, Default: 0.7},
			{Name: "braking", Help: "Share of the brakes to count on", Min: 0.1, Max: 1, Default: 0.5},
			{Name: "lookahead", Help: "Longer steers more calmly, and turns in wider", Unit: "s", Min: 0.05, Max: 1, Default: 0.25},
			{Name: "horizon", Help: "Openings deeper than this count as equal", Unit: "m", Min: 2, Max: 30, Default: 10},
		},
		New: func(s autonomy.Setup) (autonomy.Pilot, error) { return &pilot{chassis: s.Chassis}, nil },
	})
}

const (
	fewestPoints = 10
	delay        = 0.1  // s from a scan to the brake's bite
	trailLife    = 1    // s without a scan, after which the car may be anywhere
	standOff     = 0.3  // m at which the car stops short
	crawl        = 0.35 // m/s, below which the car stands
)

var (
	errBlind   = errors.New("its lidar sees no walls to follow")
	errBlocked = errors.New("there is no gap that the car fits through")
)

type pilot struct {
	chassis  topic.Chassis
	openings openings
	trail    trail
	path     []grid.Point
}

func (p *pilot) Drive(in autonomy.Input) (autonomy.Command, error) {
	if !in.Engaged || in.Seconds > trailLife {
		p.trail = nil
	}
	if len(in.Points) < fewestPoints {
		return autonomy.Command{}, errBlind
	}
	c, tune := &p.chassis, in.Params
	p.openings.measure(in.Points, c.Width/2, tune["margin"], tune["horizon"])
	p.trail.follow(in.Moved)
	p.trail.discourage(&p.openings, in.Scan)
	bearing, depth := p.openings.best(in.Scan)

	lookahead := 2*c.Wheelbase + tune["lookahead"]*math.Abs(in.Speed)
	curvature := p.rollOut(bearing, depth, lookahead)
	free := min(depth-c.Length/2, motion.Clearance(in.Points, p.path, c.Length, c.Width))
	speed := motion.StoppableSpeed(free-standOff, tune["braking"]*c.Braking, delay)
	if speed < crawl {
		return autonomy.Command{}, errBlocked
	}
	speed = min(speed, math.Sqrt(tune["cornering"]*c.Grip/math.Abs(curvature)))
	gripping := c.Grip / (in.Speed * in.Speed)
	curvature = min(max(curvature, -gripping), gripping)
	return autonomy.Command{Speed: speed, Steer: c.WheelAngle(curvature), Path: p.path}, nil
}

func (p *pilot) Checkpoint() []byte { return checkpoint.Save(p.pass) }

func (p *pilot) Restore(data []byte) error { return checkpoint.Restore(data, p.pass) }

func (p *pilot) pass(c *checkpoint.Codec) {
	checkpoint.Slice(c, (*[]grid.Point)(&p.trail), grid.PassPoint)
}

// rollOut keeps the path by which the car would turn toward an opening, and returns its first curvature.
func (p *pilot) rollOut(bearing, depth, lookahead float64) (first float64) {
	tightest := p.chassis.Curvature(p.chassis.MaxSteer)
	target := grid.Direction(bearing).Scale(depth)
	var at grid.Pose
	p.path = p.path[:0]
	for along := 0.0; along < depth; along += motion.PathStep {
		off := grid.WrapAngle(target.Sub(at.Point).Angle() - at.Yaw)
		curvature := min(max(2*math.Sin(off)/lookahead, -tightest), tightest)
		if along == 0 {
			first = curvature
		}
		at = motion.Compose(at, motion.Motion{Speed: 1, YawRate: curvature}.Over(motion.PathStep))
		p.path = append(p.path, at.Point)
	}
	return first
}
