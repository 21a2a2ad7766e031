// Package motion follows how the car moves: from odometry where there is any,
// and otherwise from what its motor and servo are told.
package motion

import (
	"math"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

const (
	// odometryLife is how long a measurement is believed: three readings at 20 Hz.
	odometryLife = 150 * time.Millisecond
	// longestStep keeps the estimate stable, and its cost bounded, after a stall.
	longestStep = 100 * time.Millisecond
	// An ESC's forward run and its brake, a little within the bounds that the motor worker keeps.
	forwardRun, longestBrake = 110 * time.Millisecond, 950 * time.Millisecond
	restSpeed                = 0.22 // m/s: over four times the noise of an encoder
)

// Motion is how the car moves at one moment.
type Motion struct {
	Speed    float64 // m/s, negative in reverse
	YawRate  float64 // rad/s
	Measured bool    // false if estimated from the throttle and the steering
}

// Moving tells motion from the noise of a car at rest.
func (m Motion) Moving() bool { return math.Abs(m.Speed) > restSpeed }

// Over returns where the car is after some seconds, which may be negative, in its present frame.
func (m Motion) Over(seconds float64) grid.Pose {
	turn := m.YawRate * seconds
	return grid.Pose{Point: grid.Direction(turn / 2).Scale(m.Speed * seconds), Yaw: turn}
}

// Compose returns the pose reached from one pose by a move in its frame.
func Compose(from, move grid.Pose) grid.Pose {
	return grid.Pose{Point: from.ToWorld(move.Point), Yaw: grid.WrapAngle(from.Yaw + move.Yaw)}
}

// Between returns the move that leads from one pose to another.
func Between(from, to grid.Pose) grid.Pose {
	return grid.Pose{Point: to.Sub(from.Point).Unrotate(grid.Direction(from.Yaw)), Yaw: grid.WrapAngle(to.Yaw - from.Yaw)}
}

// Tracker is fed the gate's output and any odometry, and keeps the car's [Motion].
type Tracker struct {
	Chassis topic.Chassis
	Motion

	at         time.Duration
	pose       grid.Pose
	out        topic.Output
	measuredAt time.Duration
	runSince   time.Duration // of the throttle that readies an ESC's brake
	brakeUntil time.Duration
}

// Output takes the gate's output.
func (t *Tracker) Output(now time.Duration, out topic.Output) {
	t.Advance(now)
	if out.Brake > 0 && t.out.Brake == 0 && t.CanBrake(now) {
		t.brakeUntil = now + longestBrake
	} else if out.Brake == 0 {
		t.brakeUntil = 0
	}
	if t.out.Throttle < t.Chassis.BrakeFrom {
		t.runSince = now
	}
	t.out = out
}

// CanBrake reports whether a brake would slow the car now. A brake-then-reverse
// ESC gives one for each forward run, for a short while, and none after neutral.
func (t *Tracker) CanBrake(now time.Duration) bool {
	from := t.Chassis.BrakeFrom
	return from == 0 || now < t.brakeUntil || t.out.Throttle >= from && now-t.runSince >= forwardRun
}

// Odometry takes a measurement.
func (t *Tracker) Odometry(o topic.Odometry) {
	// The time since the last one is best covered by the mean of the two.
	t.Speed, t.YawRate = (t.Speed+o.Speed)/2, (t.YawRate+o.YawRate)/2
	t.Measured, t.measuredAt = true, o.Tick.Time()
	t.Advance(t.measuredAt)
	t.Motion = Motion{Speed: o.Speed, YawRate: o.YawRate, Measured: true}
}

// PoseAt reckons the pose at a recent time, from wherever the car started. It drifts.
func (t *Tracker) PoseAt(when time.Duration) grid.Pose {
	return Compose(t.pose, t.Over((when - t.at).Seconds()))
}

// Advance lets time pass.
func (t *Tracker) Advance(now time.Duration) {
	if t.Measured && now-t.measuredAt <= odometryLife {
		now = t.measuredAt // the next measurement accounts for the rest
	} else {
		t.Measured = false
	}
	if now <= t.at {
		return
	}
	if !t.Measured {
		t.estimate(now, min(now-t.at, longestStep).Seconds())
	}
	t.pose, t.at = t.PoseAt(now), now
}

func (t *Tracker) estimate(now time.Duration, seconds float64) {
	c, out := &t.Chassis, t.out
	if !out.Live(now) {
		out.Throttle, out.Brake = 0, 0
	}
	if !t.CanBrake(now) {
		out.Brake = 0
	}
	target := c.SpeedAt(out.Throttle)
	most := c.Coasting + out.Brake*(c.Braking-c.Coasting)
	switch {
	case c.Governed || target*t.Speed < 0:
		most = c.Braking
	case math.Abs(target) > math.Abs(t.Speed):
		most = c.Grip
	}
	change := (target - t.Speed) / c.Lag
	if target == 0 {
		change = -t.Speed / seconds
	}
	t.Speed += min(max(change, -most), most) * seconds
	t.YawRate = t.Speed * c.Curvature(-out.Steer*c.MaxSteer)
}
