package grid

import "slices"

// sides are the steps to a cell's neighbours, anticlockwise from +x.
var sides = [4][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}

// Outlines returns closed polylines whose even-odd fill is the floor that can be
// reached from a point. They stay within a cell of the walls.
func (m *Map) Outlines(from Point) [][]Point {
	if !m.IsFree(from) {
		return nil
	}
	reached := make([]bool, len(m.cells))
	x, y := m.CellAt(from)
	m.flood(x, y, sides[:], func(x, y int) bool {
		i := y*m.width + x
		if reached[i] || m.cells[i] != Free {
			return false
		}
		reached[i] = true
		return true
	})
	loops := m.trace(func(i int) bool { return reached[i] })
	for i, loop := range loops {
		if simple := simplify(append(loop, loop[0]), 0.6*m.resolution); len(simple) >= 3 {
			loops[i] = simple
		}
	}
	return loops
}

// flood spreads from a cell by the given steps, through each cell that claim takes.
func (f *frame) flood(x, y int, steps [][2]int, claim func(x, y int) bool) {
	if !claim(x, y) {
		return
	}
	var next [][2]int
	for front := [][2]int{{x, y}}; len(front) > 0; front, next = next, front[:0] {
		for _, cell := range front {
			for _, step := range steps {
				if x, y := cell[0]+step[0], cell[1]+step[1]; f.holds(x, y) && claim(x, y) {
					next = append(next, [2]int{x, y})
				}
			}
		}
	}
}

// trace returns the borders of a set of cells, through the middles of their edges,
// with the set on the left.
func (f *frame) trace(member func(i int) bool) [][]Point {
	inside := func(x, y int) bool { return f.holds(x, y) && member(y*f.width+x) }
	// Every border has an edge that faces +x, so only those start a walk.
	walked := make([]bool, f.width*f.height)
	var loops [][]Point
	for start := range walked {
		if walked[start] || !member(start) || inside(start%f.width+1, start/f.width) {
			continue
		}
		var loop []Point
		for x, y, side := start%f.width, start/f.width, 0; side != 0 || !walked[y*f.width+x]; {
			if side == 0 {
				walked[y*f.width+x] = true
			}
			out, ahead := sides[side], sides[(side+1)%4]
			loop = append(loop, f.CellCentre(x, y).Lerp(f.CellCentre(x+out[0], y+out[1]), 0.5))
			switch nextX, nextY := x+ahead[0], y+ahead[1]; {
			case !inside(nextX, nextY):
				side = (side + 1) % 4
			case inside(nextX+out[0], nextY+out[1]):
				x, y, side = nextX+out[0], nextY+out[1], (side+3)%4
			default:
				x, y = nextX, nextY
			}
		}
		loops = append(loops, loop)
	}
	return loops
}

// simplify is the Douglas-Peucker reduction of a polyline, without its last point.
func simplify(line []Point, tolerance float64) []Point {
	last := len(line) - 1
	farthest, most := 0, tolerance*tolerance
	for i := 1; i < last; i++ {
		if _, squared := nearestOnSegment(line[i], line[0], line[last]); squared > most {
			farthest, most = i, squared
		}
	}
	if farthest == 0 {
		return []Point{line[0]}
	}
	return slices.Concat(simplify(line[:farthest+1], tolerance), simplify(line[farthest:], tolerance))
}
