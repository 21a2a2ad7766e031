package gap

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

const (
	// Bearings reach a right angle to each side: any further, and the way back could be the deepest.
	side        = 180
	bearingStep = math.Pi / 2 / side
)

// openings holds, for each bearing from right to left, how far the car could go straight along it.
type openings [2*side + 1]float64

// measure widens each point by the car's half width and a margin. The margin
// shrinks close by, so that a car that is already near a wall eases away from it.
func (o *openings) measure(points []grid.Point, halfWidth, margin, horizon, slope float64) {
	for i := range o {
		o[i] = horizon
	}
	for _, p := range points {
		distance := p.Norm()
		if p.X < -halfWidth || distance >= horizon {
			continue
		}
		bearing := p.Angle()
		spread := math.Asin(min((halfWidth+min(margin, slope*distance))/distance, 1))
		from := max(int(math.Ceil((bearing-spread)/bearingStep))+side, 0)
		to := min(int(math.Floor((bearing+spread)/bearingStep))+side, len(o)-1)
		for i := from; i <= to; i++ {
			if distance < o[i] {
				o[i] = distance
			}
		}
	}
}

// best returns the deepest opening that the lidar covers, less a cost in metres for each radian of turn.
func (o *openings) best(scan topic.Scan, turnCost float64) (bearing, depth float64) {
	covered := float64(len(scan.Ranges)) * scan.AngleStep
	top := math.Inf(-1)
	for i, free := range o {
		angle := float64(i-side) * bearingStep
		seen := math.Mod(angle-scan.AngleMin+4*math.Pi, 2*math.Pi) <= covered
		if score := free - turnCost*math.Abs(angle); score > top && seen {
			top, bearing, depth = score, angle, free
		}
	}
	return bearing, depth
}
