// Package grid holds occupancy maps and what is computed from them: distances to
// walls, ray casts, outlines and closed paths.
//
// Positions are in metres in the world's frame. Only a free cell is floor: an
// unknown cell, and everything beyond the map's edge, is as solid as a wall.
package grid

import (
	"math"
	"slices"
)

// Cell is what is known of one square of a map.
type Cell uint8

// The states of a cell.
const (
	Unknown Cell = iota
	Free
	Occupied
)

// frame places a grid in the world.
type frame struct {
	width, height int
	resolution    float64
	origin        Pose
	axis          Point // the grid's +x in the world
}

// Size returns the number of columns and rows.
func (f *frame) Size() (width, height int) { return f.width, f.height }

// Resolution returns the side of a cell, in metres.
func (f *frame) Resolution() float64 { return f.resolution }

// Origin returns the pose of the outer corner of cell (0, 0).
func (f *frame) Origin() Pose { return f.origin }

// CellAt returns the column and row under p, which may be off the map.
func (f *frame) CellAt(p Point) (x, y int) {
	g := f.toGrid(p)
	return int(math.Floor(g.X)), int(math.Floor(g.Y))
}

// CellCentre returns the middle of a cell.
func (f *frame) CellCentre(x, y int) Point {
	return f.toWorld(Point{float64(x) + 0.5, float64(y) + 0.5})
}

func (f *frame) toGrid(p Point) Point {
	return p.Sub(f.origin.Point).Unrotate(f.axis).Scale(1 / f.resolution)
}

func (f *frame) toWorld(g Point) Point {
	return g.Scale(f.resolution).Rotate(f.axis).Add(f.origin.Point)
}

func (f *frame) holds(x, y int) bool { return x >= 0 && y >= 0 && x < f.width && y < f.height }

// Map is an occupancy grid. Row 0 is the bottom row.
type Map struct {
	frame
	cells []Cell
}

// New returns a map whose cells are all unknown.
func New(width, height int, resolution float64, origin Pose) *Map {
	return &Map{frame{width, height, resolution, origin, Direction(origin.Yaw)}, make([]Cell, width*height)}
}

// Clone returns a copy that can be changed apart from m.
func (m *Map) Clone() *Map { return &Map{m.frame, slices.Clone(m.cells)} }

// At returns a cell, or Unknown off the map.
func (m *Map) At(x, y int) Cell {
	if !m.holds(x, y) {
		return Unknown
	}
	return m.cells[y*m.width+x]
}

// Set changes a cell, and does nothing off the map.
func (m *Map) Set(x, y int, c Cell) {
	if m.holds(x, y) {
		m.cells[y*m.width+x] = c
	}
}

// IsFree reports whether p is on the floor.
func (m *Map) IsFree(p Point) bool { return m.At(m.CellAt(p)) == Free }

// FillDisc sets every cell whose middle lies in a disc.
func (m *Map) FillDisc(centre Point, radius float64, c Cell) {
	g, r := m.toGrid(centre).Sub(Point{0.5, 0.5}), radius/m.resolution
	for y := int(math.Ceil(g.Y - r)); float64(y) <= g.Y+r; y++ {
		rise := float64(y) - g.Y
		half := math.Sqrt(max(r*r-rise*rise, 0))
		for x := int(math.Ceil(g.X - half)); float64(x) <= g.X+half; x++ {
			m.Set(x, y, c)
		}
	}
}

// Overlap reports whether a rectangle centred on a pose touches any solid cell,
// and if so the mean position of those cells.
func (m *Map) Overlap(at Pose, length, width float64) (where Point, touches bool) {
	centre, ahead := m.toGrid(at.Point), Direction(at.Yaw-m.origin.Yaw)
	long, wide := length/2/m.resolution, width/2/m.resolution
	cos, sin := math.Abs(ahead.X), math.Abs(ahead.Y)
	// Two rectangles overlap unless one of their four axes separates them. The
	// bounds of the loops are the cell's two axes.
	reach := Point{long*cos + wide*sin, long*sin + wide*cos}
	cellReach := (cos + sin) / 2
	var sum Point
	var count float64
	for y := int(math.Floor(centre.Y - reach.Y)); float64(y) < centre.Y+reach.Y; y++ {
		for x := int(math.Floor(centre.X - reach.X)); float64(x) < centre.X+reach.X; x++ {
			if m.At(x, y) == Free {
				continue
			}
			cell := Point{float64(x) + 0.5, float64(y) + 0.5}
			local := cell.Sub(centre).Unrotate(ahead)
			if math.Abs(local.X) < long+cellReach && math.Abs(local.Y) < wide+cellReach {
				sum, count = sum.Add(cell), count+1
			}
		}
	}
	if count == 0 {
		return Point{}, false
	}
	return m.toWorld(sum.Scale(1 / count)), true
}
