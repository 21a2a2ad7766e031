package gpio

import (
	"cmp"
	"errors"
)

// Stop is the writes that stop a motor, in order. It is plain data, so that a
// process which knows nothing of the motor can hold it as JSON and apply it.
type Stop []Write

// Apply writes the stop from outside the process that drives. It takes no lock,
// never waits, never exports or initialises a chip, and tries every write even
// if one fails. A GPIO line can be claimed only once its owner has gone, so
// call Apply until then, and once more.
func (s Stop) Apply(sysfsRoot string) error { return s.apply(sysfsRoot, openI2C) }

func (s Stop) apply(sysfsRoot string, openBus func(int) (i2cBus, error)) error {
	return s.each(func(w Write) error {
		if err := cmp.Or(errUnsupported, w.check()); err != nil {
			return blame(w.Address, err)
		}
		switch w.Address.Kind {
		case PWM:
			return blame(w.Address, stopPWM(sysfsRoot, w))
		case PCA9685:
			return blame(w.Address, stopPCA9685(openBus, w))
		default:
			return blame(w.Address, stopLine(w))
		}
	})
}

func (s Stop) each(write func(Write) error) error {
	var failures []error
	for _, w := range s {
		if err := write(w); err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
