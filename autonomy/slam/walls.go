package slam

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

const (
	// pairReach is the farthest that a spot looks for its partner.
	pairReach = 0.4 // m
	// sameFacing is the least dot product of two normals of one wall. It keeps the two
	// faces of a thin barrier apart.
	sameFacing = 0.7
)

// walls is the matchable spots of several scans, merged, and indexed by place.
type walls struct {
	spots []spot
	// The spots of a square are a list: heads holds the first and next the others, counted from 1.
	heads map[uint64]int32
	next  []int32
}

// gather merges keyframes, in the frame of a pose, into spots about spacing apart.
func gather(frames []keyframe, origin grid.Pose, spacing float64) *walls {
	w := &walls{heads: map[uint64]int32{}}
	for _, f := range frames {
		at := motion.Between(origin, f.pose)
		turn := grid.Direction(at.Yaw)
		for _, s := range f.spots {
			if s.matchable() {
				w.add(s.moved(at.Point, turn), spacing)
			}
		}
	}
	return w
}

func square(metres float64) int32 { return int32(math.Floor(metres / pairReach)) }

func squareKey(x, y int32) uint64 { return uint64(uint32(x))<<32 | uint64(uint32(y)) }

func (w *walls) add(s spot, spacing float64) {
	if old := w.nearest(s, 0.7*spacing); old != nil {
		old.weight += s.weight
		share := float64(s.weight / old.weight)
		if s.post {
			old.Point = old.Lerp(s.Point, share)
			return
		}
		// Only across the wall, so that spots do not bunch up along it.
		old.Point = old.Add(old.normal.Scale(share * old.normal.Dot(s.Sub(old.Point))))
		old.normal = old.normal.Lerp(s.normal, share)
		old.normal = old.normal.Scale(1 / old.normal.Norm())
		return
	}
	key := squareKey(square(s.X), square(s.Y))
	w.spots, w.next = append(w.spots, s), append(w.next, w.heads[key])
	w.heads[key] = int32(len(w.spots))
}

// nearest returns the closest spot within reach that is of the same kind, or nil.
func (w *walls) nearest(to spot, reach float64) *spot {
	var best *spot
	least := reach * reach
	for y := square(to.Y - reach); y <= square(to.Y+reach); y++ {
		for x := square(to.X - reach); x <= square(to.X+reach); x++ {
			for i := w.heads[squareKey(x, y)]; i != 0; i = w.next[i-1] {
				s := &w.spots[i-1]
				if gap := s.Sub(to.Point); gap.Dot(gap) < least && to.resembles(s, sameFacing) {
					best, least = s, gap.Dot(gap)
				}
			}
		}
	}
	return best
}
