package motor

import (
	"time"

	"github.com/carctl/carctl/gpio"
)

// An H-bridge takes a calibration probe as an ideal ESC would: it rests at
// BridgeRestUS, and is at full power BridgeSpanUS to either side.
const (
	BridgeRestUS = 1500
	BridgeSpanUS = 500
)

// bridge is one H-bridge. Both inputs low coast, and both high brake. Its
// outputs change one at a time, in an order that never drives by accident.
type bridge struct {
	config   Config
	in1, in2 float64 // as last written
}

func (b *bridge) ready(time.Duration) bool { return true }

func (b *bridge) interrupt(bool) { b.in1, b.in2 = 0, 0 }

func (b *bridge) appendStop(writes []gpio.Write) []gpio.Write {
	c := &b.config
	if c.Output.IsZero() {
		return append(writes, gpio.WriteDuty(c.In2, 0), gpio.WriteDuty(c.In1, 0))
	}
	return append(writes, gpio.WriteDuty(c.Output, 0), gpio.WriteLevel(c.In2, false), gpio.WriteLevel(c.In1, false))
}

func (b *bridge) appendWrites(writes []gpio.Write, _ time.Duration, in intent) []gpio.Write {
	if in.probe != 0 {
		in.throttle = clamp(float64(in.probe-BridgeRestUS) / BridgeSpanUS)
	}
	in1, in2 := max(in.throttle, in.brake), max(-in.throttle, in.brake)
	if b.config.Output.IsZero() {
		writes = b.appendTwoPWM(writes, in1, in2)
	} else {
		writes = b.appendThreeWire(writes, in1, in2)
	}
	b.in1, b.in2 = in1, in2
	return writes
}

// appendTwoPWM lowers In2 first and raises it last, so that the start or end
// of a brake is never a moment of reverse.
func (b *bridge) appendTwoPWM(writes []gpio.Write, in1, in2 float64) []gpio.Write {
	first, second := gpio.WriteDuty(b.config.In1, in1), gpio.WriteDuty(b.config.In2, in2)
	if in2 < b.in2 {
		first, second = second, first
	}
	return append(writes, first, second)
}

// appendThreeWire cuts the power while the direction lines change.
func (b *bridge) appendThreeWire(writes []gpio.Write, in1, in2 float64) []gpio.Write {
	c := &b.config
	if (in1 > 0) != (b.in1 > 0) || (in2 > 0) != (b.in2 > 0) {
		writes = append(writes, gpio.WriteDuty(c.Output, 0))
	}
	return append(writes, gpio.WriteLevel(c.In2, in2 > 0), gpio.WriteLevel(c.In1, in1 > 0), gpio.WriteDuty(c.Output, max(in1, in2)))
}
