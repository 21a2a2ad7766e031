package grid

import "math"

// Point is a position or a displacement, in metres.
type Point struct{ X, Y float64 }

// Direction returns the unit vector at an angle anticlockwise from +x.
func Direction(angle float64) Point {
	sin, cos := math.Sincos(angle)
	return Point{cos, sin}
}

// Add returns p + q.
func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Sub returns p - q.
func (p Point) Sub(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

// Scale returns p times k.
func (p Point) Scale(k float64) Point { return Point{p.X * k, p.Y * k} }

// Dot returns the dot product.
func (p Point) Dot(q Point) float64 { return p.X*q.X + p.Y*q.Y }

// Cross is positive when q points to the left of p.
func (p Point) Cross(q Point) float64 { return p.X*q.Y - p.Y*q.X }

// Norm returns the length of p.
func (p Point) Norm() float64 { return math.Sqrt(p.Dot(p)) }

// Angle returns the direction of p, anticlockwise from +x.
func (p Point) Angle() float64 { return math.Atan2(p.Y, p.X) }

// Lerp returns the point that is a share of the way from p to q.
func (p Point) Lerp(q Point, share float64) Point { return p.Add(q.Sub(p).Scale(share)) }

// Rotate turns p by the angle of a unit vector.
func (p Point) Rotate(by Point) Point { return Point{p.X*by.X - p.Y*by.Y, p.X*by.Y + p.Y*by.X} }

// Unrotate undoes [Point.Rotate].
func (p Point) Unrotate(by Point) Point { return Point{by.Dot(p), by.Cross(p)} }

// Pose is a position and a heading, in radians anticlockwise from +x.
type Pose struct {
	Point
	Yaw float64
}

// ToWorld converts a point from the pose's own frame: x forward, y left.
func (p Pose) ToWorld(local Point) Point { return p.Add(local.Rotate(Direction(p.Yaw))) }

// WrapAngle returns the same angle between -pi and pi.
func WrapAngle(angle float64) float64 { return math.Remainder(angle, 2*math.Pi) }

// nearestOnSegment returns how far along from a to b, 0 to 1, p is nearest, and
// the square of that distance.
func nearestOnSegment(p, a, b Point) (share, squared float64) {
	along := b.Sub(a)
	if length := along.Dot(along); length > 0 {
		share = min(max(p.Sub(a).Dot(along)/length, 0), 1)
	}
	gap := p.Sub(a.Lerp(b, share))
	return share, gap.Dot(gap)
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
