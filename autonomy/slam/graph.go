package slam

import (
	"maps"
	"math"
	"slices"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

// keyframe is a scan that was kept: a node of the pose graph.
type keyframe struct {
	cloud
	pose      grid.Pose
	travelled float64 // m since the start
}

// edge is a measured step between two keyframes.
type edge struct {
	from, to    int
	step        grid.Pose
	information matrix  // in the frame of to
	drift       float64 // m: the most that the step is likely to be out by
	slides      bool    // its scans could slide along the walls
}

func (e edge) closesLoop() bool { return e.to != e.from+1 }

// driftAlong returns the drift of a step in one direction, given in the frame of its end.
func (e edge) driftAlong(angle float64) float64 {
	along := vectorOf(grid.Pose{Point: grid.Direction(angle)})
	return driftShare*e.step.Norm() + doubtShare*math.Sqrt(along.dot(e.information.inverse().apply(along)))
}

// The drift of a step is a share of its length, and a share of its standard deviation.
const driftShare, doubtShare = 0.01, 0.4

// outlier is the squared error, in standard deviations, beyond which a loop closure loses weight.
const outlier = 25

// relax moves the keyframes, but for the first, to agree best with all edges. Edges
// from fresh on have not had their say yet, so a large error does not count against them at first.
func relax(frames []keyframe, edges []edge, fresh int) {
	for iteration := range 10 {
		s := newSystem(len(frames))
		s.add(0, 0, trust(1e-5, 1e-5))
		for i, e := range edges {
			s.addEdge(e, frames[e.from].pose, frames[e.to].pose, e.closesLoop() && (i < fresh || iteration > 1))
		}
		largest := 0.0
		for i, change := range s.solve() {
			frames[i].pose = motion.Compose(frames[i].pose, change.pose())
			largest = max(largest, math.Abs(change[0]), math.Abs(change[1]))
		}
		if largest < 2e-3 {
			return
		}
	}
}

// system is sparse symmetric linear equations, in blocks of three unknowns.
type system struct {
	rows  []map[int]matrix
	right []vector
}

func newSystem(size int) *system {
	s := &system{make([]map[int]matrix, size), make([]vector, size)}
	for i := range s.rows {
		s.rows[i] = map[int]matrix{}
	}
	return s
}

func (s *system) add(row, column int, block matrix) {
	s.rows[row][column] = s.rows[row][column].plus(block)
}

// addEdge adds an edge's normal equations, for changes to each pose in its own frame.
func (s *system) addEdge(e edge, from, to grid.Pose, mayBeWrong bool) {
	missing := vectorOf(motion.Between(to, motion.Compose(from, e.step)))
	information := e.information
	if squared := missing.dot(information.apply(missing)); mayBeWrong && squared > outlier {
		belief := 2 * outlier / (outlier + squared)
		information = information.scale(belief * belief)
	}
	// carried is how a change to from moves what is fixed to it, as seen from to.
	back := motion.Between(to, from)
	turn := grid.Direction(back.Yaw)
	carried := matrix{{turn.X, -turn.Y, back.Y}, {turn.Y, turn.X, -back.X}, {0, 0, 1}}
	coupling := carried.transposed().times(information).scale(-1)
	s.add(e.to, e.to, information)
	s.add(e.from, e.from, coupling.times(carried).scale(-1))
	s.add(e.from, e.to, coupling)
	s.add(e.to, e.from, coupling.transposed())
	s.right[e.to] = s.right[e.to].plus(information.apply(missing))
	s.right[e.from] = s.right[e.from].plus(coupling.apply(missing))
}

// solve eliminates the unknowns with the fewest neighbours first, which keeps the rest sparse.
func (s *system) solve() []vector {
	size := len(s.rows)
	order, neighbours, pivots := make([]int, 0, size), make([][]int, size), make([]matrix, size)
	done := make([]bool, size)
	for limit := 3; len(order) < size; limit += 1 + limit/4 {
		for i, row := range s.rows {
			if done[i] || len(row) > limit {
				continue
			}
			pivots[i] = row[i].inverse()
			delete(row, i)
			order, done[i], neighbours[i] = append(order, i), true, slices.Sorted(maps.Keys(row))
			for _, j := range neighbours[i] {
				factor := s.rows[j][i].times(pivots[i]).scale(-1)
				delete(s.rows[j], i)
				s.right[j] = s.right[j].plus(factor.apply(s.right[i]))
				for _, k := range neighbours[i] {
					s.add(j, k, factor.times(row[k]))
				}
			}
		}
	}
	unknowns := make([]vector, size)
	for _, i := range slices.Backward(order) {
		rest := s.right[i]
		for _, j := range neighbours[i] {
			rest = rest.plus(s.rows[i][j].apply(unknowns[j]).scale(-1))
		}
		unknowns[i] = pivots[i].apply(rest)
	}
	return unknowns
}

// drifts returns how far each keyframe may be out, as seen from the last: the least
// sum along the edges between them. A few sweeps give a bound that is near enough.
func drifts(count int, edges []edge) []float64 {
	sums := slices.Repeat([]float64{math.Inf(1)}, count)
	sums[count-1] = 0
	cross := func(e edge) {
		sums[e.from], sums[e.to] = min(sums[e.from], sums[e.to]+e.drift), min(sums[e.to], sums[e.from]+e.drift)
	}
	for range 4 {
		for _, e := range slices.Backward(edges) {
			cross(e)
		}
		for _, e := range edges {
			cross(e)
		}
	}
	return sums
}
