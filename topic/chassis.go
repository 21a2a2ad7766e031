package topic

import "cmp"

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
}

// WithDefaults fills what is unset with cautious figures for a 1/10 car.
func (c Chassis) WithDefaults() Chassis {
	c.Length, c.Width, c.Wheelbase = cmp.Or(c.Length, 0.45), cmp.Or(c.Width, 0.22), cmp.Or(c.Wheelbase, 0.26)
	c.MaxSteer, c.TopSpeed = cmp.Or(c.MaxSteer, 0.4), cmp.Or(c.TopSpeed, 13)
	c.Grip, c.Braking, c.Coasting = cmp.Or(c.Grip, 5), cmp.Or(c.Braking, 3), cmp.Or(c.Coasting, 1)
	return c
}
