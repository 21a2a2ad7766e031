package gpio

import (
	"errors"
	"fmt"
)

// Action is what a [Write] does to its output.
type Action string

// The actions, with the meaning of each one's value.
const (
	SetPulse Action = "pulse" // the width in microseconds
	SetOff   Action = "off"   // none: no pulse is sent
	SetDuty  Action = "duty"  // the share, 0 to 1
	SetLevel Action = "level" // 0 for low, 1 for high
)

// Write is one change to one output, as data.
type Write struct {
	Address Address `json:"address"`
	Action  Action  `json:"action"`
	Value   float64 `json:"value,omitempty"`
}

// WritePulse describes [Pulse.Set].
func WritePulse(a Address, width Micros) Write { return Write{a, SetPulse, float64(width)} }

// WriteOff describes [Pulse.Off].
func WriteOff(a Address) Write { return Write{a, SetOff, 0} }

// WriteDuty describes [Duty.SetDuty].
func WriteDuty(a Address, share float64) Write { return Write{a, SetDuty, share} }

// WriteLevel describes [Line.Set].
func WriteLevel(a Address, high bool) Write {
	if high {
		return Write{a, SetLevel, 1}
	}
	return Write{a, SetLevel, 0}
}

// check keeps NaN, and whatever else the hardware would misread, off the wire.
func (w Write) check() error {
	var suits bool
	switch w.Action {
	case SetPulse:
		suits = Micros(w.Value).valid()
	case SetOff:
		suits = w.Value == 0
	case SetDuty:
		suits = w.Value >= 0 && w.Value <= 1
	case SetLevel:
		suits = w.Value == 0 || w.Value == 1
	}
	if !suits {
		return fmt.Errorf("%s %v is out of range", w.Action, w.Value)
	}
	if w.Action == SetLevel {
		return CheckLine("the output", w.Address)
	}
	return CheckModulated("the output", w.Address)
}

// Outputs performs writes on some opened outputs of a [Board].
type Outputs struct {
	pulses map[Address]Pulse
	duties map[Address]Duty
	lines  map[Address]Line
}

// OpenOutputs opens the output of each write, and performs none of them.
// Beside an error it returns those that did open, so that they can be stopped.
func OpenOutputs(board Board, writes []Write) (*Outputs, error) {
	o := &Outputs{map[Address]Pulse{}, map[Address]Duty{}, map[Address]Line{}}
	var first error
	for _, w := range writes {
		var err error
		switch w.Action {
		case SetDuty:
			err = openInto(o.duties, w.Address, board.Duty)
		case SetLevel:
			err = openInto(o.lines, w.Address, board.Line)
		default:
			err = openInto(o.pulses, w.Address, board.Pulse)
		}
		if first == nil {
			first = err
		}
	}
	return o, first
}

func openInto[T any](opened map[Address]T, a Address, open func(Address) (T, error)) error {
	output, err := open(a)
	if err == nil {
		opened[a] = output
	}
	return err
}

// Write performs writes in order, and gives up at the first that fails.
func (o *Outputs) Write(writes ...Write) error {
	for _, w := range writes {
		if err := o.write(w); err != nil {
			return err
		}
	}
	return nil
}

// Stop tries every write, even if one fails.
func (o *Outputs) Stop(s Stop) error { return s.each(o.write) }

func (o *Outputs) write(w Write) error {
	switch w.Action {
	case SetDuty:
		if duty, ok := o.duties[w.Address]; ok {
			return duty.SetDuty(w.Value)
		}
	case SetLevel:
		if line, ok := o.lines[w.Address]; ok {
			return line.Set(w.Value != 0)
		}
	case SetPulse:
		if pulse, ok := o.pulses[w.Address]; ok {
			return pulse.Set(Micros(w.Value))
		}
	case SetOff:
		if pulse, ok := o.pulses[w.Address]; ok {
			return pulse.Off()
		}
	}
	return blame(w.Address, errors.New("not opened for this kind of write"))
}

func blame(a Address, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", a, err)
}
