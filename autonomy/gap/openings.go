package gap

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

const (
	// Bearings reach a little past a right angle to each side, for hairpins.
	// Any further, and the way back could be the deepest.
	side        = 200
	bearingStep = math.Pi / 360

	marginSlope = 0.25 // m of margin for each metre to a point, up to the whole of it
	turnCost    = 0.5  // m of depth that a radian of turn must gain
	edgeWorth   = 1    // m of depth that an edge is worth
)

// openings holds, for each bearing from right to left, how far the car could go straight along it.
type openings [2*side + 1]float64

// measure widens each point by the car's half width and a margin. The margin
// shrinks close by, so that a car that is already near a wall eases away from it.
func (o *openings) measure(points []grid.Point, halfWidth, margin, horizon float64) {
	for i := range o {
		o[i] = horizon
	}
	for _, p := range points {
		distance := p.Norm()
		if distance >= horizon {
			continue
		}
		o.close(p.Angle(), math.Asin(min((halfWidth+min(margin, marginSlope*distance))/distance, 1)), distance)
	}
}

// close limits the depth of the bearings within a spread of one.
func (o *openings) close(bearing, spread, depth float64) {
	from := max(int(math.Ceil((bearing-spread)/bearingStep))+side, 0)
	to := min(int(math.Floor((bearing+spread)/bearingStep))+side, len(o)-1)
	for i := from; i <= to; i++ {
		if depth < o[i] {
			o[i] = depth
		}
	}
}

// best returns the deepest opening that the lidar covers, favouring edges and small turns.
func (o *openings) best(scan topic.Scan) (bearing, depth float64) {
	top := math.Inf(-1)
	for i, free := range o {
		angle := float64(i-side) * bearingStep
		_, seen := beamAt(scan, angle)
		// The way on is often hidden behind an edge, and a dead corner has none.
		edge := min(max(free-min(o[max(i-1, 0)], o[min(i+1, len(o)-1)]), 0), 1)
		if score := free + edgeWorth*edge - turnCost*math.Abs(angle); score > top && seen {
			top, bearing, depth = score, angle, free
		}
	}
	return bearing, depth
}
