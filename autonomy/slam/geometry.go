package slam

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

// vector is x, y and yaw: a small change of pose.
type vector [3]float64

func vectorOf(p grid.Pose) vector { return vector{p.X, p.Y, p.Yaw} }

func (v vector) pose() grid.Pose { return grid.Pose{Point: grid.Point{X: v[0], Y: v[1]}, Yaw: v[2]} }

func (v vector) plus(w vector) vector { return vector{v[0] + w[0], v[1] + w[1], v[2] + w[2]} }

func (v vector) scale(k float64) vector { return vector{v[0] * k, v[1] * k, v[2] * k} }

func (v vector) dot(w vector) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

// steady returns the motion that makes a step in some seconds, sideways slip aside.
func steady(step grid.Pose, seconds float64) motion.Motion {
	return motion.Motion{Speed: step.Dot(grid.Direction(step.Yaw/2)) / seconds, YawRate: step.Yaw / seconds}
}

// matrix is three rows.
type matrix [3]vector

func diagonal(x, y, yaw float64) matrix { return matrix{{x, 0, 0}, {0, y, 0}, {0, 0, yaw}} }

// trust returns the information of a step with these standard deviations.
func trust(metres, radians float64) matrix {
	return diagonal(1/(metres*metres), 1/(metres*metres), 1/(radians*radians))
}

func outer(v, w vector) matrix { return matrix{w.scale(v[0]), w.scale(v[1]), w.scale(v[2])} }

func (m matrix) plus(n matrix) matrix {
	return matrix{m[0].plus(n[0]), m[1].plus(n[1]), m[2].plus(n[2])}
}

func (m matrix) scale(k float64) matrix { return matrix{m[0].scale(k), m[1].scale(k), m[2].scale(k)} }

func (m matrix) apply(v vector) vector { return vector{m[0].dot(v), m[1].dot(v), m[2].dot(v)} }

func (m matrix) transposed() matrix {
	return matrix{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}
}

func (m matrix) times(n matrix) matrix {
	n = n.transposed()
	return matrix{n.apply(m[0]), n.apply(m[1]), n.apply(m[2])}
}

func (m matrix) inverse() matrix {
	cross := func(a, b vector) vector {
		return vector{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
	}
	adjugate := matrix{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])}
	return adjugate.transposed().scale(1 / m[0].dot(adjugate[0]))
}

// doubt returns the standard deviation of position, in metres, that goes with an information matrix.
func (m matrix) doubt() float64 {
	covariance := m.inverse()
	return math.Sqrt(covariance[0][0] + covariance[1][1])
}
