package autonomy

import (
	"math"
	"time"

	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

const (
	speedGain    = 4.0 // m/s² asked for, for each m/s of error
	trimRate     = 0.8 // 1/s, at which a lasting error corrects the curve
	maxTrim      = 0.5 // as a share of the speed
	stoppedSpeed = 0.2 // m/s
	// governedBraking is how much sooner a governed motor loses speed than it gains it.
	governedBraking = 4
	// A brake-then-reverse ESC brakes only straight from a forward run, and the
	// motor worker ends that brake after a second.
	forwardRun   = 120 * time.Millisecond
	longestBrake = 900 * time.Millisecond
)

// controller turns m/s and radians into throttle, brake and steer.
type controller struct {
	chassis topic.Chassis
	trim    float64 // how much faster than the curve says it must ask, as a share
	braking bool
	since   time.Duration // of the forward run or the brake
	last    time.Duration
}

// command takes the car's limit, of which the result's throttle is a share, and the m/s allowed.
func (c *controller) command(want Command, tick topic.Tick, m motion.Motion, limit, maxSpeed float64) topic.Command {
	if math.Abs(want.Speed) > maxSpeed {
		want.Speed, want.Acceleration = math.Copysign(maxSpeed, want.Speed), 0
	}
	out := topic.Command{Tick: tick, Steer: clamp(-want.Steer/c.chassis.MaxSteer, 1)}
	var ask float64
	if c.chassis.Governed {
		ask = want.Speed + max(want.Acceleration, want.Acceleration/governedBraking)*c.chassis.Lag
	} else {
		ask, out.Brake = c.openLoop(want, tick.Time(), m, maxSpeed)
	}
	if ask*want.Speed > 0 && limit > 0 {
		out.Throttle = clamp(c.chassis.ThrottleFor(clamp(ask, maxSpeed))/limit, 1)
	}
	return out
}

// openLoop returns the speed to ask of the curve, or a brake. While the car is
// meant to roll it never gives neutral, after which an ESC could not brake.
func (c *controller) openLoop(want Command, now time.Duration, m motion.Motion, maxSpeed float64) (ask, brake float64) {
	seconds := min(now-c.last, 100*time.Millisecond).Seconds()
	c.last = now
	if want.Speed <= 0 {
		c.setBraking(true, now)
		if m.Speed > stoppedSpeed {
			return 0, 1
		}
		return want.Speed, 0
	}
	chassis, short := &c.chassis, want.Speed-m.Speed
	acceleration := want.Acceleration + speedGain*short
	if held := now - c.since; c.braking {
		c.setBraking(acceleration < -chassis.Coasting && held < longestBrake, now)
	} else {
		c.setBraking(acceleration < -chassis.Coasting-chassis.Braking/4 && short < 0 && held >= forwardRun, now)
	}
	if c.braking {
		return 0, min(max((-acceleration-chassis.Coasting)/max(chassis.Braking-chassis.Coasting, 0.1), 0.05), 1)
	}
	ask = max(want.Speed*(1+c.trim)+chassis.Lag*(acceleration-short/chassis.Lag), want.Speed/2)
	if m.Measured && m.Moving() && ask < maxSpeed && math.Abs(short) < want.Speed/2 {
		c.trim = clamp(c.trim+trimRate*seconds*short/want.Speed, maxTrim)
	}
	return ask, 0
}

func (c *controller) setBraking(braking bool, now time.Duration) {
	if braking != c.braking {
		c.braking, c.since = braking, now
	}
}

func clamp(value, size float64) float64 { return min(max(value, -size), size) }
