package sensor

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/carctl/carctl/topic"
)

// The INA219 measures without being set up, so the driver changes none of its registers.
const (
	inaSettings = 0x00
	inaShunt    = 0x01 // 10 µV for each count
	inaBus      = 0x02 // 4 mV for each count, above three bits of flags

	batteryEvery = 200 * time.Millisecond
)

// identifyINA accepts a chip that is measuring continuously. A PCA9685 answers
// with its first mode register twice, or with its second, which is below 0x20.
func identifyINA(c chip) error {
	var settings [2]byte
	if err := c.read(inaSettings, settings[:]); err != nil {
		return err
	}
	if high, low := settings[0], settings[1]; high&0xc0 != 0 || low&7 != 7 || low < 0x20 || low == high {
		return c.stranger()
	}
	return nil
}

func readINA(c chip, shuntOhms float64) (volts, amps float64, err error) {
	var bus, shunt [2]byte
	if err = c.read(inaBus, bus[:]); err == nil {
		err = c.read(inaShunt, shunt[:])
	}
	return float64(binary.BigEndian.Uint16(bus[:])>>3) * 0.004, signedWord(shunt[:]) * 10e-6 / shuntOhms, err
}

const (
	flatAfter = 3 * time.Second // a motor's surge pulls a good battery low for less
	// A flat battery must rise, and a good one fall, to this share of the low voltage.
	recoveredAt, warnAt = 1.03, 1.05
)

// charge decides when a battery is flat.
type charge struct {
	low, flat bool
	lowSince  time.Duration
}

// judge returns what a reading means for the car, if anything.
func (c *charge) judge(b topic.Battery) (_ topic.Limit, limited bool) {
	now := b.Tick.Time()
	if !c.low {
		c.lowSince = now
	}
	c.low = b.Volts < b.LowVolts
	c.flat = c.low && now-c.lowSince >= flatAfter || c.flat && b.Volts < b.LowVolts*recoveredAt
	if c.flat {
		reason := fmt.Sprintf("the battery is flat: it fell below %.1f V, so charge it", b.LowVolts)
		return topic.Limit{Name: "battery", Reason: reason, Seconds: warningLife.Seconds(), Disarm: true}, true
	}
	return warning("battery", fmt.Sprintf("the battery is nearly flat: the car stops below %.1f V", b.LowVolts)), b.Volts < b.LowVolts*warnAt
}

func batteryDriver(c BatteryConfig, devices Devices) *supervisor {
	var charge charge // outlasts a session, so that a loose wire does not restart the three seconds
	return chipDriver("INA219", c.Chip, devices, func(s *session, ina chip) error {
		if err := identifyINA(ina); err != nil {
			return err
		}
		reading := topic.Battery{LowVolts: c.LowVolts}
		s.poll(batteryEvery, func() (err error) {
			reading.Volts, reading.Amps, err = readINA(ina, c.ShuntOhms)
			return err
		}, func(at time.Duration) {
			reading.Tick = topic.TickAt(at)
			_ = topic.SensorBattery.Publish(s.c, reading) // consumers keep the latest
			s.alive()
			if limit, limited := charge.judge(reading); limited {
				_ = topic.DriveLimit.Send(s.c, limit) // sent again with the next reading
			}
		})
		return nil
	})
}
