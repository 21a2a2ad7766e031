package gpio

import (
	"errors"
	"sync/atomic"
)

// Patient is a [Board] for outputs that may be out of reach for now, such as
// those of a chip with no power. Opening one succeeds, and each write to it
// fails with the reason until [Patient.Open] has reached it.
type Patient struct {
	board   Board
	outputs []*patientOutput
}

type patientOutput struct {
	sample Write
	state  atomic.Pointer[opening]
}

type opening struct {
	outputs *Outputs
	err     error
}

// NewPatient returns a board of the outputs that the writes name, with none open yet.
func NewPatient(board Board, writes []Write) *Patient {
	p := &Patient{board: board}
	for _, w := range writes {
		o := &patientOutput{sample: w}
		o.state.Store(&opening{err: blame(w.Address, errors.New("not open yet"))})
		p.outputs = append(p.outputs, o)
	}
	return p
}

// Open tries each output that is not open, and returns the failures. It may
// block, and may run beside writes, but not beside itself.
func (p *Patient) Open() (failures []error) {
	for _, o := range p.outputs {
		if o.state.Load().err == nil {
			continue
		}
		outputs, err := OpenOutputs(p.board, []Write{o.sample})
		o.state.Store(&opening{outputs, err})
		if err != nil {
			failures = append(failures, err)
		}
	}
	return failures
}

// Physical implements [Board].
func (p *Patient) Physical() bool { return p.board.Physical() }

// Pulse implements [Board].
func (p *Patient) Pulse(a Address) (Pulse, error) {
	o, err := p.find(a)
	return pulseOutput{a, o.write}, err
}

// Duty implements [Board].
func (p *Patient) Duty(a Address) (Duty, error) {
	o, err := p.find(a)
	return dutyOutput{a, o.write}, err
}

// Line implements [Board].
func (p *Patient) Line(a Address) (Line, error) {
	o, err := p.find(a)
	return lineOutput{a, o.write}, err
}

func (p *Patient) find(a Address) (*patientOutput, error) {
	for _, o := range p.outputs {
		if o.sample.Address == a {
			return o, nil
		}
	}
	return nil, blame(a, errors.New("not one of this car's outputs"))
}

func (o *patientOutput) write(w Write) error {
	state := o.state.Load()
	if state.err != nil {
		return state.err
	}
	return state.outputs.write(w)
}
