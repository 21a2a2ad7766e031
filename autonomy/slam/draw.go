package slam

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
)

const (
	drawnRange = 12.0 // m: farther returns help to match, but are too coarse to draw
	trackWidth = 0.2  // m of floor under the car, which a lidar may never see
)

// bounds is a rectangle in the world.
type bounds struct{ low, high grid.Point }

func (b *bounds) include(p grid.Point) {
	b.low = grid.Point{X: min(b.low.X, p.X), Y: min(b.low.Y, p.Y)}
	b.high = grid.Point{X: max(b.high.X, p.X), Y: max(b.high.Y, p.Y)}
}

func (b bounds) longestSide() float64 { return max(b.high.X-b.low.X, b.high.Y-b.low.Y) }

// extent returns what a map of some keyframes must cover.
func extent(frames []keyframe) bounds {
	b := bounds{frames[0].pose.Point, frames[0].pose.Point}
	for _, f := range frames {
		b.include(f.pose.Point)
		turn := grid.Direction(f.pose.Yaw)
		for _, s := range f.spots {
			if s.Norm() < drawnRange {
				b.include(s.Rotate(turn).Add(f.pose.Point))
			}
		}
	}
	margin := grid.Point{X: 0.5, Y: 0.5}
	return bounds{b.low.Sub(margin), b.high.Add(margin)}
}

// canvas counts the scans that saw each cell as floor, less those that saw it as wall.
// Its positions are in cells, with their middles at whole numbers.
type canvas struct {
	width, height int
	votes         []int16
}

// A wall is seen in one cell of a few that noise picks from, and so counts for more.
const floorVote, wallVote = 2, -3

// draw makes a map of some keyframes.
func draw(frames []keyframe, resolution float64) *grid.Map {
	b := extent(frames)
	size := b.high.Sub(b.low).Scale(1 / resolution)
	c := canvas{width: int(size.X) + 1, height: int(size.Y) + 1}
	c.votes = make([]int16, c.width*c.height)
	m := grid.New(c.width, c.height, resolution, grid.Pose{Point: b.low})
	for _, f := range frames {
		c.addScan(f, m.CellCentre(0, 0), resolution)
	}
	for i, votes := range c.votes {
		if votes > 0 {
			m.Set(i%c.width, i/c.width, grid.Free)
		} else if votes < 0 {
			m.Set(i%c.width, i/c.width, grid.Occupied)
		}
	}
	return m
}

func (c *canvas) addScan(f keyframe, corner grid.Point, resolution float64) {
	turn := grid.Direction(f.pose.Yaw)
	place := func(p grid.Point) grid.Point {
		return p.Rotate(turn).Add(f.pose.Point).Sub(corner).Scale(1 / resolution)
	}
	atMost := func(p grid.Point, reach float64) grid.Point {
		return place(f.sensor.Lerp(p, min(reach/p.Sub(f.sensor).Norm(), 1)))
	}
	// A wall's cells are those whose middles lie just behind its face.
	inside := func(s spot) grid.Point { return place(s.Sub(s.normal.Scale(resolution / 2))) }
	marked := -1
	for i, s := range f.spots {
		from := s
		if s.adjacent {
			before, reach := f.spots[i-1], drawnRange
			if s.joined {
				from = before
			} else {
				reach = min(reach, s.Sub(f.sensor).Norm(), before.Sub(f.sensor).Norm())
			}
			c.fillFloor(place(f.sensor), atMost(before.Point, reach), atMost(s.Point, reach))
		}
		if s.Norm() >= drawnRange {
			continue
		}
		a, b := inside(from), inside(s)
		steps := math.Ceil(2*b.Sub(a).Norm()) + 1
		for k := 1.0; k <= steps; k++ {
			p := a.Lerp(b, k/steps)
			x, y := int(math.Round(p.X)), int(math.Round(p.Y))
			if cell := y*c.width + x; cell != marked && x >= 0 && y >= 0 && x < c.width && y < c.height {
				c.vote(cell, wallVote)
				marked = cell
			}
		}
	}
}

func (c *canvas) vote(cell, by int) {
	c.votes[cell] = int16(min(max(int(c.votes[cell])+by, math.MinInt16), math.MaxInt16))
}

// fillFloor votes for the cells whose middles lie in a triangle. Unlike rays,
// triangles leave no unseen specks between beams, and do not nibble at walls.
func (c *canvas) fillFloor(p, q, r grid.Point) {
	sides := [3][2]grid.Point{{p, q}, {q, r}, {r, p}}
	top := min(max(p.Y, q.Y, r.Y), float64(c.height))
	for y := max(math.Ceil(min(p.Y, q.Y, r.Y)), 0); y < top; y++ {
		left, right := float64(c.width), 0.0
		for _, side := range sides {
			if a, b := side[0], side[1]; (a.Y <= y) != (b.Y <= y) {
				x := a.X + (y-a.Y)/(b.Y-a.Y)*(b.X-a.X)
				left, right = min(left, x), max(right, x)
			}
		}
		for x := max(int(math.Ceil(left)), 0); float64(x) < right && x < c.width; x++ {
			c.vote(int(y)*c.width+x, floorVote)
		}
	}
}
