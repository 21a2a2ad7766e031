package tub

import (
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

// Topics are those that [Export] uses.
var Topics = []string{topic.CarState.Address(), topic.SensorFrame.Address()}

// stateLife is how long a state may label pictures. The car publishes 50 a second.
const stateLife = 250 * time.Millisecond

// Export makes a tub with a row for each picture that was taken while
// the car was driven. The row's controls are what the servo and the motor were
// given at that moment, by a person or by a pilot. A brake is a throttle of 0.
func Export(messages iter.Seq2[record.Message, error], epoch time.Time, folder string) (report Report, err error) {
	if epoch.IsZero() {
		epoch = time.Unix(0, 0)
	}
	w, err := newWriter(folder, epoch)
	if err != nil {
		return report, err
	}
	var state topic.State
	var stateAt time.Duration
	pictures := 0
	for m, err := range messages {
		switch body := m.Body.(type) {
		case topic.State:
			state, stateAt = body, m.At
		case topic.Frame:
			if pictures++; state.Status != topic.Armed || m.At-stateAt > stateLife {
				report.skip(NotDriven, fmt.Sprintf("picture %d", pictures))
				break
			}
			report.Rows++
			err = w.add(row{
				TimeMS: number(epoch.Add(m.At).UnixMilli()), Mode: modeOf(state),
				Angle: new(number(state.Steer)), Throttle: new(number(state.Throttle)),
			}, body.JPEG)
		}
		if err != nil {
			return report, err
		}
	}
	switch {
	case pictures == 0:
		return report, errors.New("the recording has no pictures, which every row of a tub needs; record with the camera, or export csv")
	case report.Rows == 0:
		return report, errors.New("none of the recording's pictures is from while the car was driven; record a drive, with car.state among its topics")
	}
	return report, w.finish()
}

func modeOf(s topic.State) string {
	switch {
	case s.Mode == topic.Manual:
		return modeUser
	case s.SteeringOnly:
		return modePilotSteer
	}
	return modePilot
}
