package plan

import "math"

// Limits bound a speed profile. Sideways acceleration shares an ellipse with each
// of the other two, as one set of tyres gives them all.
type Limits struct {
	Speed    float64 // m/s
	Sideways float64 // m/s²
	Accel    float64 // m/s²
	Braking  float64 // m/s²
}

// CornerSpeed returns the most speed that a curvature allows.
func (l Limits) CornerSpeed(curvature float64) float64 {
	return min(l.Speed, math.Sqrt(l.Sideways/math.Abs(curvature)))
}

// Spare returns the share of Accel or Braking that is left while cornering.
func (l Limits) Spare(speed, curvature float64) float64 {
	used := speed * speed * curvature / l.Sideways
	return math.Sqrt(max(1-used*used, 0))
}

// Entry returns the most speed from which the car can brake to a speed, over a
// distance that ends at a curvature.
func (l Limits) Entry(speed, curvature, distance float64) float64 {
	return l.gain(l.Braking, speed, curvature, distance)
}

func (l Limits) gain(rate, speed, curvature, distance float64) float64 {
	return math.Sqrt(speed*speed + 2*rate*distance*l.Spare(speed, curvature))
}

// setSpeeds starts from each point's cornering speed, and lowers it to what can be
// reached from the point before and shed by the point after. Each pass goes round
// twice, so that it does not matter where the line starts.
func (l *Line) setSpeeds(limits Limits) {
	points, n := l.Points, len(l.Points)
	for i := range points {
		points[i].Speed = limits.CornerSpeed(points[i].Curvature)
	}
	reach := func(from, to *Point, rate, distance float64) {
		to.Speed = min(to.Speed, limits.gain(rate, from.Speed, from.Curvature, distance))
	}
	for k := range 2 * n {
		reach(&points[k%n], &points[(k+1)%n], limits.Accel, l.step(k%n))
	}
	for k := 2*n - 1; k >= 0; k-- {
		reach(&points[(k+1)%n], &points[k%n], limits.Braking, l.step(k%n))
	}
	for i, p := range points {
		_, next := neighbours(points, i)
		points[i].Accel = (next.Speed*next.Speed - p.Speed*p.Speed) / (2 * l.step(i))
	}
}
