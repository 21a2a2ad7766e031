package slam

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

const (
	spotError = 0.04 // m across the wall; more than a lidar's noise, as neighbours err together
	fitting   = 0.08 // m across the wall, within which a spot agrees
	// normalNoise is the variance, in rad², that errors in normals alone can show.
	normalNoise = 0.006
	// postShare weighs a post against a wall, as its middle is less certain.
	postShare     = 0.7
	maxIterations = 20
)

// match is where a scan fits some walls.
type match struct {
	pose grid.Pose
	// information is in the car's frame, and is zero along a way that the scan can slide.
	information matrix
	slides      bool
	fits        int     // spots that agree
	share       float64 // the same, of those that could
}

// align moves a guess until spots lie on the walls, by iterating point-to-line least
// squares. The prior, an information matrix, holds it to the guess, and alone decides
// any direction about which the walls say nothing.
func (w *walls) align(spots []spot, guess grid.Pose, prior matrix) match {
	pose, tolerance := guess, 4*spotError
	var m match
	for range maxIterations {
		var pull vector
		m, pull = w.compare(spots, pose, tolerance)
		pull = pull.plus(prior.apply(vectorOf(motion.Between(pose, guess))))
		step := m.information.plus(prior).inverse().apply(pull).pose()
		pose = motion.Compose(pose, step)
		if tolerance == spotError && step.Norm() < 1e-3 && math.Abs(step.Yaw) < 3e-4 {
			break
		}
		if step.Norm()+3*math.Abs(step.Yaw) < tolerance/4 {
			tolerance = max(tolerance/2, spotError)
		}
	}
	m.pose = pose
	return m
}

// compare returns the normal equations at a pose. Spots further than tolerance from
// their wall count for less and less.
func (w *walls) compare(spots []spot, pose grid.Pose, tolerance float64) (m match, pull vector) {
	turn := grid.Direction(pose.Yaw)
	var total, leverage, matchable float64
	for _, s := range spots {
		if !s.matchable() {
			continue
		}
		matchable++
		placed := s.moved(pose.Point, turn)
		wall := w.nearest(placed, pairReach/4)
		if wall == nil {
			if wall = w.nearest(placed, pairReach); wall == nil {
				continue
			}
		}
		offset := wall.Sub(placed.Point).Unrotate(turn)
		// The mean of the two normals makes the gap zero on a curved wall too.
		normal := wall.normal.Unrotate(turn).Lerp(s.normal, 0.5)
		gap, normals := math.Abs(normal.Dot(offset)), []grid.Point{normal, {}}[:1]
		if s.post {
			gap, normals = offset.Norm(), append(normals[:0], grid.Point{X: postShare}, grid.Point{Y: postShare})
		}
		if gap < fitting {
			m.fits++
		}
		weight := 1 / (1 + gap*gap/(tolerance*tolerance))
		weight *= weight / (spotError * spotError)
		for _, normal := range normals {
			slope := vector{normal.X, normal.Y, s.Cross(normal)}
			m.information = m.information.plus(outer(slope, slope.scale(weight)))
			pull = pull.plus(slope.scale(weight * normal.Dot(offset)))
		}
		total, leverage = total+weight, leverage+weight*s.Dot(s.Point)
	}
	if m.fits < 3 {
		return match{slides: true}, vector{}
	}
	m.share = float64(m.fits) / matchable
	pull = m.dropNoise(pull, total*normalNoise, math.Sqrt(leverage/total))
	return m, pull
}

// dropNoise removes each direction whose information could come from noise alone.
// Between parallel walls, or round a steady bend, that noise would otherwise hold
// the car back. The lever, in metres, makes angles comparable with distances.
func (m *match) dropNoise(pull vector, noise, lever float64) (kept vector) {
	shrink, grow := diagonal(1, 1, 1/lever), diagonal(1, 1, lever)
	scaled := shrink.times(m.information).times(shrink)
	var eigen mat.EigenSym
	m.information = matrix{}
	if !eigen.Factorize(mat.NewSymDense(3, append(append(scaled[0][:], scaled[1][:]...), scaled[2][:]...)), true) {
		m.slides = true
		return vector{}
	}
	var axes mat.Dense
	eigen.VectorsTo(&axes)
	for i, strength := range eigen.Values(nil) {
		if strength < 2*noise {
			m.slides = true
		}
		if strength <= noise {
			continue
		}
		belief := min(strength/noise-1, 1)
		axis := vector{axes.At(0, i), axes.At(1, i), axes.At(2, i)}
		along := grow.apply(axis)
		m.information = m.information.plus(outer(along, along.scale(belief*strength)))
		kept = kept.plus(along.scale(belief * axis.dot(shrink.apply(pull))))
	}
	return kept
}
