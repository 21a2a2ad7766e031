package autonomy

import (
	"time"

	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/topic"
)

const (
	// A pilot comes home at the reading that finds two unanswered. Grace keeps a
	// fast sensor from making that a hair trigger, and longestWait a slow one from making it late.
	missedOutputs = 2
	grace         = 40 * time.Millisecond
	longestWait   = 120 * time.Millisecond

	// A guest has no twin on the car, so its last command stands until it expires.
	guestGap, guestWait = 250 * time.Millisecond, 10 * time.Second

	// blindMetres is how far the car may go between a laptop's last command and its own first.
	blindMetres = 0.5
)

func (v *Verticle) takeSeat() {
	o := placement.SeatOptions{
		Guest: v.guestOf, Timeout: longestWait, Missed: missedOutputs, Grace: grace,
		Moved: func() { v.trial.retryAt = 0 }, // it may be quick enough in its new place
		Broken: func(err error) {
			v.stopCar(v.says("failed on its laptop: " + err.Error()))
			if v.making.err = err; v.guestOf == "" {
				v.unmake()
			}
		},
	}
	if v.guestOf != "" {
		o.Timeout = guestWait
	}
	if v.guestOf != "" || v.Definition.Movable {
		o.About = v.Definition.about()
	}
	v.seat = placement.NewSeat[Input, outcome](v.c, o)
}

// awaySpeed is the most m/s at which a pilot on a laptop may drive.
func (v *Verticle) awaySpeed() float64 {
	gap, period := guestGap, max(v.senses.period, time.Millisecond)
	if v.guestOf == "" {
		gap = period + min(max(missedOutputs, grace/period+1)*period, longestWait)
	}
	return blindMetres / gap.Seconds()
}

// show passes on what a pilot on a laptop has shown.
func (v *Verticle) show(out outcome) {
	if out.Pose != nil {
		v.showPose(*out.Pose)
	}
	if out.Line != nil {
		v.showLine(*out.Line)
	}
}

func (v *Verticle) showPose(e topic.Estimate) {
	e.Pilot = v.Definition.Name
	_ = topic.PilotPose.Publish(v.c, e) // only for show
}
