// Package servo turns the gate's steering into pulses for a servo.
package servo

import (
	"cmp"
	"math"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

// Config is the [steering] table of car.toml. Either end may be the longer pulse.
type Config struct {
	Output   gpio.Address `toml:"output"`
	LeftUS   gpio.Micros  `toml:"left_us"`
	CenterUS gpio.Micros  `toml:"center_us"`
	RightUS  gpio.Micros  `toml:"right_us"`
	// TrimUS moves the centre toward the right end, and never moves the ends.
	TrimUS float64 `toml:"trim_us,omitempty"`
}

// Validate reports the first key that is wrong, as a [*gpio.ConfigError].
func (c Config) Validate() error {
	err := cmp.Or(
		gpio.CheckModulated("output", c.Output),
		gpio.CheckWidth("left_us", c.LeftUS),
		gpio.CheckWidth("center_us", c.CenterUS),
		gpio.CheckWidth("right_us", c.RightUS),
	)
	switch {
	case err != nil:
		return err
	case (c.LeftUS-c.CenterUS)*(c.RightUS-c.CenterUS) >= 0:
		return gpio.BadKey("center_us", "is %v, and must lie between left_us (%v) and right_us (%v)", c.CenterUS, c.LeftUS, c.RightUS)
	case topic.Trim{TrimUS: c.TrimUS}.Validate() != nil:
		return gpio.BadKey("trim_us", "is %v, and must be from -%[2]v to %[2]v: for more, change center_us", c.TrimUS, topic.MaxTrimUS)
	}
	return nil
}

// Pulse returns the width for steer, from -1 full left to 1 full right.
// No steer or trim takes it past an end.
func (c Config) Pulse(steer float64) gpio.Micros {
	trim := gpio.Micros(c.TrimUS)
	if c.RightUS < c.LeftUS {
		trim = -trim
	}
	centre := c.withinEnds(c.CenterUS + trim)
	switch share := gpio.Micros(math.Abs(steer)); {
	case steer < 0:
		return c.withinEnds(centre + min(share, 1)*(c.LeftUS-centre))
	case steer > 0:
		return c.withinEnds(centre + min(share, 1)*(c.RightUS-centre))
	}
	return centre
}

func (c Config) withinEnds(width gpio.Micros) gpio.Micros {
	return max(min(c.LeftUS, c.RightUS), min(width, max(c.LeftUS, c.RightUS)))
}
