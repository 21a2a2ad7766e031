package localise

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

// independentBeams is how many separate measurements a scan is worth. Its beams
// share their errors, and counting them all would leave one particle alive.
const independentBeams = 12

// cloud is the particles: poses that the car might have, all equally likely.
type cloud struct {
	random       *rand.Rand
	poses, spare []grid.Pose
	weights      []float64
}

// scatter replaces the particles with count new ones about a pose.
func (c *cloud) scatter(about grid.Pose, count int, metres, radians float64) {
	c.poses = c.poses[:0]
	for range count {
		c.poses = append(c.poses, motion.Compose(about, c.noise(metres, metres, radians)))
	}
}

func (c *cloud) noise(along, across, turn float64) grid.Pose {
	return grid.Pose{
		Point: grid.Point{X: along * c.random.NormFloat64(), Y: across * c.random.NormFloat64()},
		Yaw:   turn * c.random.NormFloat64(),
	}
}

// move carries each particle along, with enough noise to cover spinning wheels and a slide.
func (c *cloud) move(m travel) {
	distance, restless := m.Norm(), math.Sqrt(m.seconds)
	along, across := 0.05*restless+0.08*distance, 0.05*restless+0.04*distance
	turn := 0.04*restless + 0.15*math.Abs(m.Yaw)
	for i, p := range c.poses {
		noise := c.noise(along, across, turn)
		c.poses[i] = motion.Compose(p, grid.Pose{Point: m.Add(noise.Point), Yaw: m.Yaw + noise.Yaw})
	}
}

// weigh scores each particle against the points, and returns the best.
func (c *cloud) weigh(m *Map, points []grid.Point) grid.Pose {
	c.weights = c.weights[:0]
	for _, p := range c.poses {
		c.weights = append(c.weights, m.mismatch(p, points))
	}
	least := slices.Min(c.weights)
	best := c.poses[slices.Index(c.weights, least)]
	for i, mismatch := range c.weights {
		c.weights[i] = math.Exp((least - mismatch) * independentBeams / float64(len(points)))
	}
	return best
}

// resample draws count particles by weight, at even steps from one random start.
func (c *cloud) resample(count int) {
	total := 0.0
	for _, w := range c.weights {
		total += w
	}
	step := total / float64(count)
	next, i, passed := c.random.Float64()*step, 0, c.weights[0]
	c.spare = c.spare[:0]
	for range count {
		for passed < next && i < len(c.poses)-1 {
			i++
			passed += c.weights[i]
		}
		c.spare = append(c.spare, c.poses[i])
		next += step
	}
	c.poses, c.spare = c.spare, c.poses
}

// mean returns the middle of the particles. Headings are averaged about that of near.
func (c *cloud) mean(near grid.Pose) grid.Pose {
	var sum grid.Pose
	for _, p := range c.poses {
		sum.Point, sum.Yaw = sum.Add(p.Point), sum.Yaw+grid.WrapAngle(p.Yaw-near.Yaw)
	}
	n := float64(len(c.poses))
	return grid.Pose{Point: sum.Scale(1 / n), Yaw: near.Yaw + sum.Yaw/n}
}
