package sensor

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	gyroLife = 100 * time.Millisecond
	// An encoder that gives no pulse under this much throttle, for this long, is not believed.
	movingThrottle = 0.12 // past a usual ESC's dead band
	maxNoPulse     = time.Second
)

// odometer joins the wheel's speed to the gyro's rate of turn, or else to the steering's.
type odometer struct {
	chassis topic.Chassis
	out     topic.Output
	imu     topic.IMU
	hasIMU  bool

	wheel   wheel
	heading heading
	resting time.Duration // when the motor was last not driven
}

func (o *odometer) read(now time.Duration) topic.Odometry {
	out := liveOutput(o.out, now)
	if math.Abs(out.Throttle) < movingThrottle {
		o.resting = now
	}
	speed := o.wheel.read(now)
	if o.wheel.config.PinB.IsZero() {
		speed = o.heading.sign(speed, out)
	}
	yawRate := speed * math.Tan(-out.Steer*o.chassis.MaxSteer) / o.chassis.Wheelbase
	if o.hasIMU && now-o.imu.Tick.Time() <= gyroLife {
		yawRate = o.imu.Gyro[2]
	}
	return topic.Odometry{Tick: topic.TickAt(now), Speed: speed, YawRate: yawRate}
}

// mute reports an encoder that is silent although the motor is driven, which is
// all that shows of an unplugged one.
func (o *odometer) mute(now time.Duration) bool {
	return now-max(o.resting, o.wheel.arrived) > maxNoPulse
}

func liveOutput(out topic.Output, now time.Duration) topic.Output {
	if !out.Live(now) {
		return topic.Output{Steer: out.Steer}
	}
	return out
}

func encoderDriver(c EncoderConfig, chassis topic.Chassis, devices Devices) *supervisor {
	pins := []int{c.Pin.Pin}
	if !c.PinB.IsZero() {
		pins = append(pins, c.PinB.Pin)
	}
	o := &odometer{chassis: chassis, wheel: wheel{config: c}}
	noPulses := fmt.Errorf("the encoder on %v gave no pulses while the motor was driven; unless the car is stuck, check its wires", c.Pin)
	return &supervisor{
		startup: 5 * time.Second, silence: 5 * time.Second, silent: noPulses,
		start: func(ctx *runtime.Context) {
			topic.DriveOut.Tap(ctx, func(m bus.Message[topic.Output]) { o.out = m.Body })
			topic.SensorIMU.Subscribe(ctx, func(m bus.Message[topic.IMU]) { o.imu, o.hasIMU = m.Body, true })
		},
		open: func(s *session) (io.Closer, error) {
			suspect := false // until the next pulse
			lines, err := devices.Encoder(pins, listen(s, func(batch []arrival[Edge]) {
				for _, edge := range batch {
					o.wheel.feed(edge.at, edge.item)
				}
				suspect = suspect && !o.wheel.fresh
			}))
			if err != nil {
				return nil, err
			}
			s.every(topic.Period, func() {
				now := s.c.Now()
				reading := o.read(now)
				if suspect = suspect || o.mute(now); suspect {
					s.watchdog.Stop()
					s.report(topic.Failed, noPulses.Error())
				} else {
					s.alive()
				}
				if !o.mute(now) { // a false zero would hide the car's speed from the brakes
					_ = topic.SensorOdometry.Publish(s.c, reading) // consumers keep the latest
				}
			})
			return lines, nil
		},
	}
}
