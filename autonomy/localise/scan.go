package localise

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// unskew appends a scan's returns to points, in the car's frame at the scan's tick.
// A turning lidar takes each from a different place, which moved gives.
func unskew(points []grid.Point, scan topic.Scan, moved func(topic.Tick) grid.Pose) []grid.Point {
	sensor := grid.Point{X: scan.X, Y: scan.Y}
	turn := math.Abs(scan.TimeStep * 2 * math.Pi / scan.AngleStep) // ms
	beam, step := grid.Direction(scan.AngleMin), grid.Direction(scan.AngleStep)
	for i, r := range scan.Ranges {
		if r > 0 && float64(r) < scan.MaxRange {
			p := sensor.Add(beam.Scale(float64(r)))
			if age := float64(scan.Newest-i) * scan.TimeStep; age != 0 {
				if age < 0 { // the beam has yet to come round to this one again
					age += turn
				}
				p = moved(scan.Tick - topic.Tick(age)).ToWorld(p)
			}
			points = append(points, p)
		}
		beam = beam.Rotate(step)
	}
	return points
}

// thin appends to kept at most count points, spread evenly along what was seen.
// Beams spread evenly by angle would nearly all end on the two walls beside the
// car, which say nothing of how far along them it is.
func thin(kept, points []grid.Point, count int) []grid.Point {
	const apart = 0.1 // m
	for _, p := range points {
		if len(kept) == 0 || p.Sub(kept[len(kept)-1]).Norm() >= apart {
			kept = append(kept, p)
		}
	}
	if len(kept) <= count {
		return kept
	}
	for i := range count {
		kept[i] = kept[(2*i+1)*len(kept)/(2*count)]
	}
	return kept[:count]
}
