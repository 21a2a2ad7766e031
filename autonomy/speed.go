package autonomy

import (
	"math"

	"github.com/carctl/carctl/topic"
)

const (
	speedGain    = 4.0 // m/s² asked for, for each m/s of error
	trimRate     = 0.8 // 1/s, at which a lasting error corrects the curve
	maxTrim      = 0.5 // as a share of the speed
	stoppedSpeed = 0.2 // m/s
	// governedBraking is how much sooner a governed motor loses speed than it gains it.
	governedBraking = 4
)

// controller turns m/s and radians into throttle, brake and steer.
type controller struct {
	chassis topic.Chassis
	trim    float64 // how much faster than the curve says it must ask, as a share
	braking bool
}

// command takes the car's limit, of which the result's throttle is a share. It leaves the tick unset.
func (c *controller) command(want Command, in Input, limit float64, canBrake bool) topic.Command {
	maxSpeed := in.MaxSpeed
	if math.Abs(want.Speed) > maxSpeed {
		want.Speed, want.Acceleration = math.Copysign(maxSpeed, want.Speed), 0
	}
	out := topic.Command{Steer: clamp(-want.Steer/c.chassis.MaxSteer, 1)}
	var ask float64
	if c.chassis.Governed {
		ask = want.Speed + max(want.Acceleration, want.Acceleration/governedBraking)*c.chassis.Lag
	} else {
		ask, out.Brake = c.openLoop(want, in, canBrake)
	}
	if ask*want.Speed > 0 && limit > 0 {
		out.Throttle = clamp(c.chassis.ThrottleFor(clamp(ask, maxSpeed))/limit, 1)
	}
	return out
}

// openLoop returns the speed to ask of the curve, or a brake. While the car is
// meant to roll it never gives neutral, after which an ESC could not brake.
func (c *controller) openLoop(want Command, in Input, canBrake bool) (ask, brake float64) {
	m, seconds := in.Motion, min(in.Seconds, 0.1)
	if want.Speed <= 0 {
		if m.Speed > stoppedSpeed {
			return 0, 1
		}
		return want.Speed, 0
	}
	chassis, short := &c.chassis, want.Speed-m.Speed
	acceleration := want.Acceleration + speedGain*short
	// A brake that has begun lasts for as long as it helps, since there may be no other.
	tooFast := acceleration < -chassis.Coasting && (c.braking || short < 0 && acceleration < -chassis.Coasting-chassis.Braking/4)
	c.braking = tooFast && canBrake
	if c.braking {
		return 0, min(max((-acceleration-chassis.Coasting)/max(chassis.Braking-chassis.Coasting, 0.1), 0.05), 1)
	}
	ask = max(want.Speed*(1+c.trim)+chassis.Lag*(acceleration-short/chassis.Lag), want.Speed/2, min(chassis.ReadyingSpeed(), m.Speed, want.Speed))
	if tooFast && m.Speed > chassis.ReadyingSpeed() {
		return max(ask, chassis.ReadyingSpeed()), 0 // earns the next brake
	}
	if m.Measured && m.Moving() && ask < in.MaxSpeed && math.Abs(short) < want.Speed/2 {
		c.trim = clamp(c.trim+trimRate*seconds*short/want.Speed, maxTrim)
	}
	return ask, 0
}

func clamp(value, size float64) float64 { return min(max(value, -size), size) }
