package motion

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
)

// PathStep is the spacing, in metres, that suits a path for [Clearance].
const PathStep = 0.15

// AppendArc appends a path of constant curvature that starts at the car.
func AppendArc(path []grid.Point, curvature, length float64) []grid.Point {
	var at grid.Point
	heading, turn := grid.Direction(curvature*PathStep/2), grid.Direction(curvature*PathStep)
	for along := 0.0; along < length; along += PathStep {
		at, heading = at.Add(heading.Scale(PathStep)), heading.Rotate(turn)
		path = append(path, at)
	}
	return path
}

// Clearance returns how far a body's centre can go from the origin along a
// path before its front half has met three adjacent points: fewer may be dust
// or noise. It is infinite if that never happens.
func Clearance(points, path []grid.Point, length, width float64) float64 {
	var from grid.Point
	along := 0.0
	for _, to := range path {
		step := to.Sub(from).Norm()
		if step == 0 {
			continue
		}
		if hit := firstHit(points, from, to.Sub(from).Scale(1/step), step+length/2, width/2); !math.IsInf(hit, 1) {
			return along + max(hit-length/2, 0)
		}
		from, along = to, along+step
	}
	return math.Inf(1)
}

// firstHit returns how far along a strip three adjacent points lie within it.
func firstHit(points []grid.Point, from, heading grid.Point, length, halfWidth float64) float64 {
	nearest, run := math.Inf(1), 0
	var last [3]float64
	for _, p := range points {
		local := p.Sub(from).Unrotate(heading)
		if math.Abs(local.Y) > halfWidth || local.X < 0 || local.X > length {
			run = 0
			continue
		}
		last[run%3] = local.X
		if run++; run >= 3 {
			nearest = min(nearest, max(last[0], last[1], last[2]))
		}
	}
	return nearest
}

// StoppableSpeed returns the m/s from which a car stops within a distance, if
// it starts to slow down after a delay in seconds.
func StoppableSpeed(distance, deceleration, delay float64) float64 {
	lost := deceleration * delay
	return math.Sqrt(lost*lost+2*deceleration*max(distance, 0)) - lost
}
