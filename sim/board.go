package sim

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/carctl/carctl/gpio"
)

// Board is a [gpio.Board] whose wires lead to the simulator. The zero value is
// ready, and it is safe for concurrent use.
type Board struct{ wires sync.Map }

type wire struct{ width atomic.Uint64 }

func (w *wire) Set(width gpio.Micros) error {
	w.width.Store(math.Float64bits(float64(width)))
	return nil
}

func (w *wire) Off() error { return w.Set(0) }

func (w *wire) read() gpio.Micros { return gpio.Micros(math.Float64frombits(w.width.Load())) }

func (b *Board) wire(a gpio.Address) *wire {
	w, _ := b.wires.LoadOrStore(a, new(wire))
	return w.(*wire)
}

// Pulse implements [gpio.Board].
func (b *Board) Pulse(a gpio.Address) (gpio.Pulse, error) { return b.wire(a), nil }

// Duty implements [gpio.Board].
func (*Board) Duty(a gpio.Address) (gpio.Duty, error) { return nil, onlyPulses(a) }

// Line implements [gpio.Board].
func (*Board) Line(a gpio.Address) (gpio.Line, error) { return nil, onlyPulses(a) }

// Physical implements [gpio.Board].
func (*Board) Physical() bool { return false }

func onlyPulses(a gpio.Address) error {
	return fmt.Errorf("%v: the simulator has a servo and an ESC, and no H-bridge", a)
}
