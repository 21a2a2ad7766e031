package grid

import "math"

// Fan is a set of beam directions, as unit vectors in the sensor's frame.
type Fan []Point

// NewFan returns evenly spaced beams, the first at an angle from straight ahead.
func NewFan(first, step float64, beams int) Fan {
	fan := make(Fan, beams)
	for i := range fan {
		fan[i] = Direction(first + float64(i)*step)
	}
	return fan
}

// Caster finds the exact distance along a ray to the edge of the first solid cell.
// It takes four bytes a cell, is safe for concurrent use, and does not follow later
// changes to its map.
//
// For each cell and each quadrant of directions it holds the side of the largest
// free square that starts there, and a ray crosses a whole square in one step.
type Caster struct {
	frame
	// squares is four tables, each mirrored so that its rays run towards +x and +y,
	// with a solid column and row at the far side to stop them.
	squares []uint8
}

// NewCaster builds the tables for a map.
func NewCaster(m *Map) *Caster {
	stride := m.width + 1
	size := stride * (m.height + 1)
	c := &Caster{m.frame, make([]uint8, 4*size)}
	for quadrant := range 4 {
		table := c.squares[quadrant*size:]
		for y := m.height - 1; y >= 0; y-- {
			cells := m.cells[mirror(y, m.height, quadrant&2 != 0)*m.width:]
			row, above := table[y*stride:], table[(y+1)*stride:]
			for x := m.width - 1; x >= 0; x-- {
				if cells[mirror(x, m.width, quadrant&1 != 0)] == Free {
					row[x] = 1 + min(row[x+1], above[x], above[x+1], math.MaxUint8-1)
				}
			}
		}
	}
	return c
}

func mirror(i, count int, flipped bool) int {
	if flipped {
		return count - 1 - i
	}
	return i
}

// Cast returns the range along one ray, at most maxRange. [Caster.Scan] is several
// times faster per ray.
func (c *Caster) Cast(from Pose, maxRange float64) float64 {
	var ranges [1]float32
	c.Scan(from, Fan{{X: 1}}, maxRange, ranges[:])
	return float64(ranges[0])
}

// ray is a beam in the cells of its mirrored table.
type ray struct {
	x, y       float64
	dx, dy     float64
	perX, perY float64 // distance along the ray for each column and row crossed
	travelled  float64
	table      int
}

const (
	batch = 64
	// overstep, in cells, puts a ray that has reached an edge into the cell beyond.
	overstep = 1e-9
)

// offCorner, in cells, keeps a diagonal ray from a round position off the exact
// corners of cells, where it would slip between two that touch only there.
var offCorner = Point{3e-7, 1e-7}

// Scan writes the range of each beam of a fan into ranges: maxRange for a beam that
// meets nothing nearer, and 0 for all if the sensor is inside a wall.
func (c *Caster) Scan(from Pose, fan Fan, maxRange float64, ranges []float32) {
	ranges = ranges[:len(fan)]
	start, heading := c.toGrid(from.Point).Add(offCorner), Direction(from.Yaw-c.origin.Yaw)
	xs := [2]float64{start.X, float64(c.width) - start.X}
	ys := [2]float64{start.Y, float64(c.height) - start.Y}
	if !(min(xs[0], xs[1], ys[0], ys[1]) > 0 && finite(heading.X)) {
		clear(ranges)
		return
	}
	var rays [batch]ray
	for len(fan) > 0 {
		count := min(len(fan), batch)
		for i, beam := range fan[:count] {
			d := beam.Rotate(heading)
			flipX, flipY := math.Float64bits(d.X)>>63, math.Float64bits(d.Y)>>63
			r := &rays[i]
			r.x, r.y, r.dx, r.dy = xs[flipX], ys[flipY], math.Abs(d.X), math.Abs(d.Y)
			r.perX, r.perY, r.travelled = 1/r.dx, 1/r.dy, 0
			r.table = int(flipX+2*flipY) * (len(c.squares) / 4)
		}
		c.march(&rays, count, maxRange/c.resolution)
		for i := range count {
			ranges[i] = float32(min(rays[i].travelled*c.resolution, maxRange))
		}
		fan, ranges = fan[count:], ranges[count:]
	}
}

// march advances rays until each meets a wall or the limit. It gives each one step
// in turn, as the processor can overlap steps of different rays but not of one.
func (c *Caster) march(rays *[batch]ray, count int, limit float64) {
	squares, stride := c.squares, c.width+1
	var moving [batch]uint8
	for i := range count {
		moving[i] = uint8(i)
	}
	for count > 0 {
		kept := 0
		for _, i := range moving[:count] {
			r := &rays[i%batch]
			x, y := int(r.x+overstep+r.travelled*r.dx), int(r.y+overstep+r.travelled*r.dy)
			side := int(squares[r.table+y*stride+x])
			if side == 0 || r.travelled >= limit {
				continue
			}
			r.travelled = min((float64(x+side)-r.x)*r.perX, (float64(y+side)-r.y)*r.perY)
			moving[kept%batch] = i
			kept++
		}
		count = kept
	}
}
