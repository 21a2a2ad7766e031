// Package plan finds a racing line round a circuit, and the speeds to drive it at.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// The values of [Options] that are left at zero.
const (
	DefaultMargin = 0.22
	DefaultGrip   = 0.78
)

// maxLength, in metres, bounds the time that planning takes.
const maxLength = 5000

// ErrNoLine means that the car cannot get round a circuit.
var ErrNoLine = errors.New("no racing line fits")

// Options say how hard to drive. The zero value is the default.
type Options struct {
	Margin float64 // m between the body and the walls, wherever the lane has room
	Grip   float64 // share of the chassis's grip to use, up to 1
	Speed  float64 // m/s at most; the chassis's top speed if zero
}

// Limits returns what the options leave of a car's abilities.
func (o Options) Limits(car topic.Chassis) Limits {
	share := min(cmp.Or(o.Grip, DefaultGrip), 1)
	// Braking takes weight off the rear tyres, and a car that brakes as hard as it
	// corners spins. Only one axle may be driven.
	const brakingShare, accelShare = 0.7, 0.85
	return Limits{
		Speed:    min(cmp.Or(o.Speed, car.TopSpeed), car.TopSpeed),
		Sideways: share * car.Grip,
		Accel:    share * car.Grip * accelShare,
		Braking:  share * min(car.Braking, car.Grip*brakingShare),
	}
}

// SteeringLimit returns the tightest curvature that a car can drive, in 1/m.
func SteeringLimit(car topic.Chassis) float64 { return car.Curvature(car.MaxSteer) }

// Room returns the gap between the walls and the sides of a car, which is negative
// if they touch.
func Room(field *grid.Field, car topic.Chassis, at grid.Pose) float64 {
	return room(field, car, at.Point, grid.Direction(at.Yaw))
}

func room(field *grid.Field, car topic.Chassis, centre, ahead grid.Point) float64 {
	end := ahead.Scale(car.Length / 2)
	return min(field.Clearance(centre), field.Clearance(centre.Add(end)), field.Clearance(centre.Sub(end))) - car.Width/2
}

// New plans the line that bends least between the walls. The centre line gives the
// route and its direction, and need only stay on the floor.
//
// The very smoothest line is longer than it need be wherever the car is at its top
// speed anyway. So New charges for length too, at several prices, and keeps the
// line with the quickest lap.
func New(field *grid.Field, centre *grid.Path, car topic.Chassis, options Options) (*Line, error) {
	if centre.Length() > maxLength {
		return nil, fmt.Errorf("the circuit is %.0f m long, and the limit is %d m; check the map's resolution", centre.Length(), maxLength)
	}
	car = car.WithDefaults()
	margin := cmp.Or(options.Margin, DefaultMargin)
	// A bend that is too tight with the whole margin may be possible with less.
	var failure error
	for _, share := range [...]float64{1, 0.5, 0.25} {
		line, err := shaper{field, car, share * margin}.quickest(centre, options.Limits(car))
		if err == nil {
			return line, nil
		}
		failure = cmp.Or(failure, err)
	}
	return nil, failure
}

func (s shaper) quickest(path *grid.Path, limits Limits) (best *Line, failure error) {
	for _, price := range lengthPrices {
		path = s.relax(path, price)
		line := Through(path, limits)
		if err := check(line, s.field, s.car); err != nil {
			failure = cmp.Or(failure, err)
		} else if best == nil || line.LapTime() < best.LapTime() {
			best = line
		}
	}
	if best == nil {
		return nil, failure
	}
	return best, nil
}

// lengthPrices are in 1/m²: a metre more of line costs as much as a metre at this
// curvature squared.
var lengthPrices = []float64{0.01, 0.05, 0.15, 0.4}

func check(line *Line, field *grid.Field, car topic.Chassis) error {
	for _, p := range line.Points {
		if !(Room(field, car, p.Pose) > 0) {
			return fmt.Errorf("%w: the lane at (%.1f, %.1f) is blocked, or too narrow for a car %.2f m wide; "+
				"clear it on the map, or check that the centre line belongs to this map", ErrNoLine, p.X, p.Y, car.Width)
		}
	}
	if p := line.tightest(); math.Abs(p.Curvature) > SteeringLimit(car) {
		return fmt.Errorf("%w: the bend at (%.1f, %.1f) needs a radius of %.2f m, and the car's tightest is %.2f m; "+
			"widen the bend, or check the car's wheelbase and max_steer", ErrNoLine, p.X, p.Y, 1/math.Abs(p.Curvature), 1/SteeringLimit(car))
	}
	return nil
}
