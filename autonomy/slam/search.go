package slam

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
)

const (
	ballotCell = 0.2  // m
	ballotTurn = 0.03 // rad
	maxVoters  = 120
	// distinct is the distance between two poses that are different answers.
	distinct = 0.5 // m
)

// window is how far a pose may be from its guess.
type window struct{ metres, radians float64 }

// search returns up to count poses at which spots might fit, the likeliest first.
// At each heading, every spot votes for the places that would put it on a wall that
// faces its way, so that a wide window costs little more than a narrow one.
func (w *walls) search(spots []spot, guess grid.Pose, within window, count int) []grid.Pose {
	half := int(math.Ceil(within.metres / ballotCell))
	side := 2*half + 1
	type tally struct{ votes, voter int }
	type leader struct {
		votes int
		yaw   float64
	}
	ballot, leaders := make([]tally, side*side), make([]leader, side*side)
	turns, stride := int(math.Ceil(within.radians/ballotTurn)), len(spots)/maxVoters+1
	for t := -turns; t <= turns; t++ {
		clear(ballot)
		yaw := guess.Yaw + float64(t)*ballotTurn
		turn := grid.Direction(yaw)
		for i := 0; i < len(spots); i += stride {
			s := spots[i].moved(guess.Point, turn)
			for j := range w.spots {
				wall := &w.spots[j]
				x, y := (wall.X-s.X)/ballotCell+float64(half)+0.5, (wall.Y-s.Y)/ballotCell+float64(half)+0.5
				if x < 0 || y < 0 || x >= float64(side) || y >= float64(side) || !s.resembles(wall, 0.9) {
					continue
				}
				if cell := &ballot[int(y)*side+int(x)]; cell.voter != i+1 {
					*cell = tally{cell.votes + 1, i + 1}
				}
			}
		}
		for i, cell := range ballot {
			if cell.votes > leaders[i].votes {
				leaders[i] = leader{cell.votes, yaw}
			}
		}
	}
	shift := func(i int) grid.Point {
		return grid.Point{X: float64(i%side - half), Y: float64(i/side - half)}.Scale(ballotCell)
	}
	var found []grid.Pose
	for range count {
		best := 0
		for i := range leaders {
			if leaders[i].votes > leaders[best].votes {
				best = i
			}
		}
		if leaders[best].votes == 0 {
			break
		}
		found = append(found, grid.Pose{Point: guess.Add(shift(best)), Yaw: leaders[best].yaw})
		for i := range leaders {
			if shift(i).Sub(shift(best)).Norm() < distinct {
				leaders[i].votes = 0
			}
		}
	}
	return found
}
