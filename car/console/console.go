// Package console shows a calibration in a terminal. It is a client of the same
// topics as the page.
package console

import (
	"errors"
	"io"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// ErrCancelled is the outcome of a calibration that the owner left.
var ErrCancelled = errors.New("the calibration was cancelled, and nothing was saved")

// Console is a verticle. Deploy it as a worker, since a terminal may block.
type Console struct {
	// Keys and Screen are a terminal in raw mode.
	Keys   io.Reader
	Screen io.Writer
	// Done is called with nil once the calibration is saved, or with the reason that it was not.
	Done func(error)

	c        *runtime.Context
	setup    topic.Setup
	value    float64
	selected int // a choice's number from 1, or 0
	waiting  bool
	notice   string
	sensors  []topic.SensorState
	out      topic.Output
	drawn    string

	hold    hold
	seat    uint64
	seating bool
}

// Start begins a calibration.
func (v *Console) Start(c *runtime.Context) error {
	v.c = c
	topic.CarState.Subscribe(c, func(m bus.Message[topic.State]) {
		v.probe(m.Body)
		v.draw()
	})
	topic.DriveOut.Tap(c, func(m bus.Message[topic.Output]) { v.out = m.Body })
	topic.SensorStatus.Tap(c, func(m bus.Message[topic.Sensors]) { v.sensors = m.Body.Sensors })
	ask(v, topic.SetupBegin, topic.Empty{})
	go v.read()
	return nil
}

// read stamps keys as they come, so that a backlog cannot pass for a key that is still held.
func (v *Console) read() {
	for buffer := make([]byte, 4096); ; {
		n, err := v.Keys.Read(buffer)
		at, keys := v.c.Now(), parseKeys(buffer[:n])
		if err != nil {
			keys = []key{quit}
		}
		if !v.c.Post(func() { v.press(at, keys) }) || err != nil {
			return
		}
	}
}

func (v *Console) press(at time.Duration, keys []key) {
	for _, k := range keys {
		step := v.setup.Step
		switch {
		case k == quit:
			v.stop()
			v.Done(ErrCancelled)
		case k == stop:
			v.stop()
		case step == nil || v.waiting:
		case k == run || nudges[k] != 0:
			v.hold.press(at)
			if dial := step.Dial; dial != nil {
				v.value = max(dial.Min, min(v.value+nudges[k]*dial.Step, dial.Max))
			}
		case k == back && step.Back:
			v.answer(topic.Back)
		case k == confirm && v.selected > 0:
			v.answer(step.Choices[v.selected-1].ID)
		case k >= '1' && int(k-'0') <= len(step.Choices) && k <= '9':
			v.selected = int(k - '0')
		}
	}
	v.draw()
}

func (v *Console) stop() {
	v.hold.interrupt()
	_ = topic.CarStop.Send(v.c, topic.Stop{}) // if this is lost, the probe has ended anyway
}

func (v *Console) answer(choice string) {
	v.hold.interrupt()
	ask(v, topic.SetupAnswer, topic.Answer{Step: v.setup.Step.ID, Choice: choice, Value: v.value})
}

func ask[T any](v *Console, t bus.Topic[T], body T) {
	v.waiting, v.notice, v.selected = true, "", 0
	bus.Request(v.c, t, body, func(m bus.Message[topic.Setup], err error) {
		v.waiting = false
		switch {
		case err != nil && v.setup.Step == nil:
			v.Done(err)
		case err != nil:
			v.notice = reason(err)
		case m.Body.Step == nil:
			v.setup = m.Body
			v.Done(nil)
		default:
			if v.setup = m.Body; v.setup.Step.Dial != nil {
				v.value = v.setup.Step.Dial.Value
			}
		}
	})
}

func reason(err error) string {
	if failure, ok := errors.AsType[*bus.Failure](err); ok {
		return failure.Message
	}
	return err.Error()
}

// probe answers each state of the car. It takes the seat only for a fresh hold.
func (v *Console) probe(state topic.State) {
	seconds, held := v.hold.held(v.c.Now())
	held = held && v.setup.Step != nil && v.setup.Step.Trial != nil
	command := topic.ProbeCommand{Tick: state.Tick}
	switch {
	case v.seating:
		return
	case state.Driver == 0 && v.seat != 0:
		v.seat = 0
		v.hold.interrupt()
		return
	case state.Driver == 0:
		if held {
			v.takeSeat()
		}
		return
	case v.seat == 0:
		v.seat = state.Driver // the gate must first see the control at rest
	case held:
		command.Probe = v.setup.Step.Trial.Probe(seconds, v.value)
	}
	_ = topic.DriveProbe.Send(v.c, command) // a probe that is lost expires
}

func (v *Console) takeSeat() {
	v.seating = true
	bus.Request(v.c, topic.CarCalibrate, topic.Empty{}, func(_ bus.Message[topic.Seat], err error) {
		if v.seating, v.notice = false, ""; err != nil {
			v.notice = reason(err)
		}
	})
}
