package gpio

import (
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"
)

// Registers and bits, from NXP's data sheet.
const (
	regMode1    = 0x00
	regMode2    = 0x01
	regChannel0 = 0x06 // four for each channel: on low, on high, off low, off high
	regAllOff   = 0xfd
	regPrescale = 0xfe

	mode1Sleep         = 0x10
	mode1AutoIncrement = 0x20
	mode2TotemPole     = 0x04
	mode2ChangeOnAck   = 0x08
	mode2Invert        = 0x10
	fullBit            = 0x10 // in a high byte: fully on, or fully off
)

const (
	pcaCounts     = 4096                 // in each period
	pcaClockCycle = 40 * time.Nanosecond // nominal: 25 MHz
	pcaPrescale   = 121                  // 50 Hz
	pcaWakeTime   = 500 * time.Microsecond
	pcaCheckEvery = 50 * time.Millisecond
)

// ErrRestarted fails the first write to each output of a chip that has lost power.
var ErrRestarted = errors.New("the PCA9685 lost its settings and was set up again; check its power supply")

// i2cBus is an open I2C bus.
type i2cBus interface {
	Tx(address uint16, write, read []byte) error
	// claim takes the lock with this number until Close.
	claim(lock int) error
	io.Closer
}

// pca9685 is one chip, shared by the workers that own its channels.
//
// The chip takes a channel's new values at the end of a period, so writing them
// never shortens a pulse. Sleep acts at once, and does.
type pca9685 struct {
	bus   i2cBus
	id    chipID
	now   func() time.Time
	sleep func(time.Duration)

	mu      sync.Mutex
	checked time.Time // when the settings were last seen to be right
	setUps  int
}

func newPCA9685(bus i2cBus, id chipID) *pca9685 {
	return &pca9685{bus: bus, id: id, now: time.Now, sleep: time.Sleep}
}

// open claims a channel, and writes nothing. It fails if the chip does not answer,
// but keeps the claim, so that only one process waits for the chip.
func (p *pca9685) open(channel int) (device, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.bus.claim(p.id.address*(lastChannel+1) + channel); err != nil {
		return nil, err
	}
	if _, err := p.readSettings(); err != nil {
		return nil, err
	}
	return &pcaChannel{chip: p}, nil
}

func (p *pca9685) tx(write, read []byte) error {
	if err := p.bus.Tx(uint16(p.id.address), write, read); err != nil {
		p.checked = time.Time{}
		return fmt.Errorf("no answer from the PCA9685 at address %#x on I2C bus %d (%w); check its power and its SDA and SCL wires, "+
			"and look for it with `i2cdetect -y %[2]d`", p.id.address, p.id.bus, err)
	}
	return nil
}

type pcaSettings struct{ mode1, mode2, prescale byte }

func (p *pca9685) readSettings() (pcaSettings, error) {
	var values [3]byte
	for i, register := range []byte{regMode1, regMode2, regPrescale} {
		if err := p.tx([]byte{register}, values[i:i+1]); err != nil {
			return pcaSettings{}, err
		}
	}
	return pcaSettings{values[0], values[1], values[2]}, nil
}

func (s pcaSettings) right() bool {
	return s.mode1&(mode1Sleep|mode1AutoIncrement) == mode1AutoIncrement &&
		s.mode2&(mode2TotemPole|mode2ChangeOnAck|mode2Invert) == mode2TotemPole &&
		s.prescale == pcaPrescale
}

func countTime(prescale byte) time.Duration { return (time.Duration(prescale) + 1) * pcaClockCycle }

// keepSetUp notices a chip that is new, has reset or has fallen asleep.
func (p *pca9685) keepSetUp() error {
	if p.now().Sub(p.checked) < pcaCheckEvery {
		return nil
	}
	settings, err := p.readSettings()
	if err == nil && !settings.right() {
		err = p.setUp(settings)
	}
	if err == nil {
		p.checked = p.now()
	}
	return err
}

// setUp leaves the chip awake at 50 Hz, with every channel off.
func (p *pca9685) setUp(old pcaSettings) error {
	p.setUps++
	if err := p.tx([]byte{regAllOff, fullBit}, nil); err != nil {
		return err
	}
	if old.mode1&mode1Sleep == 0 {
		// Let the last pulses end, even on a chip whose clock is slow.
		p.sleep(countTime(old.prescale) * pcaCounts * 5 / 4)
	}
	for _, write := range [][]byte{
		{regMode1, mode1Sleep},
		{regPrescale, pcaPrescale},
		{regMode2, mode2TotemPole},
		{regMode1, mode1AutoIncrement},
	} {
		if err := p.tx(write, nil); err != nil {
			return err
		}
	}
	p.sleep(pcaWakeTime)
	return nil
}

// writeChannel sends all four registers in one transfer, so they change together.
func (p *pca9685) writeChannel(w Write) error {
	counts := w.Value * pcaCounts
	if w.Action == SetPulse {
		counts = w.Value * float64(time.Microsecond) / float64(countTime(pcaPrescale))
	}
	message := []byte{channelRegister(w.Address), 0, 0, 0, 0}
	switch n := int(math.Round(counts)); n {
	case 0:
		message[4] = fullBit
	case pcaCounts:
		message[2] = fullBit
	default:
		message[3], message[4] = byte(n), byte(n>>8)
	}
	return p.tx(message, nil)
}

func channelRegister(a Address) byte { return byte(regChannel0 + 4*a.Channel) }

// pcaChannel is one output of a chip.
type pcaChannel struct {
	chip   *pca9685
	used   bool
	setUps int // the chip's count at this channel's last write
}

// write fails once after the chip has restarted. The owner thus learns of the
// gap in its pulses, and an ESC that restarted too is not met with throttle.
func (c *pcaChannel) write(w Write) error {
	c.chip.mu.Lock()
	defer c.chip.mu.Unlock()
	if err := c.chip.keepSetUp(); err != nil {
		return err
	}
	interrupted := c.used && c.setUps != c.chip.setUps
	c.used, c.setUps = true, c.chip.setUps
	if interrupted {
		return ErrRestarted
	}
	return c.chip.writeChannel(w)
}

// Close does nothing, because the bus holds the channel's lock.
func (*pcaChannel) Close() error { return nil }

func stopPCA9685(openBus func(int) (i2cBus, error), w Write) error {
	bus, err := openBus(w.Address.Bus)
	if err != nil {
		return err
	}
	defer bus.Close()
	chip := newPCA9685(bus, chipID{w.Address.Bus, w.Address.Chip})
	if settings, err := chip.readSettings(); err == nil && !settings.right() {
		// At another rate, neutral's count would be throttle: send no pulse.
		return chip.tx([]byte{channelRegister(w.Address) + 3, fullBit}, nil)
	}
	return chip.writeChannel(w)
}
