package gpio

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Signal is what the hardware says that it is sending. The zero value is nothing.
type Signal struct {
	High, Period time.Duration
	step         time.Duration // by which High can be set
}

// Is reports whether the signal is what a write asks for, as nearly as the hardware can make it.
func (s Signal) Is(w Write) bool {
	want := w.Value * float64(s.Period)
	if w.Action == SetPulse {
		want = w.Value * float64(time.Microsecond)
	}
	if w.Value == 0 || s.High == 0 {
		return w.Value == 0 && s.High == 0
	}
	return (s.High - time.Duration(want)).Abs() <= s.step/2+1
}

// Reader looks at outputs from outside the process that drives them. It takes
// no lock and changes nothing. It belongs to one goroutine at a time.
type Reader struct {
	sysfsRoot string
	openBus   func(int) (i2cBus, error)
	busFile   func(int) string
	buses     map[int]i2cBus
}

// NewReader returns a reader of the hardware under sysfsRoot.
func NewReader(sysfsRoot string) *Reader {
	return &Reader{sysfsRoot, openI2C, func(bus int) string { return "/dev/i2c-" + strconv.Itoa(bus) }, map[int]i2cBus{}}
}

// Close releases the I2C buses that have been read.
func (r *Reader) Close() (err error) {
	for _, bus := range r.buses {
		err = errors.Join(err, bus.Close())
	}
	clear(r.buses)
	return err
}

// Check returns [ErrBusy] for an output that a process holds, and otherwise says why it is out of reach, if it is.
func (r *Reader) Check(a Address) error {
	switch {
	case errUnsupported != nil:
		return blame(a, errUnsupported)
	case a.Kind == GPIO:
		return blame(a, checkLine(a.Pin))
	case r.held(a):
		return blame(a, ErrBusy)
	}
	_, err := r.Read(a)
	return err
}

func (r *Reader) held(a Address) bool {
	if a.Kind == PCA9685 {
		return isLocked(r.busFile(a.Bus), a.Chip*(lastChannel+1)+a.Channel)
	}
	chip, err := findPWMChip(r.sysfsRoot)
	return err == nil && isLocked(filepath.Join(chip.channelDir(a.Pin), "duty_cycle"), 0)
}

// Read returns the signal in a kernel PWM channel's files, or in a PCA9685's
// registers. A GPIO line cannot be read without taking it from its owner.
func (r *Reader) Read(a Address) (s Signal, err error) {
	if err = cmp.Or(errUnsupported, CheckModulated("an output that is read back", a)); err == nil {
		if a.Kind == PWM {
			s, err = r.readPWM(a.Pin)
		} else {
			s, err = r.readPCA9685(a)
		}
	}
	return s, blame(a, err)
}

func (r *Reader) readPWM(pin int) (Signal, error) {
	chip, err := findPWMChip(r.sysfsRoot)
	if err != nil {
		return Signal{}, err
	}
	var values [3]int64
	for i, name := range []string{"enable", "period", "duty_cycle"} {
		text, err := os.ReadFile(filepath.Join(chip.channelDir(pin), name))
		if errors.Is(err, fs.ErrNotExist) {
			return Signal{}, nil // not exported
		} else if err != nil {
			return Signal{}, err
		}
		if values[i], err = strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err != nil {
			return Signal{}, fmt.Errorf("the channel's %s is no number: %w", name, err)
		} else if values[0] == 0 {
			return Signal{}, nil
		}
	}
	return Signal{High: time.Duration(values[2]), Period: time.Duration(values[1])}, nil
}

func (r *Reader) readPCA9685(a Address) (Signal, error) {
	if r.buses[a.Bus] == nil {
		bus, err := r.openBus(a.Bus)
		if err != nil {
			return Signal{}, err
		}
		r.buses[a.Bus] = bus
	}
	chip := newPCA9685(r.buses[a.Bus], chipID{a.Bus, a.Chip})
	settings, err := chip.readSettings()
	if err != nil || settings.mode1&mode1Sleep != 0 {
		return Signal{}, err
	}
	// One transfer where the chip allows it, so that no write falls between the registers.
	var registers [4]byte
	each := 1
	if settings.mode1&mode1AutoIncrement != 0 {
		each = len(registers)
	}
	for i := 0; i < len(registers); i += each {
		if err := chip.tx([]byte{channelRegister(a) + byte(i)}, registers[i:i+each]); err != nil {
			return Signal{}, err
		}
	}
	counts := (binary.LittleEndian.Uint16(registers[2:]) - binary.LittleEndian.Uint16(registers[:])) % pcaCounts
	if registers[3]&fullBit != 0 {
		counts = 0
	} else if registers[1]&fullBit != 0 {
		counts = pcaCounts
	}
	step := countTime(settings.prescale)
	return Signal{High: time.Duration(counts) * step, Period: pcaCounts * step, step: step}, nil
}
