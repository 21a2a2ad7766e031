package autonomy

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

// job is a pilot as its seat runs it, on the car or on a laptop.
type job struct {
	pilot   Pilot
	chassis topic.Chassis
	cloud   motion.Cloud
}

// outcome is the result of one input.
type outcome struct {
	Want    Command
	Trouble string // why the pilot is lost, as the end of a sentence about it
	// What a pilot on a laptop has shown its [Host].
	Pose *topic.Estimate
	Line *topic.Line
}

func newJob(d Definition, setup Setup) (*job, error) {
	pilot, err := d.New(setup)
	if err != nil {
		return nil, err
	}
	j := &job{pilot: pilot, chassis: setup.Chassis}
	if _, resumable := pilot.(Resumable); d.Movable && !resumable {
		return nil, errors.Join(errors.New("it is defined as Movable, but has no Checkpoint and Restore"), j.Close())
	}
	return j, nil
}

// Step takes a pilot's bugs for being lost, so that the car brakes and its driver is told.
func (j *job) Step(in Input) (out outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			out = outcome{Trouble: fmt.Sprint("is lost: it panicked: ", cause)}
		}
	}()
	in.Points = j.cloud.Points(in.Scan, in.Motion, j.chassis)
	want, err := j.pilot.Drive(in)
	switch {
	case errors.Is(err, ErrNotReady):
		return outcome{Trouble: gettingReady}
	case err != nil:
		return outcome{Trouble: "is lost: " + err.Error()}
	}
	return outcome{Want: want}
}

// trouble is judged on the car, wherever the pilot ran.
func (o outcome) trouble() string {
	if sum := o.Want.Speed + o.Want.Steer + o.Want.Acceleration; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return "is lost: it asked for a speed or an angle that is not a number"
	}
	return o.Trouble
}

func (j *job) Checkpoint(bool) []byte { return j.pilot.(Resumable).Checkpoint() }

func (j *job) Restore(checkpoint []byte) error { return j.pilot.(Resumable).Restore(checkpoint) }

func (j *job) Close() error {
	if closer, ok := j.pilot.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
