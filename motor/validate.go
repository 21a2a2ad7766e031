package motor

import (
	"cmp"
	"errors"
	"math"

	"github.com/carctl/carctl/gpio"
)

// Validate reports the first key that is wrong, as a [*gpio.ConfigError].
func (c Config) Validate() error {
	if limit := c.ThrottleLimit(); !(limit > 0 && limit <= 1) {
		return gpio.BadKey("limit", "is %v, and must be above 0 and at most 1: write 0.3 for 30%% of full throttle", limit)
	}
	if err := c.checkKind(); err != nil {
		return err
	}
	if !c.Standby.IsZero() {
		if err := gpio.CheckLine("standby", c.Standby); err != nil {
			return err
		}
	}
	return c.checkWiresDiffer()
}

func (c Config) checkKind() error {
	const kinds = `"esc" (brakes, then reverses), "esc-direct", "esc-forward", "hbridge", "differential" or "twin"`
	switch {
	case c.Kind.IsESC():
		return cmp.Or(c.checkNoStrayKey(), c.checkESC())
	case c.Kind == HBridge:
		return cmp.Or(c.checkNoStrayKey(), c.checkBridge())
	case c.Kind.IsPair():
		return cmp.Or(c.checkNoStrayKey(), checkSide("left", c.Left), checkSide("right", c.Right))
	case c.Kind == Kind{}:
		return gpio.BadKey("kind", "is missing: write %s", kinds)
	default:
		return gpio.BadKey("kind", "is %.40q, and must be %s", c.Kind, kinds)
	}
}

// checkNoStrayKey refuses a key that would be ignored, since the owner relies on it.
func (c Config) checkNoStrayKey() error {
	esc, bridge, pair := c.Kind.IsESC(), c.Kind == HBridge, c.Kind.IsPair()
	for _, key := range []struct {
		name       string
		given, fit bool
	}{
		{"output", !c.Output.IsZero(), !pair},
		{"forward_us", c.ForwardUS != 0, esc},
		{"neutral_us", c.NeutralUS != 0, esc},
		{"unconfirmed_neutral_us", c.UnconfirmedNeutralUS != 0, esc},
		{"unconfirmed", c.Unconfirmed, !esc},
		{"reverse_us", c.ReverseUS != 0, esc},
		{"dead_band_us", c.DeadBandUS != 0, esc},
		{"arming_seconds", c.ArmingSeconds != nil, esc},
		{"in1", !c.In1.IsZero(), bridge},
		{"in2", !c.In2.IsZero(), bridge},
		{"left", c.Left != nil, pair},
		{"right", c.Right != nil, pair},
	} {
		if key.given && !key.fit {
			return gpio.BadKey(key.name, "means nothing to kind %q: remove it, or change the kind", c.Kind)
		}
	}
	return nil
}

func (c Config) checkESC() error {
	if err := gpio.CheckModulated("output", c.Output); err != nil {
		return err
	}
	if seconds := c.armingSeconds(); !(seconds >= 0 && seconds <= maxArmingSeconds) {
		return gpio.BadKey("arming_seconds", "is %v, and must be from 0 to %v", seconds, maxArmingSeconds)
	}
	confirmed := c.NeutralUS != 0
	width := func(key string, us gpio.Micros, needed bool) error {
		if us == 0 && !needed {
			return nil
		}
		return gpio.CheckWidth(key, us)
	}
	reverses := c.Kind != ESCForward
	err := cmp.Or(
		width("forward_us", c.ForwardUS, confirmed),
		width("neutral_us", c.NeutralUS, false),
		width("unconfirmed_neutral_us", c.UnconfirmedNeutralUS, false),
		width("reverse_us", c.ReverseUS, confirmed && reverses),
	)
	if err != nil || !confirmed {
		return err
	}
	forward, reverse := float64(c.ForwardUS-c.NeutralUS), float64(c.ReverseUS-c.NeutralUS)
	span := math.Abs(forward)
	switch {
	case forward == 0:
		return gpio.BadKey("forward_us", "is the same as neutral_us: give the pulse for full forward throttle")
	case reverses && forward*reverse >= 0:
		return gpio.BadKey("neutral_us", `is %v, and must lie between reverse_us (%v) and forward_us (%v); for an ESC with no reverse, write kind = "esc-forward"`,
			c.NeutralUS, c.ReverseUS, c.ForwardUS)
	case reverses:
		span = min(span, math.Abs(reverse))
	}
	if !(c.DeadBandUS >= 0 && float64(c.DeadBandUS) < span) {
		return gpio.BadKey("dead_band_us", "is %v, and must be from 0 to under %v: give the distance from neutral at which the motor starts", c.DeadBandUS, span)
	}
	return nil
}

func (c Config) checkBridge() error {
	if !c.Output.IsZero() {
		return cmp.Or(gpio.CheckModulated("output", c.Output), gpio.CheckLine("in1", c.In1), gpio.CheckLine("in2", c.In2))
	}
	if c.In1.Kind == gpio.GPIO && c.In2.Kind == gpio.GPIO {
		return gpio.CheckModulated("output", c.Output)
	}
	return cmp.Or(gpio.CheckModulated("in1", c.In1), gpio.CheckModulated("in2", c.In2))
}

func checkSide(name string, side *Config) error {
	const shared = "serves both motors: move it up to [throttle]"
	var err error
	switch {
	case side == nil:
		return gpio.BadKey(name, "is missing: describe the %s motor in a [throttle.%[1]s] table", name)
	case side.Kind.IsPair():
		err = gpio.BadKey("kind", `must be that of one motor, such as "hbridge" or "esc-direct"`)
	case side.Limit != nil:
		err = gpio.BadKey("limit", shared)
	case side.Unconfirmed:
		err = gpio.BadKey("unconfirmed", shared)
	case !side.Standby.IsZero():
		err = gpio.BadKey("standby", shared)
	default:
		err = side.checkKind()
	}
	if bad, ok := errors.AsType[*gpio.ConfigError](err); ok {
		bad.Key = name + "." + bad.Key
	}
	return err
}

type wire struct {
	key     string
	address gpio.Address
}

func (c Config) wires(prefix string) []wire {
	wires := []wire{{prefix + "output", c.Output}, {prefix + "in1", c.In1}, {prefix + "in2", c.In2}}
	if c.Kind.IsPair() {
		wires = append(c.Left.wires("left."), c.Right.wires("right.")...)
	}
	return append(wires, wire{prefix + "standby", c.Standby})
}

func (c Config) checkWiresDiffer() error {
	wires := c.wires("")
	for i, w := range wires {
		for _, earlier := range wires[:i] {
			if w.address.Overlaps(earlier.address) {
				return gpio.BadKey(w.key, "is %q, which %s already uses: give each wire its own output", w.address, earlier.key)
			}
		}
	}
	return nil
}
