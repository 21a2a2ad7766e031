package grid

import "math"

// Field holds each cell's Euclidean distance to the nearest solid cell. It is
// safe for concurrent use, and does not follow later changes to its map.
type Field struct {
	frame
	metres []float32
}

// NewField computes the exact distance transform of a map in linear time, by the
// method of Felzenszwalb and Huttenlocher.
func NewField(m *Map) *Field {
	f := &Field{m.frame, make([]float32, len(m.cells))}
	f.measureColumns(m)
	// A solid cell stands beyond each end of a row.
	squared, hull, from := make([]float64, m.width+2), make([]int, m.width+2), make([]float64, m.width+2)
	for y := range m.height {
		row := f.metres[y*m.width:][:m.width]
		for x, cells := range row {
			squared[x+1] = float64(cells) * float64(cells)
		}
		last, k := lowerEnvelope(squared, hull, from), 0
		for x := range row {
			for k < last && from[k+1] < float64(x+1) {
				k++
			}
			across := float64(x + 1 - hull[k])
			row[x] = float32(math.Sqrt(across*across+squared[hull[k]]) * m.resolution)
		}
	}
	return f
}

// measureColumns stores the distance, in cells, to a solid cell straight above or below.
func (f *Field) measureColumns(m *Map) {
	for i, cell := range m.cells {
		if cell != Free {
			continue
		}
		f.metres[i] = 1
		if i >= m.width && i < len(m.cells)-m.width {
			f.metres[i] += f.metres[i-m.width]
		}
	}
	for i := len(m.cells) - m.width - 1; i >= 0; i-- {
		if above := f.metres[i+m.width] + 1; above < f.metres[i] {
			f.metres[i] = above
		}
	}
}

// lowerEnvelope finds which of the parabolas (x-i)² + height[i] is lowest where:
// it is hull[k] from x = from[k] on, for k up to last.
func lowerEnvelope(height []float64, hull []int, from []float64) (last int) {
	hull[0], from[0] = 0, math.Inf(-1)
	for i := 1; i < len(height); i++ {
		for {
			j := hull[last]
			meet := (height[i]-height[j])/float64(2*(i-j)) + float64(i+j)/2
			if meet > from[last] {
				last++
				hull[last], from[last] = i, meet
				break
			}
			last--
		}
	}
	return last
}

// At returns the metres from the middle of a cell to the middle of the nearest
// solid one.
func (f *Field) At(x, y int) float64 {
	if !f.holds(x, y) {
		return 0
	}
	return float64(f.metres[y*f.width+x])
}

// Clearance returns the distance from p to the face of the nearest wall, to within
// about half a cell. It is continuous, and negative inside a wall.
func (f *Field) Clearance(p Point) float64 {
	g := f.toGrid(p).Sub(Point{0.5, 0.5})
	left, bottom := math.Floor(g.X), math.Floor(g.Y)
	x, y, u, v := int(left), int(bottom), g.X-left, g.Y-bottom
	low := f.At(x, y)*(1-u) + f.At(x+1, y)*u
	high := f.At(x, y+1)*(1-u) + f.At(x+1, y+1)*u
	return low*(1-v) + high*v - f.resolution/2
}

// Away returns the unit vector in which clearance grows fastest at p, measured over
// enough cells to smooth their steps. It is zero where there is no slope.
func (f *Field) Away(p Point) Point {
	dx, dy := Point{X: 1.5 * f.resolution}, Point{Y: 1.5 * f.resolution}
	slope := Point{
		f.Clearance(p.Add(dx)) - f.Clearance(p.Sub(dx)),
		f.Clearance(p.Add(dy)) - f.Clearance(p.Sub(dy)),
	}
	if slope == (Point{}) {
		return slope
	}
	return slope.Scale(1 / slope.Norm())
}
