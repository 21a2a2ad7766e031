package plan

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

const (
	spacing  = 0.2  // m between points
	maxShift = 0.3  // m that a point moves in one round, over which curvature is nearly linear
	probe    = 0.02 // m between the places at which the room is tried
	rounds   = 12
	settled  = 0.004 // m: a round that moves no point farther is the last

	// Curvature past this share of full lock costs much more, which leaves the
	// pilot some steering to correct with.
	easyLock, tightCost = 0.75, 100
	// intrusionCost is charged for each square metre by which a point eats into the
	// margin. It is a cost and no bound, so that a ragged wall cannot kink the line.
	intrusionCost = 400
)

// shaper moves a path sideways until it bends least.
type shaper struct {
	field  *grid.Field
	car    topic.Chassis
	margin float64
}

// relax minimises the integral of curvature squared plus price, by Gauss-Newton
// rounds that each move every point along its normal.
func (s shaper) relax(path *grid.Path, price float64) *grid.Path {
	for round := range rounds {
		points := respace(path)
		normals := make([]grid.Point, len(points))
		for i := range points {
			before, after := neighbours(points, i)
			normals[i] = grid.Direction(after.Sub(before).Angle() + math.Pi/2)
		}
		problem := newRing(len(points))
		for i := range points {
			s.chargeBend(problem, points, normals, i)
			chargeLength(problem, points, normals, i, price)
			problem.low[i], problem.high[i] = s.span(points, normals, i)
		}
		moved := 0.0
		for i, shift := range problem.solve(intrusionCost) {
			// Later rounds take shorter steps, which ends any swinging to and fro.
			shift = min(max(shift, -maxShift), maxShift) * min(1, 2*float64(rounds-round)/rounds)
			points[i] = points[i].Add(normals[i].Scale(shift))
			moved = max(moved, math.Abs(shift))
		}
		next, err := grid.NewPath(points)
		if err != nil { // it has shrunk to nothing, which the caller's check reports
			break
		}
		if path = next; moved < settled {
			break
		}
	}
	return path
}

// respace returns evenly spaced points on the curve through a path's points. Points
// on its straight segments would make the curvature ripple.
func respace(path *grid.Path) []grid.Point {
	line := Through(path, Limits{1, 1, 1, 1})
	points := make([]grid.Point, max(minRing, int(math.Round(path.Length()/spacing))))
	for i := range points {
		place := path.Length() * float64(i) / float64(len(points))
		from := line.index(place)
		at, gone, step := line.At(place), place-line.Points[from].Place, line.step(from)
		points[i] = at.Point
		if bulge := at.Curvature * gone * (step - gone) / 2; math.Abs(bulge) < probe {
			points[i] = at.ToWorld(grid.Point{Y: -bulge})
		}
	}
	return points
}

// chargeBend adds the curvature at a point, squared, times the length that it stands for.
func (s shaper) chargeBend(problem *ring, points, normals []grid.Point, i int) {
	bend := func(p [3]grid.Point) float64 {
		in, out := p[1].Sub(p[0]), p[2].Sub(p[1])
		length := (in.Norm() + out.Norm()) / 2
		curvature := math.Atan2(in.Cross(out), in.Dot(out)) / length
		excess := max(math.Abs(curvature)-easyLock*SteeringLimit(s.car), 0)
		return math.Copysign(math.Sqrt((curvature*curvature+tightCost*excess*excess)*length), curvature)
	}
	const nudge = 1e-6
	n := len(points)
	first := (i + n - 1) % n
	three := [3]grid.Point{points[first], points[i], points[(i+1)%n]}
	value := bend(three)
	var slopes [3]float64
	for k := range slopes {
		nudged := three
		nudged[k] = nudged[k].Add(normals[(first+k)%n].Scale(nudge))
		slopes[k] = (bend(nudged) - value) / nudge
	}
	problem.addSquare(first, value, slopes[:]...)
}

// chargeLength adds the length of the segment after a point, to second order.
func chargeLength(problem *ring, points, normals []grid.Point, i int, price float64) {
	next := (i + 1) % len(points)
	along := points[next].Sub(points[i])
	length := along.Norm()
	along = along.Scale(1 / length)
	problem.addLinear(i, -price*along.Dot(normals[i]))
	problem.addLinear(next, price*along.Dot(normals[next]))
	weight := math.Sqrt(price / (2 * length))
	problem.addSquare(i, 0, -weight*along.Cross(normals[i]), weight*along.Cross(normals[next]))
}

// span returns how far a point may move to the right and left and keep the margin.
// Where the lane is too narrow for that, both are the roomiest place.
func (s shaper) span(points, normals []grid.Point, i int) (low, high float64) {
	ahead := grid.Point{X: normals[i].Y, Y: -normals[i].X}
	spare := func(shift float64) float64 {
		return room(s.field, s.car, points[i].Add(normals[i].Scale(shift)), ahead) - s.margin
	}
	start, most := 0.0, spare(0)
	for step := probe; step <= maxShift && most < 0; step += probe {
		for _, shift := range [2]float64{-step, step} {
			if there := spare(shift); there > most {
				start, most = shift, there
			}
		}
	}
	if most < 0 {
		return start, start
	}
	edge := func(side float64) float64 {
		shift, here := start, most
		for shift*side < maxShift {
			step := max(here, probe)
			there := spare(shift + side*step)
			if there < 0 {
				return shift + side*step*here/(here-there)
			}
			shift, here = shift+side*step, there
		}
		return side * maxShift
	}
	return max(edge(-1), -maxShift), min(edge(1), maxShift)
}
