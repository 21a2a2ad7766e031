package gpio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// ErrBusy is the refusal of an output that another process holds.
var ErrBusy = errors.New("another program is using this output, perhaps a second carctl; stop that one first")

// Hardware is the [Board] of a Raspberry Pi. It is safe for concurrent use,
// though each output belongs to one goroutine at a time.
type Hardware struct {
	sysfsRoot string
	openBus   func(int) (i2cBus, error)

	mu      sync.Mutex
	outputs map[Address]*output
	buses   map[int]i2cBus
	chips   map[chipID]*pca9685
}

type chipID struct{ bus, address int }

// SysfsRoot returns the value of CARCTL_SYSFS, or "/sys".
func SysfsRoot() string { return cmp.Or(os.Getenv("CARCTL_SYSFS"), "/sys") }

// Open returns the hardware under sysfsRoot. It touches no device until one of
// its outputs is asked for, and then holds that output's lock until Close.
func Open(sysfsRoot string) *Hardware {
	return &Hardware{
		sysfsRoot: sysfsRoot,
		openBus:   openI2C,
		outputs:   map[Address]*output{},
		buses:     map[int]i2cBus{},
		chips:     map[chipID]*pca9685{},
	}
}

// Physical implements [Board].
func (*Hardware) Physical() bool { return true }

// Pulse implements [Board].
func (h *Hardware) Pulse(a Address) (Pulse, error) {
	o, err := h.open(WriteOff(a))
	if err != nil {
		return nil, err
	}
	return pulseOutput{a, o.write}, nil
}

// Duty implements [Board].
func (h *Hardware) Duty(a Address) (Duty, error) {
	o, err := h.open(WriteDuty(a, 0))
	if err != nil {
		return nil, err
	}
	return dutyOutput{a, o.write}, nil
}

// Line implements [Board].
func (h *Hardware) Line(a Address) (Line, error) {
	o, err := h.open(WriteLevel(a, false))
	if err != nil {
		return nil, err
	}
	return lineOutput{a, o.write}, nil
}

// Close releases every output, and leaves its last pulse on the wire. Outputs
// may be opened again afterwards.
func (h *Hardware) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var failures []error
	for _, o := range h.outputs {
		failures = append(failures, o.close())
	}
	for _, bus := range h.buses {
		failures = append(failures, bus.Close())
	}
	clear(h.outputs)
	clear(h.buses)
	clear(h.chips)
	return errors.Join(failures...)
}

// open returns the output for writes like sample. A verticle that restarts
// gets the same one again, so the lock is never let go in between.
func (h *Hardware) open(sample Write) (*output, error) {
	a := sample.Address
	if err := cmp.Or(errUnsupported, sample.check()); err != nil {
		return nil, blame(a, err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if o, ok := h.outputs[a]; ok {
		return o, nil
	}
	d, err := h.openDevice(a)
	if err != nil {
		return nil, blame(a, err)
	}
	h.outputs[a] = &output{address: a, device: d}
	return h.outputs[a], nil
}

func (h *Hardware) openDevice(a Address) (device, error) {
	for other := range h.outputs {
		if a.Overlaps(other) {
			return nil, fmt.Errorf("this pin is already in use as %s; choose another", other)
		}
	}
	switch a.Kind {
	case PWM:
		return h.openPWM(a)
	case PCA9685:
		return h.openPCA9685(a)
	default:
		return openLine(a.Pin)
	}
}

// Probe returns nil if the machine has PWM for the header's pins or any I2C bus,
// and otherwise says what to enable.
func (h *Hardware) Probe() error {
	_, err := findPWMChip(h.sysfsRoot)
	if buses, _ := filepath.Glob("/dev/i2c-*"); err == nil || len(buses) > 0 {
		return nil
	}
	return fmt.Errorf("this machine has no I2C bus, and %w", err)
}

func (h *Hardware) openPWM(a Address) (device, error) {
	chip, err := findPWMChip(h.sysfsRoot)
	if err != nil {
		return nil, err
	}
	for other := range h.outputs {
		if other.Kind == PWM && chip.channel(other.Pin) == chip.channel(a.Pin) {
			return nil, fmt.Errorf("on this board it carries the same signal as %s; use pwm:12 with pwm:13, or pwm:18 with pwm:19", other)
		}
	}
	channel := &pwmChannel{chip: chip, pin: a.Pin}
	return channel, channel.open(exportPatience)
}

func (h *Hardware) openPCA9685(a Address) (device, error) {
	if h.buses[a.Bus] == nil {
		bus, err := h.openBus(a.Bus)
		if err != nil {
			return nil, err
		}
		h.buses[a.Bus] = bus
	}
	id := chipID{a.Bus, a.Chip}
	if h.chips[id] == nil {
		h.chips[id] = newPCA9685(h.buses[a.Bus], id)
	}
	return h.chips[id].open(a.Channel)
}

// device is the driver of one output. It is given only checked writes.
type device interface {
	write(Write) error
	io.Closer
}

// output guards a device against bad values, and against use after Close.
type output struct {
	address Address
	mu      sync.Mutex
	device  device
}

func (o *output) write(w Write) error {
	if err := w.check(); err != nil {
		return blame(o.address, err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.device == nil {
		return blame(o.address, os.ErrClosed)
	}
	return blame(o.address, o.device.write(w))
}

func (o *output) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	err := o.device.Close()
	o.device = nil
	return blame(o.address, err)
}

// handle turns the calls of a [Pulse], [Duty] or [Line] into writes.
type handle struct {
	address Address
	write   func(Write) error
}

type (
	pulseOutput handle
	dutyOutput  handle
	lineOutput  handle
)

func (o pulseOutput) Set(width Micros) error     { return o.write(WritePulse(o.address, width)) }
func (o pulseOutput) Off() error                 { return o.write(WriteOff(o.address)) }
func (o dutyOutput) SetDuty(share float64) error { return o.write(WriteDuty(o.address, share)) }
func (o lineOutput) Set(high bool) error         { return o.write(WriteLevel(o.address, high)) }
