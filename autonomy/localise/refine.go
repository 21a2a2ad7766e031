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

const maxCompliance = 0.05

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
	change := mat.NewVecDense(states, nil)
	var after mat.Dense
	for round, tolerance := range [...]float64{0.15, 0.1, 0.06} {
		if round == 1 { // the heading is right by now
			r.slide(m, points, change)
		}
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
	c := r.covariance
	d := majorAxis(c.At(stateX, stateX), c.At(stateX, stateY), c.At(stateY, stateY))
	along = mat.NewVecDense(states, []float64{d.X, d.Y, 0, 0, 0, 0})
	return along, math.Sqrt(mat.Inner(along, c, along))
}

// slide improves a change of the states where the position is unsure. After a long
// corridor the car may be metres from where it thinks, and the first sight of the end
// is too far from any wall to be matched. So it tries each place along the corridor.
func (r *refiner) slide(m *Map, points []grid.Point, change *mat.VecDense) {
	const sure, farthest = 0.1, 8 // m
	const convincing = 25         // the cost of seven points that fit no wall
	along, deviation := r.vaguest()
	if deviation < sure {
		return
	}
	var perMetre, tried mat.VecDense
	perMetre.MulVec(r.covariance, along)
	perMetre.ScaleVec(1/(deviation*deviation), &perMetre)
	best, least := 0.0, m.mismatch(r.shifted(change), points)-convincing
	reach := min(3*deviation, farthest)
	for metres := -reach; metres <= reach; metres += blur {
		tried.AddScaledVec(change, metres, &perMetre)
		if cost := m.mismatch(r.shifted(&tried), points) + metres*metres/(2*deviation*deviation); cost < least {
			best, least = metres, cost
		}
	}
	change.AddScaledVec(change, best, &perMetre)
}

func (r *refiner) shifted(by *mat.VecDense) grid.Pose {
	return grid.Pose{Point: r.pose.Add(grid.Point{X: by.AtVec(stateX), Y: by.AtVec(stateY)}), Yaw: r.pose.Yaw + by.AtVec(stateYaw)}
}
