package line

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
)

const (
	fewestMarks   = 5
	shortestLine  = 0.2 // m
	furthestStart = 1.5 // m from the car, past which a line is someone else's
	headingOver   = 0.2 // m of a chain that give it a direction
	// A chain may miss its direction by wobble, and by bend for each metre further.
	wobble, bend = 0.05, 0.45
	// strayCost is the support that a chain forfeits for each metre from where the line should be.
	strayCost = 10
)

// bestChain joins marks, which are in order of their rows, into lines, and returns the likeliest, or nil.
func bestChain(marks []mark, gap float64, before []grid.Point) (best []mark) {
	used := make([]bool, len(marks))
	bestScore := math.Inf(-1)
	for first, m := range marks {
		if used[first] || m.Norm() > furthestStart {
			continue
		}
		var chain []mark
		for i := first; i >= 0; i = follower(marks, i, chain, gap) {
			chain, used[i] = append(chain, marks[i]), true
		}
		if len(chain) < fewestMarks || chain[len(chain)-1].Sub(m.Point).Norm() < shortestLine || upright(chain) && unexpected(m.Point, before) {
			continue
		}
		if score := support(chain) - strayCost*stray(m.Point, before); score > bestScore {
			best, bestScore = chain, score
		}
	}
	return best
}

// upright reports a chain that rises straight up the picture from well inside
// it, as a cone or a leg does, and also a dash that points at the camera.
func upright(chain []mark) bool {
	foot, top := chain[0].shown, chain[len(chain)-1].shown
	return foot[1] < 0.6 && math.Abs(top[0]-foot[0]) < 0.2*(foot[1]-top[1])
}

// unexpected reports a place that is neither in the car's way nor on the line as it was.
func unexpected(p grid.Point, before []grid.Point) bool {
	const near = 0.15 // m
	return math.Abs(p.Y) > near && stray(p, before) > near
}

// support counts near marks for most. Something that stands on the floor, such
// as a cone, gives many marks, but they seem to lie far away.
func support(chain []mark) (sum float64) {
	for _, m := range chain {
		sum += 1 / max(m.Dot(m.Point), 0.25)
	}
	return sum
}

// follower returns the mark that best carries on a chain that ends at the last one, or -1.
func follower(marks []mark, last int, chain []mark, gap float64) int {
	from := marks[last]
	heading, known := direction(chain)
	next, least := -1, math.Inf(1)
	for i := last + 1; i < len(marks); i++ {
		step := marks[i].Sub(from.Point).Unrotate(heading)
		length, allowed := step.Norm(), bend
		if !known {
			allowed = 0.9
		}
		// Far away, neighbouring rows may be further apart than any dash.
		if rows := marks[i].row - from.row; rows == 0 || rows > 1 && length > gap || step.X <= 0 || math.Abs(step.Y) > wobble+allowed*length {
			continue
		}
		if cost := length + 2*math.Abs(step.Y); cost < least {
			next, least = i, cost
		}
	}
	return next
}

// direction returns the way that a chain's end points, or straight ahead if it is too short to tell.
func direction(chain []mark) (heading grid.Point, known bool) {
	end := chain[len(chain)-1]
	for i := len(chain) - 3; i >= 0; i-- {
		if step := end.Sub(chain[i].Point); step.Norm() >= headingOver {
			return step.Scale(1 / step.Norm()), true
		}
	}
	return grid.Point{X: 1}, false
}

// stray returns how far a place is from the line as it was, or else from the car.
func stray(p grid.Point, before []grid.Point) float64 {
	if len(before) == 0 {
		return p.Norm()
	}
	nearest := math.Inf(1)
	for _, q := range before {
		nearest = min(nearest, p.Sub(q).Norm())
	}
	return nearest
}
