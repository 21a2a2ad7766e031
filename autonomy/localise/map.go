package localise

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
)

const (
	// blur, in metres, is how far from a wall a particle's beam may end and still
	// count as a fair match. It is about the gap between neighbouring particles.
	blur = 0.1
	// stray is the likelihood, against 1 on a wall, of a beam that ends far from any:
	// on a person, a box or another car.
	stray = 0.03
	// costUnit turns the table's bytes into negative log-likelihoods.
	costUnit = 1.0 / 64
)

// Map holds the tables that a [Filter] matches scans against: five bytes a cell.
// It never changes, and any number of filters may share it.
type Map struct {
	// Field is the distance to the walls, which planning needs too.
	Field *grid.Field
	costs []uint8 // for each cell, of a beam that ends there
}

// NewMap builds the tables, in time proportional to the number of cells.
func NewMap(m *grid.Map) *Map {
	width, height := m.Size()
	inverse := grid.New(width, height, m.Resolution(), m.Origin())
	for y := range height {
		for x := range width {
			if m.At(x, y) != grid.Free {
				inverse.Set(x, y, grid.Free)
			}
		}
	}
	// A beam ends on a wall's face, so the depth of a wall is as unlikely as the floor.
	field, depth := grid.NewField(m), grid.NewField(inverse)
	costs := make([]uint8, width*height)
	for y := range height {
		for x := range width {
			costs[y*width+x] = cost(field.At(x, y) + depth.At(x, y) - m.Resolution()/2)
		}
	}
	return &Map{field, costs}
}

var strayCost = uint8(-math.Log(stray) / costUnit)

func cost(distance float64) uint8 {
	if distance > 5*blur {
		return strayCost
	}
	return uint8(-math.Log(stray+(1-stray)*math.Exp(-distance*distance/(2*blur*blur))) / costUnit)
}

// mismatch returns the negative log-likelihood of points seen from a pose.
func (m *Map) mismatch(from grid.Pose, points []grid.Point) float64 {
	origin, perCell := m.Field.Origin(), 1/m.Field.Resolution()
	width, height := m.Field.Size()
	at := from.Sub(origin.Point).Unrotate(grid.Direction(origin.Yaw)).Scale(perCell)
	turn := grid.Direction(from.Yaw - origin.Yaw).Scale(perCell)
	sum := 0
	for _, p := range points {
		p = p.Rotate(turn).Add(at)
		if x, y := int(p.X), int(p.Y); uint(x) < uint(width) && uint(y) < uint(height) {
			sum += int(m.costs[y*width+x])
		} else {
			sum += int(strayCost)
		}
	}
	return float64(sum) * costUnit
}

// face finds the wall that a beam in a direction met near its end. It returns the
// end's distance in front of that wall, and the way that the wall faces.
//
// It measures from a little way out on the floor. That smooths the steps of the
// cells, and keeps the far side of a thin wall from being taken for the near one.
func (m *Map) face(end, beam grid.Point) (distance float64, normal grid.Point, ok bool) {
	out := max(0.15, 3*m.Field.Resolution())
	normal = m.Field.Away(end.Sub(beam.Scale(out)))
	if normal.Dot(beam) >= 0 {
		return 0, normal, false
	}
	// The first guess is poor for a glancing beam, which stays close to the wall.
	normal = m.Field.Away(end.Add(normal.Scale(out)))
	floor := end.Add(normal.Scale(out))
	there := m.Field.Away(floor)
	const sameWall = 0.95 // the cosine between the two normals
	return m.Field.Clearance(floor) - out*there.Dot(normal), there, there.Dot(normal) > sameWall
}

func (m *Map) onFloor(p grid.Point) bool { return m.Field.Clearance(p) > 0 }
