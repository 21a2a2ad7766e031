// Package gpiotest stands in for a Raspberry Pi in tests.
package gpiotest

import (
	"slices"
	"sync"

	"github.com/carctl/carctl/gpio"
)

// Board is a [gpio.Board] in memory that records its writes. The zero value is
// ready, and it is safe for concurrent use.
type Board struct {
	// Real is what Physical reports.
	Real bool

	mu       sync.Mutex
	writes   []gpio.Write
	failures map[gpio.Address]error
}

// Fail makes opening or writing an output return err. A nil err mends it.
func (b *Board) Fail(a gpio.Address, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures == nil {
		b.failures = map[gpio.Address]error{}
	}
	b.failures[a] = err
}

// Writes returns every write that succeeded, oldest first.
func (b *Board) Writes() []gpio.Write {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.writes)
}

// Last returns the latest write to an output, or the zero Write.
func (b *Board) Last(a gpio.Address) gpio.Write {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, w := range slices.Backward(b.writes) {
		if w.Address == a {
			return w
		}
	}
	return gpio.Write{}
}

// Physical implements [gpio.Board].
func (b *Board) Physical() bool { return b.Real }

// Pulse implements [gpio.Board].
func (b *Board) Pulse(a gpio.Address) (gpio.Pulse, error) { return output{b, a}, b.failure(a) }

// Duty implements [gpio.Board].
func (b *Board) Duty(a gpio.Address) (gpio.Duty, error) { return output{b, a}, b.failure(a) }

// Line implements [gpio.Board].
func (b *Board) Line(a gpio.Address) (gpio.Line, error) { return line{b, a}, b.failure(a) }

func (b *Board) failure(a gpio.Address) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failures[a]
}

func (b *Board) record(w gpio.Write) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.failures[w.Address]; err != nil {
		return err
	}
	b.writes = append(b.writes, w)
	return nil
}

type output struct {
	board   *Board
	address gpio.Address
}

func (o output) Set(width gpio.Micros) error {
	return o.board.record(gpio.WritePulse(o.address, width))
}
func (o output) Off() error                  { return o.board.record(gpio.WriteOff(o.address)) }
func (o output) SetDuty(share float64) error { return o.board.record(gpio.WriteDuty(o.address, share)) }

type line output

func (l line) Set(high bool) error { return l.board.record(gpio.WriteLevel(l.address, high)) }

// Address parses text, and panics if it is no address.
func Address(text string) gpio.Address {
	a, err := gpio.ParseAddress(text)
	if err != nil {
		panic(err)
	}
	return a
}
