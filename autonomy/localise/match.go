package localise

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/carctl/carctl/internal/grid"
)

const (
	pointError = 0.06 // m between a point and its wall, allowing for errors that points share
	// roughness is the sine of the angle by which the steps of its cells can seem to turn a wall.
	roughness = 0.14
)

// contact is a point of a scan, matched with a wall.
type contact struct {
	lever, normal    grid.Point
	distance, weight float64
}

func (m *Map) contacts(from grid.Pose, points []grid.Point, tolerance float64) []contact {
	contacts, ahead := make([]contact, 0, len(points)), grid.Direction(from.Yaw)
	for _, p := range points {
		p = p.Rotate(ahead)
		reach := p.Norm()
		if distance, normal, ok := m.face(from.Add(p), p.Scale(1/reach)); ok && math.Abs(distance) < 3*tolerance {
			misfit := distance / tolerance
			contacts = append(contacts, contact{p, normal, distance, 1 / ((1 + misfit*misfit) * (pointError*pointError + reach*reach*1e-5))})
		}
	}
	return contacts
}

// match returns the normal equations for the change of pose that puts points on walls.
//
// Walls that run nearly the same way as most are taken to run exactly so. Otherwise
// the steps of their cells would seem to tell the place along a corridor, and the
// odometry would be overruled just where nothing else can tell.
func (m *Map) match(from grid.Pose, points []grid.Point, tolerance float64) (information *mat.Dense, pull *mat.VecDense) {
	contacts := m.contacts(from, points, tolerance)
	var xx, xy, yy float64
	for _, c := range contacts {
		xx, xy, yy = xx+c.weight*c.normal.X*c.normal.X, xy+c.weight*c.normal.X*c.normal.Y, yy+c.weight*c.normal.Y*c.normal.Y
	}
	across := majorAxis(xx, xy, yy)
	information, pull = mat.NewDense(states, states, nil), mat.NewVecDense(states, nil)
	for _, c := range contacts {
		normal := c.normal
		if math.Abs(normal.Cross(across)) < roughness {
			normal = across.Scale(normal.Dot(across))
		}
		slope := [...]float64{stateX: normal.X, stateY: normal.Y, stateYaw: c.lever.Cross(normal)}
		for i, a := range slope {
			pull.SetVec(i, pull.AtVec(i)-c.weight*a*c.distance)
			row := information.RawRowView(i)
			for j, b := range slope {
				row[j] += c.weight * a * b
			}
		}
	}
	return information, pull
}

// majorAxis returns the direction in which a symmetric 2 by 2 matrix is largest.
func majorAxis(xx, xy, yy float64) grid.Point { return grid.Direction(math.Atan2(2*xy, xx-yy) / 2) }
