package sensor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/warthog618/go-gpiocdev"
	"periph.io/x/host/v3/sysfs"
)

// Encoder implements [Devices]. The pull-up suits open-collector sensors.
func (Hardware) Encoder(pins []int, to Sink[Edge]) (io.Closer, error) {
	return watchPins(pins, gpiocdev.WithPullUp, to)
}

// Sonar implements [Devices]. The pull-down keeps an unplugged echo pin quiet.
func (Hardware) Sonar(trigger, echo int, to Sink[Edge]) (Pinger, error) {
	out, err := requestPins([]int{trigger}, func([]int) []gpiocdev.LineReqOption { return []gpiocdev.LineReqOption{gpiocdev.AsOutput(0)} })
	if err != nil {
		return nil, err
	}
	in, err := watchPins([]int{echo}, gpiocdev.WithPullDown, to)
	if err != nil {
		out.Close()
		return nil, err
	}
	return sonarPins{out, in}, nil
}

type sonarPins struct{ trigger, echo *gpiocdev.Lines }

func (s sonarPins) Ping() error {
	err := s.trigger.SetValues([]int{1})
	time.Sleep(10 * time.Microsecond) // or longer: the ping starts as the pulse ends
	return errors.Join(err, s.trigger.SetValues([]int{0}))
}

func (s sonarPins) Close() error { return errors.Join(s.trigger.Close(), s.echo.Close()) }

// watchPins asks for the pins together, so that their edges come in order.
func watchPins(pins []int, pull gpiocdev.LineReqOption, to Sink[Edge]) (*gpiocdev.Lines, error) {
	return requestPins(pins, func(offsets []int) []gpiocdev.LineReqOption {
		return []gpiocdev.LineReqOption{pull, gpiocdev.WithBothEdges, gpiocdev.WithEventBufferSize(1024),
			gpiocdev.WithEventHandler(func(e gpiocdev.LineEvent) {
				to.Put(Edge{Pin: pins[slices.Index(offsets, e.Offset)], Rising: e.Type == gpiocdev.LineEventRisingEdge, At: e.Timestamp})
			})}
	})
}

func requestPins(pins []int, options func(offsets []int) []gpiocdev.LineReqOption) (_ *gpiocdev.Lines, err error) {
	var chip string
	offsets := make([]int, len(pins))
	for i, pin := range pins {
		if chip, offsets[i], err = gpiocdev.FindLine("GPIO" + strconv.Itoa(pin)); err != nil {
			return nil, fmt.Errorf("GPIO%d is out of reach (%w); on a Raspberry Pi, run `sudo usermod -aG gpio $USER` and log in again", pin, err)
		}
	}
	lines, err := gpiocdev.RequestLines(chip, offsets, append(options(offsets), gpiocdev.WithConsumer("carctl"))...)
	if err != nil {
		return nil, fmt.Errorf("cannot claim GPIO %v (%w); `gpioinfo` shows what is using a pin", pins, err)
	}
	return lines, nil
}

// I2C implements [Devices].
func (Hardware) I2C(bus int) (I2C, error) {
	// periph's error hides its cause, so the device is tried first.
	file, err := os.OpenFile("/dev/i2c-"+strconv.Itoa(bus), os.O_RDWR, 0)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; run `sudo usermod -aG i2c $USER` and log in again", err)
	case err != nil:
		return nil, fmt.Errorf("%w; turn I2C on with `sudo raspi-config nonint do_i2c 0`", err)
	}
	file.Close()
	return sysfs.NewI2C(bus)
}
