package localise

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

// The states of a [refiner], in the order of its covariance.
const (
	stateX = iota
	stateY
	stateYaw
	stateScale
	stateBias
	stateCompliance
	states
)

const (
	pointError = 0.06 // m between a point and its wall, allowing for errors that points share
	// roughness is the variance of a wall's direction that comes from its cells alone.
	roughness     = 0.006
	maxCompliance = 0.05
)

// refiner is a Kalman filter that follows the particles' answer to a fraction of a
// cell, and learns the [Calibration] from the corrections. Particles cannot learn
// it: each resampling loses values that no noise brings back.
type refiner struct {
	pose grid.Pose
	Calibration
	covariance *mat.Dense
}

func newRefiner() refiner {
	r := refiner{Calibration: Calibration{Scale: 1, Compliance: 0.012}, covariance: mat.NewDense(states, states, nil)}
	r.loosen(stateScale, 0.04)
	r.loosen(stateBias, 0.015)
	r.loosen(stateCompliance, 0.008)
	return r
}

func (r *refiner) loosen(state int, deviation float64) {
	r.covariance.Set(state, state, r.covariance.At(state, state)+deviation*deviation)
}

// place starts again from a pose, and keeps the calibration.
func (r *refiner) place(pose grid.Pose, metres, radians float64) {
	r.pose = pose
	for state, deviation := range [...]float64{metres, metres, radians} {
		r.covariance.SetRow(state, make([]float64, states))
		r.covariance.SetCol(state, make([]float64, states))
		r.loosen(state, deviation)
	}
}

func (r *refiner) move(m travel) {
	ahead := grid.Direction(r.pose.Yaw)
	step := m.Rotate(ahead)
	jacobian := mat.NewDense(states, states, []float64{
		1, 0, -step.Y, step.X / r.Scale, 0, ahead.Y * m.swept,
		0, 1, step.X, step.Y / r.Scale, 0, -ahead.X * m.swept,
		0, 0, 1, 0, -m.seconds, 0,
		0, 0, 0, 1, 0, 0,
		0, 0, 0, 0, 1, 0,
		0, 0, 0, 0, 0, 1,
	})
	var half mat.Dense
	half.Mul(jacobian, r.covariance)
	r.covariance.Mul(&half, jacobian.T())
	r.pose = motion.Compose(r.pose, m.Pose)

	root := math.Sqrt(m.seconds)
	drift := 0.02*root + 0.01*math.Sqrt(m.Norm()) + 0.004*math.Abs(m.swept)
	r.loosen(stateX, drift)
	r.loosen(stateY, drift)
	r.loosen(stateYaw, 0.02*root+0.08*math.Abs(m.Yaw))
	r.loosen(stateScale, 0.001*root)
	r.loosen(stateBias, 0.0005*root)
	r.loosen(stateCompliance, 0.0003*root)
}

// correct moves the states to where the points lie on the walls. Each round matches
// the points anew, and is less patient with those that do not fit.
func (r *refiner) correct(m *Map, points []grid.Point) {
	change := r.slide(m, points)
	var after mat.Dense
	for _, tolerance := range [...]float64{0.15, 0.06} {
		information, pull := m.match(r.shifted(change), points, tolerance)
		// The covariance afterwards is (1 + P·information)⁻¹·P.
		var scaled mat.Dense
		scaled.Mul(r.covariance, information)
		for i := range states {
			scaled.Set(i, i, scaled.At(i, i)+1)
		}
		if after.Solve(&scaled, r.covariance) != nil {
			return
		}
		var known mat.VecDense
		known.MulVec(information, change)
		pull.AddVec(pull, &known)
		change.MulVec(&after, pull)
	}
	r.covariance.Add(&after, after.T())
	r.covariance.Scale(0.5, r.covariance)
	r.pose = r.shifted(change)
	r.Scale = min(max(r.Scale+change.AtVec(stateScale), 0.7), 1.4)
	r.YawBias += change.AtVec(stateBias)
	r.Compliance = min(max(r.Compliance+change.AtVec(stateCompliance), 0), maxCompliance)
}

// vaguest returns the direction in which the position is least sure, and its deviation there.
func (r *refiner) vaguest() (along *mat.VecDense, metres float64) {
	along = axis(r.covariance, 0)
	return along, math.Sqrt(mat.Inner(along, r.covariance, along))
}

// axis returns the direction in which a matrix's part for position is largest, turned by an angle.
func axis(m *mat.Dense, turn float64) *mat.VecDense {
	d := grid.Direction(math.Atan2(2*m.At(stateX, stateY), m.At(stateX, stateX)-m.At(stateY, stateY))/2 + turn)
	return mat.NewVecDense(states, []float64{d.X, d.Y, 0, 0, 0, 0})
}

// slide returns the change from which to start matching. After a long corridor the
// car may be metres from where it thinks, and the first sight of the end is too far
// from any wall to be matched. So it tries each place along the corridor.
func (r *refiner) slide(m *Map, points []grid.Point) *mat.VecDense {
	const sure, farthest = 0.1, 8 // m
	const convincing = 5          // the cost of a point or two that fit no wall
	change := mat.NewVecDense(states, nil)
	along, deviation := r.vaguest()
	if deviation < sure {
		return change
	}
	var perMetre mat.VecDense
	perMetre.MulVec(r.covariance, along)
	perMetre.ScaleVec(1/(deviation*deviation), &perMetre)
	best, least := 0.0, m.mismatch(r.pose, points)-convincing
	reach := min(3*deviation, farthest)
	for metres := -reach; metres <= reach; metres += blur {
		change.ScaleVec(metres, &perMetre)
		if cost := m.mismatch(r.shifted(change), points) + metres*metres/(2*deviation*deviation); cost < least {
			best, least = metres, cost
		}
	}
	change.ScaleVec(best, &perMetre)
	return change
}

func (r *refiner) shifted(by *mat.VecDense) grid.Pose {
	return grid.Pose{Point: r.pose.Add(grid.Point{X: by.AtVec(stateX), Y: by.AtVec(stateY)}), Yaw: r.pose.Yaw + by.AtVec(stateYaw)}
}

// match returns the normal equations for the change of pose that puts points on walls.
func (m *Map) match(from grid.Pose, points []grid.Point, tolerance float64) (information *mat.Dense, pull *mat.VecDense) {
	var h [3][3]float64
	var g [3]float64
	ahead := grid.Direction(from.Yaw)
	for _, p := range points {
		p = p.Rotate(ahead)
		reach := p.Norm()
		distance, normal, ok := m.face(from.Add(p), p.Scale(1/reach))
		if !ok || math.Abs(distance) > 3*tolerance {
			continue
		}
		misfit := distance / tolerance
		weight := 1 / ((1 + misfit*misfit) * (pointError*pointError + reach*reach*1e-5))
		slope := [3]float64{normal.X, normal.Y, p.Cross(normal)}
		for i, a := range slope {
			g[i] -= weight * a * distance
			for j, b := range slope {
				h[i][j] += weight * a * b
			}
		}
	}
	information, pull = mat.NewDense(states, states, nil), mat.NewVecDense(states, nil)
	for i := range h {
		copy(information.RawRowView(i), h[i][:])
		pull.SetVec(i, g[i])
	}
	discountRoughness(information, pull)
	return information, pull
}

// discountRoughness removes what the steps of a straight wall's cells seem to say
// about the place along it. Believing that would stop the odometry being trusted
// just where nothing else can tell.
func discountRoughness(information *mat.Dense, pull *mat.VecDense) {
	along := axis(information, math.Pi/2)
	var tied mat.VecDense
	tied.MulVec(information, along)
	known := mat.Dot(along, &tied)
	if known <= 0 {
		return
	}
	doubt := min(roughness*(information.At(stateX, stateX)+information.At(stateY, stateY))/known, 1)
	pull.AddScaledVec(pull, -doubt*mat.Dot(along, pull)/known, &tied)
	information.RankOne(information, -doubt/known, &tied, &tied)
}
