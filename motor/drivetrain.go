package motor

import (
	"math"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

// speedLife is how long a measured speed is believed: two readings at 20 Hz.
const speedLife = 100 * time.Millisecond

// intent is what one motor should do. The zero value is to stop.
type intent struct {
	throttle float64     // -1 .. 1; 0 while braking
	brake    float64     // 0 .. 1
	probe    gpio.Micros // a raw pulse, or 0
	measured bool        // whether speed is fresh
	speed    float64     // m/s
}

// controller is the state machine of one motor. It does no I/O.
type controller interface {
	// appendWrites must be called at least every [topic.Period].
	appendWrites(writes []gpio.Write, now time.Duration, in intent) []gpio.Write
	appendStop(writes []gpio.Write) []gpio.Write
	// ready reports whether the motor may be sent anything but its stop.
	ready(now time.Duration) bool
	// interrupt says that a write failed, and the stop has taken its place.
	interrupt(rearm bool)
}

// drivetrain is the state machine of all of a car's motors.
type drivetrain struct {
	motors    []controller // one, or left and right
	limit     float64
	standby   gpio.Address
	confirmed bool
	steers    bool
	stop      gpio.Stop

	odometry    topic.Odometry
	hasOdometry bool
	writes      []gpio.Write
}

func newDrivetrain(c Config) *drivetrain {
	d := &drivetrain{limit: c.ThrottleLimit(), standby: c.Standby, confirmed: c.Confirmed(), steers: c.Steers()}
	if !d.standby.IsZero() {
		d.stop = append(d.stop, gpio.WriteLevel(d.standby, false))
	}
	for _, config := range c.motors() {
		var m controller = &bridge{config: config}
		if config.Kind.IsESC() {
			m = &esc{config: config, limit: d.limit, silent: !d.confirmed}
		}
		d.motors = append(d.motors, m)
		d.stop = m.appendStop(d.stop)
	}
	return d
}

func (d *drivetrain) measure(o topic.Odometry) { d.odometry, d.hasOdometry = o, true }

// arming reports whether any ESC still needs neutral.
func (d *drivetrain) arming(now time.Duration) bool {
	for _, m := range d.motors {
		if d.confirmed && !m.ready(now) {
			return true
		}
	}
	return false
}

// interrupt says that a write failed, and the stop has taken its place.
// With rearm, each ESC is armed afresh.
func (d *drivetrain) interrupt(rearm bool) {
	for _, m := range d.motors {
		m.interrupt(rearm)
	}
}

// step returns the writes for this moment, which are valid until the next step.
func (d *drivetrain) step(now time.Duration, out topic.Output) []gpio.Write {
	live := out.Live(now) && !d.arming(now)
	var intents [2]intent
	if live {
		intents = d.intents(out)
	}
	d.writes = d.writes[:0]
	if !d.standby.IsZero() {
		d.writes = append(d.writes, gpio.WriteLevel(d.standby, live))
	}
	age := now - d.odometry.Tick.Time()
	for i, m := range d.motors {
		in := intents[i]
		in.measured, in.speed = d.hasOdometry && age >= 0 && age <= speedLife, d.odometry.Speed
		d.writes = m.appendWrites(d.writes, now, in)
	}
	return d.writes
}

// intents gives the only or the left motor's intent, then the right one's.
func (d *drivetrain) intents(out topic.Output) (intents [2]intent) {
	throttle, probe := clamp(out.Throttle), gpio.Micros(out.Probe.PulseUS)
	switch {
	case out.Probe.Output == topic.Throttle && !d.steers:
		intents[0].probe, intents[1].probe = probe, probe
	case out.Probe.Output == topic.Throttle:
		intents[0].probe = probe
	case out.Probe.Output == topic.Steering && d.steers:
		intents[1].probe = probe
	case !d.confirmed:
	case out.Brake > 0:
		intents[0].brake, intents[1].brake = clamp(out.Brake), clamp(out.Brake)
	case !d.steers:
		intents[0].throttle, intents[1].throttle = throttle, throttle
	default:
		intents[0].throttle, intents[1].throttle = mix(throttle, clamp(out.Steer), d.limit)
	}
	return intents
}

// mix shares throttle and steering between two motors. Where one would pass the
// limit both are slowed alike, which keeps the curve.
func mix(throttle, steer, limit float64) (left, right float64) {
	left, right = throttle+steer*limit, throttle-steer*limit
	if most := max(math.Abs(left), math.Abs(right)); most > limit {
		return left / most * limit, right / most * limit
	}
	return left, right
}

// clamp bounds a share to -1 .. 1, and takes NaN for 0.
func clamp(share float64) float64 {
	if math.IsNaN(share) {
		return 0
	}
	return max(-1, min(share, 1))
}
