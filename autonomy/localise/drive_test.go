package localise_test

import (
	"math"
	"math/rand/v2"

	"github.com/carctl/carctl/autonomy/localise"
	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

const (
	wheelbase  = 0.26
	scaleError = 1.03
	yawBias    = 0.01
	stepMS     = 10
)

// drive carries faulty sensors round a racing line, from rest.
type drive struct {
	track  *sim.Track
	line   *plan.Line
	random *rand.Rand
	// turn is the ms for one turn of the lidar: negative for clockwise, 0 for snapshots.
	turn float64

	place, speed float64
	poses        []grid.Pose // one for each step so far
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newDrive(track string, seed uint64) *drive { return driveOn(must(sim.LoadTrack(track)), seed) }

func driveOn(track *sim.Track, seed uint64) *drive {
	d := &drive{track: track, random: rand.New(rand.NewPCG(seed, 1))}
	d.line = must(plan.New(d.track.Field, d.track.Centre, topic.Chassis{TopSpeed: 8, Grip: 10, Braking: 9}, plan.Options{}))
	d.poses = []grid.Pose{d.line.At(0).Pose}
	return d
}

func (d *drive) tick() topic.Tick { return topic.Tick((len(d.poses) - 1) * stepMS) }
func (d *drive) pose() grid.Pose  { return d.poses[len(d.poses)-1] }

// rough returns the car's pose, off by a distance and an angle.
func (d *drive) rough(metres, radians float64) grid.Pose {
	off := grid.Direction(d.random.Float64() * 2 * math.Pi).Scale(metres)
	return grid.Pose{Point: d.pose().Add(off), Yaw: d.pose().Yaw + math.Copysign(radians, d.random.NormFloat64())}
}

// run drives for some seconds at up to a speed, and returns the mean error of the estimates.
func (d *drive) run(f *localise.Filter, seconds, most float64) (meanError float64) {
	scans := int(seconds * 20)
	for range scans {
		for range 5 {
			f.Move(d.step(most))
		}
		f.See(d.scan())
		meanError += f.Estimate(d.tick()).Sub(d.pose().Point).Norm() / float64(scans)
	}
	return meanError
}

func (d *drive) step(most float64) topic.Odometry {
	const seconds = stepMS / 1000.0
	d.speed = min(d.speed+6*seconds, d.line.At(d.place).Speed, most)
	d.place += d.speed * seconds
	before, p := d.pose(), d.line.At(d.place)
	p.Yaw -= p.Curvature * (wheelbase/2 - 0.015*d.speed*d.speed) // the tail slips out
	d.poses = append(d.poses, p.Pose)
	return topic.Odometry{
		Tick:    d.tick(),
		Speed:   d.speed*scaleError + 0.05*d.random.NormFloat64(),
		YawRate: grid.WrapAngle(p.Yaw-before.Yaw)/seconds + yawBias,
	}
}

// scan takes each range from where the car was when the beam last passed that way.
func (d *drive) scan() topic.Scan {
	const beams = 450
	s := topic.Scan{Tick: d.tick(), AngleMin: -math.Pi, AngleStep: 2 * math.Pi / beams, TimeStep: d.turn / beams, MaxRange: 12, Ranges: make([]float32, beams)}
	s.Newest = d.random.IntN(beams)
	direction := int(math.Copysign(1, d.turn))
	for back := range beams {
		i := (s.Newest - direction*back + beams) % beams
		steps := max(float64(len(d.poses)-1)-float64(back)*math.Abs(s.TimeStep)/stepMS, 0)
		a, b, share := d.poses[int(steps)], d.poses[int(math.Ceil(steps))], math.Mod(steps, 1)
		from := grid.Pose{Point: a.Lerp(b.Point, share), Yaw: a.Yaw + share*grid.WrapAngle(b.Yaw-a.Yaw) + s.AngleMin + float64(i)*s.AngleStep}
		if r := d.track.Caster.Cast(from, s.MaxRange); r < s.MaxRange {
			s.Ranges[i] = float32(r + 0.01*d.random.NormFloat64())
		}
	}
	return s
}
