package grid

import (
	"cmp"
	"image"
	"slices"
)

var sidesAndCorners = [8][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}}

// area is a connected piece of lane, or of what is too near a wall to be lane.
type area struct {
	lane   bool
	around int32 // the area that encloses this one
	cells  int
	bounds image.Rectangle
}

// areas divides a map into lanes and walls, which nest in turn. Area 0 is unused.
type areas struct {
	*Field
	list []area
	of   []int32 // for each cell
}

func findAreas(f *Field) *areas {
	a := &areas{f, make([]area, 1), make([]int32, len(f.metres))}
	needed := float32((minLane + f.resolution) / 2)
	isLane := func(x, y int) bool {
		return f.metres[y*f.width+x] >= needed && x > 0 && y > 0 && x < f.width-1 && y < f.height-1
	}
	for i := range a.of {
		if a.of[i] != 0 {
			continue
		}
		x, y, id := i%f.width, i/f.width, int32(len(a.list))
		// What lies just before an area's first cell encloses it.
		found := area{lane: isLane(x, y), around: a.of[max(i-1, 0)]}
		steps := sidesAndCorners[:]
		if found.lane {
			steps = sides[:]
		}
		f.flood(x, y, steps, func(x, y int) bool {
			if a.of[y*f.width+x] != 0 || isLane(x, y) != found.lane {
				return false
			}
			a.of[y*f.width+x] = id
			found.cells++
			found.bounds = found.bounds.Union(image.Rect(x, y, x+1, y+1))
			return true
		})
		a.list = append(a.list, found)
	}
	return a
}

// infield picks the island that the circuit goes round: the largest for the amount
// of floor about it. That tells a track from the open space outside its walls.
func (a *areas) infield() (id int32, ok bool) {
	best := 0.0
	for i, island := range a.list {
		lane := a.list[island.around]
		span := float64(max(island.bounds.Dx(), island.bounds.Dy()))
		if !lane.lane || span*a.resolution < minIsland+minLane || a.isOpenSpace(island.around) {
			continue
		}
		if score := span * span / float64(lane.cells); score > best {
			id, best = int32(i), score
		}
	}
	return id, best > 0
}

// isOpenSpace reports whether a lane is the blank margin of a drawing: one that
// reaches all four corners of the map, with no wall drawn there.
func (a *areas) isOpenSpace(lane int32) bool {
	in := int(minLane/2/a.resolution) + 2
	for corner := range 4 {
		right, top := corner&1 != 0, corner&2 != 0
		x, y := mirror(in, a.width, right), mirror(in, a.height, top)
		if !a.holds(x, y) || a.of[y*a.width+x] != lane || a.At(mirror(0, a.width, right), mirror(0, a.height, top)) == 0 {
			return false
		}
	}
	return true
}

// innerSide grows every wall into the lane round an island at the same pace. Walls
// that meet become one, except for the island and the outer wall, which therefore
// meet along the middle of the widest way round. It returns the island's cells.
func (a *areas) innerSide(island int32) func(i int) bool {
	lane := a.list[island].around
	outer := a.list[lane].around
	joined := make([]int32, len(a.list))
	for i := range joined {
		joined[i] = int32(i)
	}
	root := func(id int32) int32 {
		for joined[id] != id {
			joined[id] = joined[joined[id]]
			id = joined[id]
		}
		return id
	}
	cells := make([]int, 0, a.list[lane].cells)
	for i, id := range a.of {
		if id == lane {
			cells = append(cells, i)
		}
	}
	slices.SortFunc(cells, func(i, j int) int { return cmp.Or(cmp.Compare(a.metres[i], a.metres[j]), i-j) })
	for _, i := range cells {
		nearest := i
		for _, step := range sidesAndCorners {
			if j := i + step[1]*a.width + step[0]; a.of[j] != lane && (nearest == i || a.metres[j] < a.metres[nearest]) {
				nearest = j
			}
		}
		a.of[i] = a.of[nearest]
		for _, step := range sidesAndCorners {
			switch mine, other := root(a.of[i]), root(a.of[i+step[1]*a.width+step[0]]); {
			case mine == lane || other == lane:
			case other != island && other != outer:
				joined[other] = mine
			case mine != island && mine != outer:
				joined[mine] = other
			}
		}
	}
	return func(i int) bool { return root(a.of[i]) == island }
}
