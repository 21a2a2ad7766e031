package gpio

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"time"
)

const (
	pulsePeriod = 20 * time.Millisecond
	dutyPeriod  = time.Millisecond // slow enough for an L298N

	// After an export, udev takes a moment to give the files to group gpio.
	exportPatience = 2 * time.Second
	exportPoll     = 2 * time.Millisecond
)

// pwmChannel is one channel of kernel PWM. It is never disabled once running,
// because that would cut a pulse short: off is a duty cycle of zero.
type pwmChannel struct {
	chip   pwmChip
	pin    int
	duty   *attribute    // holds the lock
	period time.Duration // 0 until the channel is known to be running
}

func (c *pwmChannel) open(patience time.Duration) error {
	dir := c.chip.channelDir(c.pin)
	var exportErr error
	if _, err := os.Stat(dir); err != nil {
		// If another process exported it first, this fails and the lock decides.
		exportErr = writeAttribute(c.chip.dir, "export", strconv.Itoa(c.chip.channel(c.pin)))
	}
	duty, err := openChannelFiles(dir)
	for end := time.Now().Add(patience); err != nil && exportErr == nil && time.Now().Before(end); {
		time.Sleep(exportPoll)
		duty, err = openChannelFiles(dir)
	}
	if err != nil {
		if exportErr != nil {
			err = exportErr
		}
		if errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("%w; run `sudo usermod -aG gpio $USER` and log in again", err)
		}
		return fmt.Errorf("the PWM channel cannot be exported (%w): %s", err, enablePWM)
	}
	if err := lockByte(duty.File, 0); err != nil {
		duty.Close()
		return err
	}
	c.duty = duty
	return nil
}

// openChannelFiles returns duty_cycle, once all of a channel's files can be written.
func openChannelFiles(dir string) (*attribute, error) {
	for _, name := range []string{"period", "enable"} {
		a, err := openAttribute(dir, name)
		if err != nil {
			return nil, err
		}
		a.Close()
	}
	return openAttribute(dir, "duty_cycle")
}

func (c *pwmChannel) write(w Write) error {
	period, high := pwmTimes(w)
	var err error
	if c.period == period {
		err = c.duty.setNumber(high.Nanoseconds())
	} else {
		err = c.start(period, high)
	}
	c.period = period
	if err != nil {
		c.period = 0
	}
	return err
}

// start brings a channel from any state to running, in an order that the
// kernel accepts. One that already runs at this period only changes its width.
func (c *pwmChannel) start(period, high time.Duration) error {
	if err := c.reopenIfRemoved(); err != nil {
		return err
	}
	dir := c.chip.channelDir(c.pin)
	var steps [][2]string
	if readAttribute(dir, "polarity") == "inversed" {
		steps = append(steps, [2]string{"enable", "0"}, [2]string{"polarity", "normal"})
	}
	if want := strconv.FormatInt(period.Nanoseconds(), 10); readAttribute(dir, "period") != want {
		if old := readAttribute(dir, "duty_cycle"); old != "" && old != "0" {
			steps = append(steps, [2]string{"duty_cycle", "0"}) // it may never exceed the period
		}
		steps = append(steps, [2]string{"period", want})
	}
	for _, step := range steps {
		if err := writeAttribute(dir, step[0], step[1]); err != nil {
			return err
		}
	}
	if err := c.duty.setNumber(high.Nanoseconds()); err != nil {
		return err
	}
	return writeAttribute(dir, "enable", "1")
}

// reopenIfRemoved recovers a channel that something has unexported.
func (c *pwmChannel) reopenIfRemoved() error {
	old := c.duty
	held, heldErr := old.Stat()
	current, err := os.Stat(old.Name())
	if heldErr == nil && err == nil && os.SameFile(held, current) {
		return nil
	}
	if err := c.open(0); err != nil {
		return err
	}
	return old.Close()
}

func (c *pwmChannel) Close() error { return c.duty.Close() }

func pwmTimes(w Write) (period, high time.Duration) {
	if w.Action == SetDuty {
		return dutyPeriod, time.Duration(math.Round(w.Value * float64(dutyPeriod)))
	}
	return pulsePeriod, time.Duration(math.Round(w.Value * float64(time.Microsecond)))
}

func stopPWM(sysfsRoot string, w Write) error {
	chip, err := findPWMChip(sysfsRoot)
	if err != nil {
		return err
	}
	dir := chip.channelDir(w.Address.Pin)
	_, high := pwmTimes(w)
	err = writeAttribute(dir, "duty_cycle", strconv.FormatInt(high.Nanoseconds(), 10))
	if errors.Is(err, fs.ErrNotExist) || err != nil && readAttribute(dir, "enable") == "0" {
		return nil // a channel that was never started sends nothing
	}
	return err
}
