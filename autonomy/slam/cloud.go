package slam

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
)

const (
	minRange, maxRange = 0.1, 30.0 // m
	pointSpacing       = 0.06      // m: returns nearer together are averaged
	maxBlindAngle      = 0.06      // rad without returns that still leaves a wall unbroken
	normalReach        = 0.18      // m of wall on each side of a point that gives its direction
	maxRoughness       = 0.035     // m from a straight line, for a piece of wall to have a direction
)

// spot is a small piece of wall.
type spot struct {
	grid.Point
	normal grid.Point // towards the side that it was seen from; zero if it has no clear direction
	post   bool       // it has no direction, but is a thing in itself, such as a cone or a table's leg
	weight float32
	// What lies between this and the spot before it in the scan.
	adjacent bool // beams that returned, or only a few that did not
	joined   bool // wall
}

func (s spot) matchable() bool { return s.post || s.oriented() }

func (s spot) oriented() bool { return s.normal != grid.Point{} }

// resembles reports whether two spots are both posts, or have normals whose dot product is over facing.
func (s spot) resembles(other *spot, facing float64) bool {
	return s.post && other.post || s.normal.Dot(other.normal) > facing
}

func (s spot) moved(to grid.Point, turn grid.Point) spot {
	s.Point, s.normal = s.Rotate(turn).Add(to), s.normal.Rotate(turn)
	return s
}

// cloud is a scan in the car's frame, from right to left.
type cloud struct {
	sensor grid.Point
	spots  []spot
}

// newCloud thins the points of a scan, and finds what each is part of. The beams
// that they came from are beamAngle apart.
func newCloud(points []grid.Point, sensor grid.Point, beamAngle, reach float64) cloud {
	c := cloud{sensor: sensor}
	var first, previous grid.Point // from the sensor
	count := 0.0
	for _, p := range points {
		ray := p.Sub(sensor)
		distance := ray.Norm()
		if distance < minRange || distance > reach {
			continue
		}
		if count > 0 && ray.Sub(first).Norm() < pointSpacing {
			count++
			last := &c.spots[len(c.spots)-1]
			last.Point, last.post = last.Lerp(p, 1/count), true
		} else {
			angle := math.Abs(ray.Unrotate(previous).Angle())
			s := spot{Point: p, weight: float32(1 / (4 + distance*distance))}
			s.adjacent = count > 0 && angle < max(maxBlindAngle, 1.5*beamAngle)
			s.joined = s.adjacent && ray.Sub(previous).Norm() < min(0.12+6*distance*angle, 1)
			c.spots, first, count = append(c.spots, s), ray, 1
		}
		previous = ray
	}
	for i := range c.spots {
		s := &c.spots[i]
		s.normal = c.normalAt(i)
		// A lone return may be a wall at a grazing angle, which would travel with the car.
		s.post = s.post && !s.oriented()
	}
	return c
}

// normalAt fits a line to the wall around a spot.
func (c cloud) normalAt(i int) grid.Point {
	here, first, last := c.spots[i].Point, i, i
	for c.spots[first].joined && c.spots[first].Sub(here).Norm() < normalReach {
		first--
	}
	for last+1 < len(c.spots) && c.spots[last+1].joined && c.spots[last].Sub(here).Norm() < normalReach {
		last++
	}
	count := float64(last - first + 1)
	if count < 3 {
		return grid.Point{}
	}
	var mean grid.Point
	for _, s := range c.spots[first : last+1] {
		mean = mean.Add(s.Scale(1 / count))
	}
	var xx, xy, yy float64
	for _, s := range c.spots[first : last+1] {
		d := s.Sub(mean)
		xx, xy, yy = xx+d.X*d.X, xy+d.X*d.Y, yy+d.Y*d.Y
	}
	if across := (xx + yy - math.Hypot(xx-yy, 2*xy)) / 2; across > count*maxRoughness*maxRoughness {
		return grid.Point{}
	}
	normal := grid.Direction(math.Atan2(2*xy, xx-yy)/2 + math.Pi/2)
	if normal.Dot(c.sensor.Sub(here)) < 0 {
		return normal.Scale(-1)
	}
	return normal
}
