package topic

import (
	"cmp"
	"math"
)

// Chassis is the car's shape and abilities: the [chassis] table of car.toml.
// The car's frame has its origin midway between the axles, at the body's centre.
type Chassis struct {
	Length    float64 `json:"length" toml:"length,omitempty"`       // m, of the body
	Width     float64 `json:"width" toml:"width,omitempty"`         // m
	Wheelbase float64 `json:"wheelbase" toml:"wheelbase,omitempty"` // m
	MaxSteer  float64 `json:"max_steer" toml:"max_steer,omitempty"` // rad, of the wheels at full lock
	TopSpeed  float64 `json:"top_speed" toml:"top_speed,omitempty"` // m/s at the motor's full range
	Grip      float64 `json:"grip" toml:"grip,omitempty"`           // m/s² sideways before the tyres slide
	Braking   float64 `json:"braking" toml:"braking,omitempty"`     // m/s² with the brake full on
	Coasting  float64 `json:"coasting" toml:"coasting,omitempty"`   // m/s² lost at neutral
	Lag       float64 `json:"lag" toml:"lag,omitempty"`             // s to gain two thirds of a step up in speed
	// SpeedCurve lists pairs of a throttle, as a share of the motor's full range,
	// and the m/s at which it settles. Both rise. Without one, speed is taken to
	// grow evenly up to TopSpeed.
	SpeedCurve [][2]float64 `json:"speed_curve" toml:"speed_curve,omitempty"`
	// Governed is for a motor controller that holds the speed it is asked for,
	// and brakes by itself to reach it.
	Governed bool `json:"governed" toml:"governed,omitempty"`
	// BrakeFrom follows from [throttle]. If it is not 0, the ESC brakes only
	// straight from a run at this share of the motor's range, or more.
	BrakeFrom float64 `json:"brake_from" toml:"-"`
}

// WithDefaults fills what is unset with cautious figures for a 1/10 car.
func (c Chassis) WithDefaults() Chassis {
	c.Length, c.Width, c.Wheelbase = cmp.Or(c.Length, 0.45), cmp.Or(c.Width, 0.22), cmp.Or(c.Wheelbase, 0.26)
	c.MaxSteer, c.TopSpeed, c.Lag = cmp.Or(c.MaxSteer, 0.4), cmp.Or(c.TopSpeed, 13), cmp.Or(c.Lag, 0.6)
	c.Grip, c.Braking, c.Coasting = cmp.Or(c.Grip, 5), cmp.Or(c.Braking, 3), cmp.Or(c.Coasting, 1)
	return c
}

// SpeedAt returns the speed at which a share of the motor's range settles.
func (c Chassis) SpeedAt(throttle float64) float64 { return c.alongCurve(throttle, 0, 1) }

// ThrottleFor is the inverse of [Chassis.SpeedAt].
func (c Chassis) ThrottleFor(speed float64) float64 {
	if speed == 0 {
		return 0
	}
	return c.alongCurve(speed, 1, 0)
}

// ReadyingSpeed returns the least m/s to ask of the motor so that the ESC will brake afterwards.
func (c Chassis) ReadyingSpeed() float64 { return c.SpeedAt(1.05 * c.BrakeFrom) }

// alongCurve reads one column of the curve from the other. Past its last
// point, speed grows in proportion to throttle. Reverse mirrors forward.
func (c Chassis) alongCurve(value float64, from, to int) float64 {
	size, last := math.Abs(value), [2]float64{}
	for _, next := range c.SpeedCurve {
		if size <= next[from] && next[from] > last[from] {
			return math.Copysign(last[to]+(size-last[from])/(next[from]-last[from])*(next[to]-last[to]), value)
		}
		last = next
	}
	if last[1] == 0 {
		last = [2]float64{1, c.TopSpeed}
	}
	return value * last[to] / last[from]
}

// Curvature returns the 1/m of the car's path at a wheel angle, while the tyres grip.
func (c Chassis) Curvature(wheelAngle float64) float64 { return math.Tan(wheelAngle) / c.Wheelbase }

// WheelAngle is the inverse of [Chassis.Curvature].
func (c Chassis) WheelAngle(curvature float64) float64 { return math.Atan(curvature * c.Wheelbase) }
