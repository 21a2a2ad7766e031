package motion

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// Cloud turns scans into points. The zero value is ready, and reuses its memory.
type Cloud struct {
	fan         grid.Fan
	first, step float64
	points      []grid.Point
}

// Points returns a scan's returns, from right to left, in the car's frame at
// the scan's tick. It undoes the car's motion during the sweep, and leaves out
// the car's own body. The points are valid until the next call.
func (c *Cloud) Points(scan topic.Scan, m Motion, body topic.Chassis) []grid.Point {
	beams := len(scan.Ranges)
	if len(c.fan) != beams || c.first != scan.AngleMin || c.step != scan.AngleStep {
		c.fan, c.first, c.step = grid.NewFan(scan.AngleMin, scan.AngleStep, beams), scan.AngleMin, scan.AngleStep
	}
	c.points = c.points[:0]
	for i, r := range scan.Ranges {
		p := c.fan[i].Scale(float64(r)).Add(grid.Point{X: scan.X, Y: scan.Y})
		if r <= 0 || math.Abs(p.X) < body.Length/2 && math.Abs(p.Y) < body.Width/2 {
			continue
		}
		if scan.TimeStep != 0 {
			p = m.Over(-age(scan, i)).ToWorld(p)
		}
		c.points = append(c.points, p)
	}
	return c.points
}

// age returns the seconds from a beam to its scan's tick.
func age(scan topic.Scan, beam int) float64 {
	ms := float64(scan.Newest-beam) * scan.TimeStep
	if ms < 0 { // left from the turn before
		ms += float64(len(scan.Ranges)) * math.Abs(scan.TimeStep)
	}
	return ms / 1000
}
