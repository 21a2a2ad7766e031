package gap

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

const (
	trailSpacing = 0.5 // m
	trailLength  = 16  // points
	trailNearest = 2   // m: nearer than this, the trail lies beside any tight turn
	// The way back is taken to be this many radians to each side of the trail, and this many metres deep.
	backSpread, backDepth = 0.6, 1
)

// trail is where the car has just been, newest last, in its present frame. Half
// way round a wide hairpin, the deepest opening is often the way back.
type trail []grid.Point

func (t *trail) follow(moved grid.Pose) {
	for i, p := range *t {
		(*t)[i] = motion.Between(moved, grid.Pose{Point: p}).Point
	}
	if n := len(*t); n == 0 || (*t)[n-1].Norm() >= trailSpacing {
		*t = append((*t)[max(n-trailLength, 0):], grid.Point{})
	}
}

// discourage makes the openings shallow that lead to a part of the trail in plain sight.
func (t trail) discourage(o *openings, scan topic.Scan) {
	for _, p := range t {
		fromLidar := p.Sub(grid.Point{X: scan.X, Y: scan.Y})
		if beam, covered := beamAt(scan, fromLidar.Angle()); covered && p.Norm() > trailNearest {
			if r := float64(scan.Ranges[beam]); r > fromLidar.Norm() {
				o.close(p.Angle(), backSpread, backDepth)
			}
		}
	}
}

// beamAt returns the beam nearest to a bearing, if the scan covers that.
func beamAt(scan topic.Scan, bearing float64) (beam int, covered bool) {
	beam = int(math.Mod(bearing-scan.AngleMin+scan.AngleStep/2+4*math.Pi, 2*math.Pi) / scan.AngleStep)
	return beam, beam >= 0 && beam < len(scan.Ranges)
}
