package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// PilotOptions say which pilot is tried, and how it differs from the recorded car's.
type PilotOptions struct {
	Pilot autonomy.Definition
	// Values replace some of the parameters that the recorded car had for a pilot of this name.
	Values autonomy.Values
	// Chassis, if it is not nil, replaces the recorded car's.
	Chassis *topic.Chassis
}

var senses = []struct {
	need    autonomy.Needs
	reading addressed
}{{autonomy.Camera, topic.SensorFrame}, {autonomy.Lidar, topic.SensorScan}, {autonomy.Odometry, topic.SensorOdometry}}

// audition is one pilot's run through a recording.
type audition struct {
	PilotOptions
	stage
	judge    judge
	values   autonomy.Values
	underWay bool
}

// Compare runs a pilot on the recorded readings for as long as the car was
// driven. Its commands move nothing, so it always sees what the recorded car saw.
func Compare(ctx context.Context, r *Recording, o PilotOptions) (result Comparison, err error) {
	pilot, wanted, err := prepare(r, o)
	if err != nil {
		return result, err
	}
	a := &audition{PilotOptions: o, values: pilot.Values, judge: judge{start: r.summary.Start}}
	a.stage, err = newStage(r.summary.Start)
	defer func() { err = errors.Join(err, a.Close()) }()
	if err != nil {
		return result, err
	}
	topic.PilotOffer.Subscribe(a, func(m bus.Message[topic.Offer]) { a.judge.offer = m.Body })
	topic.DrivePilot.Subscribe(a, func(m bus.Message[topic.Command]) { a.judge.replayed(a.Now(), m.Body) })
	if _, err := a.Deploy(runtime.Spec{Name: "pilot." + o.Pilot.Name, Worker: true}, runtime.Use(pilot)); err != nil {
		return result, err
	}
	for m, err := range r.Messages(ctx, 0, wanted...) {
		if err == nil {
			err = a.hear(m)
		}
		if err != nil {
			return result, err
		}
	}
	result, err = a.judge.verdict()
	result.Pilot, result.Seconds, result.Cut = o.Pilot.Name, round(r.Length().Seconds()), r.summary.Cut
	return result, err
}

// prepare returns the pilot as the recorded car would have had it, and the addresses to read for it.
func prepare(r *Recording, o PilotOptions) (v *autonomy.Verticle, wanted []string, err error) {
	info, name := r.Info(), o.Pilot.Name
	v = &autonomy.Verticle{Definition: o.Pilot, Chassis: *cmp.Or(o.Chassis, &info.Chassis), Values: o.tuned(info.Params[name])}
	if !r.has(topic.CarState) {
		return nil, nil, errors.New("the recording has no car.state, which tells how the car was driven; record with the usual topics")
	}
	wanted = addresses(topic.CarState, topic.DriveOut, topic.DrivePilot, topic.SensorOdometry, topic.PilotStatus)
	for _, sense := range senses {
		if r.has(sense.reading) {
			v.Fitted |= sense.need
		}
		if o.Pilot.Needs&^v.Fitted&sense.need != 0 {
			return nil, nil, fmt.Errorf("the %s pilot needs %s, which the recording lacks; choose another pilot, or another recording", name, sense.reading.Address())
		} else if o.Pilot.Needs&sense.need != 0 {
			wanted = append(wanted, sense.reading.Address())
		}
	}
	if o.Pilot.Needs&autonomy.TrackMap != 0 {
		if info.Course == nil && r.summary.Counts[record.SetupAddress] == 0 {
			return nil, nil, fmt.Errorf("the %s pilot needs a map, and the recorded car had none in use", name)
		}
		wanted = append(wanted, record.SetupAddress, topic.PilotHint.Address())
		v.Course, err = unpack(info.Course)
	}
	return v, wanted, err
}

func unpack(packed *record.Course) (c autonomy.Course, err error) {
	c.Map, c.Centre, c.Start, err = packed.Unpack()
	return c, err
}

// tuned leaves out the recorded values that the pilot, which may have been edited since, no longer takes.
func (o PilotOptions) tuned(recorded map[string]float64) autonomy.Values {
	values := o.Pilot.Defaults()
	for _, p := range o.Pilot.Params {
		if value, ok := recorded[p.Name]; ok && p.Check(value) == nil {
			values[p.Name] = value
		}
	}
	maps.Copy(values, o.Values)
	return values
}

func (a *audition) hear(m record.Message) error {
	switch body := m.Body.(type) {
	case topic.State:
		a.reach(m.At)
		a.judge.recordedState(body)
		m.Body = a.engage(body)
	case topic.Command:
		a.judge.recordedCommand(body)
		return nil
	case topic.Pilot:
		if values := a.tuned(body.Values); body.Name == a.Pilot.Name && !maps.Equal(values, a.values) {
			a.values = values
			return topic.PilotTune(body.Name).Send(a, topic.Tuning{Values: values})
		}
		return nil
	case record.Setup:
		course, err := unpack(body.Course)
		a.reach(m.At)
		return cmp.Or(err, autonomy.NewCourse.Publish(a, course, bus.LocalOnly()))
	}
	a.play(m)
	return nil
}

// engage gives the pilot the car whenever anybody drove it. A person who has armed it and is waiting does not.
func (a *audition) engage(s topic.State) topic.State {
	seated := s.Status == topic.Armed || s.Status == topic.Holding
	if a.underWay = seated && (a.underWay || s.Throttle != 0 || s.Mode != topic.Manual); !a.underWay {
		return s
	}
	a.judge.driven = true
	if s.Mode == topic.Manual {
		s.PilotSpeed = 1
	}
	s.Mode = a.Pilot.Name
	return s
}
