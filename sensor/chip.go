package sensor

import (
	"fmt"
	"io"
	"time"
)

// chip is a sensor on an open I2C bus.
type chip struct {
	Chip
	name string
	bus  I2C
}

// read fills a buffer from a register on. It selects the register, and changes none.
func (c chip) read(register byte, into []byte) error { return c.tx([]byte{register}, into) }

func (c chip) tx(write, read []byte) error {
	if err := c.bus.Tx(uint16(c.Address), write, read); err != nil {
		return fmt.Errorf("no answer from the %s %s (%w); check its power and its SDA and SCL wires, and look for it with `i2cdetect -y %d`",
			c.name, c.place(), err, *c.Bus)
	}
	return nil
}

func (c chip) stranger() error {
	return fmt.Errorf("the chip %s is no %s; find the right address with `i2cdetect -y %d`", c.place(), c.name, *c.Bus)
}

func (c Chip) place() string { return fmt.Sprintf("at address %#x on I2C bus %d", c.Address, *c.Bus) }

// chipDriver supervises a chip. Its run sets the chip up, off the loop, and starts polling it.
func chipDriver(name string, at Chip, devices Devices, run func(*session, chip) error) *supervisor {
	return &supervisor{
		startup: 2 * time.Second, silence: time.Second,
		silent: fmt.Errorf("the %s %s gives no readings; check its power, and its SDA and SCL wires for a short", name, at.place()),
		open: func(s *session) (io.Closer, error) {
			bus, err := devices.I2C(*at.Bus)
			if err != nil {
				return nil, fmt.Errorf("cannot reach the %s %s: %w", name, at.place(), err)
			}
			if err := run(s, chip{at, name, bus}); err != nil {
				bus.Close()
				return nil, err
			}
			return bus, nil
		},
	}
}
