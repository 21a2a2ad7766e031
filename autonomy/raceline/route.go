package raceline

import (
	"math"

	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

// stride is the distance, in metres, between the places at which the way ahead is examined.
const stride = 0.15

// swerve is a way from the car to a sideways offset from the line, along it, and
// back. The zero value stays on the line.
type swerve struct {
	from          float64 // the car's offset, in m to the left
	slope         float64 // how that offset was changing, for each metre of line
	offset        float64
	out, by, back float64 // m of line for each of the three parts
	// brisk gets out in less room, but the wheels must jump at the end of it.
	brisk bool
}

func (s swerve) length() float64 { return s.out + s.by + s.back }

// at returns the offset some way into the swerve.
func (s swerve) at(gone float64) float64 {
	switch {
	case s.out == 0 || gone >= s.length():
		return 0
	case gone < s.out:
		u, gap := gone/s.out, s.from-s.offset
		if s.brisk {
			return s.offset + (1-u)*(1-u)*(gap+(2*gap+s.slope*s.out)*u)
		}
		return s.offset + (1-u)*(1-u)*(1-u)*(gap+(3*gap+s.slope*s.out)*u)
	case gone < s.out+s.by:
		return s.offset
	}
	u := (s.length() - gone) / s.back
	return s.offset * u * u * u * (10 - 15*u + 6*u*u)
}

// route is the way that the car means to go: the line, but for any swerve.
// Distances on it are measured along the line, from the car.
type route struct {
	line   *plan.Line
	place  float64 // of the car on the line
	swerve swerve
	gone   float64 // m since the swerve began
}

// waypoint is a place on a route.
type waypoint struct {
	plan.Point
	stretch float64 // m of route for each metre of line; 0 or less where the route folds
}

func (r *route) ahead(distance float64) waypoint {
	p, gone := r.line.At(r.place+distance), r.gone+distance
	if r.swerve.out == 0 || gone >= r.swerve.length() {
		return waypoint{p, 1}
	}
	const h = 0.01
	before, offset, after := r.swerve.at(gone-h), r.swerve.at(gone), r.swerve.at(gone+h)
	slope, bend := (after-before)/(2*h), (after-2*offset+before)/(h*h)
	tightening := (r.line.At(p.Place+stride).Curvature - r.line.At(p.Place-stride).Curvature) / (2 * stride)
	along := 1 - p.Curvature*offset
	squared := along*along + slope*slope
	turning := p.Curvature + (along*bend+slope*(p.Curvature*slope+tightening*offset))/squared
	p.Pose = grid.Pose{Point: p.ToWorld(grid.Point{Y: offset}), Yaw: p.Yaw + math.Atan2(slope, along)}
	p.Curvature = turning / math.Sqrt(squared)
	return waypoint{p, math.Copysign(math.Sqrt(squared), along)}
}

// follow moves on to where the car now is. It looks only near the last place, and
// so keeps to its branch where the line crosses itself.
func (r *route) follow(car grid.Point, moved float64) {
	place, _ := r.line.Path.ProjectNear(car, r.place, 0.5+2*moved)
	r.gone += r.line.Path.Between(r.place, place)
	if r.place = place; r.gone >= r.swerve.length() {
		r.swerve = swerve{}
	}
}

// leaving returns the route with a swerve that starts from a pose.
func (r route) leaving(car grid.Pose, s swerve) route {
	p := r.line.At(r.place)
	s.from = grid.Direction(p.Yaw).Cross(car.Sub(p.Point))
	s.slope = math.Tan(car.Yaw-p.Yaw) * (1 - p.Curvature*s.from)
	r.swerve, r.gone = s, 0
	return r
}

// seenFrom returns the route ahead in the frame of a pose. It leaves out the part
// under the car, to which the way would be sideways.
func (r *route) seenFrom(car grid.Pose, reach float64) []grid.Point {
	var path []grid.Point
	for distance := 3 * stride; distance < reach; distance += stride {
		path = append(path, motion.Between(car, r.ahead(distance).Pose).Point)
	}
	return path
}
