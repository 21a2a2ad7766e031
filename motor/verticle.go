package motor

import (
	"cmp"
	"errors"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Guard watches the motor from outside the process. Its methods must not block.
type Guard interface {
	// Beat follows a successful write, about every [topic.Period].
	Beat()
	// Failing replaces Beat once writes have failed for [gpio.OutageLimit]:
	// the process is alive, but not in control of the motor.
	Failing()
	// Rest follows the last write, the stop. No beat is due until a motor starts again.
	Rest()
}

// Verticle drives the motor from [topic.DriveOut]. Deploy it as a worker.
// Once started it never logs or touches the disk, since either could stall.
type Verticle struct {
	Config Config
	Board  gpio.Board
	Guard  Guard // may be nil

	context  *runtime.Context
	train    *drivetrain
	outputs  *gpio.Outputs
	out      topic.Output
	deadline *bus.Timer
	outage   gpio.Outage
	beatDue  time.Duration
	failing  bool // the last write failed
	stopOwed bool // and so did the stop after it
}

// Start writes the stop, then follows the gate.
func (v *Verticle) Start(c *runtime.Context) (err error) {
	if err := cmp.Or(gpio.CheckClock(v.Board, c.Lockstep()), v.Config.Validate()); err != nil {
		return err
	}
	*v = Verticle{Config: v.Config, Board: v.Board, Guard: v.Guard, context: c, train: newDrivetrain(v.Config)}
	v.outputs, err = gpio.OpenOutputs(v.Board, v.train.stop)
	v.stopOwed = v.outputs.Stop(v.train.stop) != nil
	if err != nil {
		return err
	}
	v.deadline = c.After(0, func() { v.write(c.Now()) })
	topic.DriveOut.Subscribe(c, v.follow)
	topic.SensorOdometry.Subscribe(c, func(m bus.Message[topic.Odometry]) { v.train.measure(m.Body) })
	c.Every(topic.Period, v.refresh)
	v.refresh()
	return nil
}

// Stop writes the stop.
func (v *Verticle) Stop(*runtime.Context) error {
	v.out = topic.Output{}
	if v.Guard != nil {
		defer v.Guard.Rest()
	}
	if v.outputs.Stop(v.train.stop) == nil {
		return nil
	}
	return v.outputs.Stop(v.train.stop) // the last chance, and many faults are brief
}

func (v *Verticle) follow(m bus.Message[topic.Output]) {
	v.out = m.Body
	now := v.context.Now()
	v.write(now)
	if v.out.Live(now) {
		v.deadline.Reset(v.out.Deadline.Time() - v.context.Now())
	}
}

// write puts the present output on the wires. After a failure it writes only
// the stop, until all of that has gone through.
func (v *Verticle) write(now time.Duration) {
	var err error
	if v.stopOwed {
		err = v.outputs.Stop(v.train.stop)
		v.stopOwed = err != nil
	} else if err = v.outputs.Write(v.train.step(now, v.out)...); err != nil {
		v.stopOwed = v.outputs.Stop(v.train.stop) != nil
	}
	v.outage.Note(now, err)
	if err != nil {
		// An ESC that has gone without neutral for long may have restarted, as may one beside a chip that did.
		v.train.interrupt(v.train.arming(now) || errors.Is(err, gpio.ErrRestarted) || v.outage.Err(v.context.Now()) != nil)
		if !v.failing {
			// The guard hears nothing meanwhile, so do not wait for the next period.
			v.context.After(gpio.OutageLimit, v.refresh)
		}
	}
	v.failing = err != nil
	// Any success counts, or a loose wire that spoils only the periodic writes would pass for a freeze.
	if err == nil && v.Guard != nil && now >= v.beatDue {
		v.beatDue = now + topic.Period*3/4
		v.Guard.Beat()
	}
}

// refresh rewrites the output, and reports on it.
func (v *Verticle) refresh() {
	v.write(v.context.Now())
	now := v.context.Now()
	outage := v.outage.Err(now)
	if outage != nil && v.Guard != nil {
		v.Guard.Failing()
	}
	health := topic.Health{Part: topic.Throttle, Uncalibrated: outage == nil && !v.train.confirmed}
	switch {
	case outage != nil:
		health.Fault = "the throttle output is failing: " + outage.Error()
	case v.Config.Unconfirmed:
		health.Fault = "the motor's wiring is not confirmed: calibrate the car, or remove unconfirmed from [throttle] in car.toml"
	case !v.train.confirmed:
		health.Fault = "the motor's neutral is not confirmed: calibrate the car, or set neutral_us under [throttle] in car.toml"
	case v.train.arming(now):
		health.Fault = "the ESC is arming: wait a moment"
	}
	_ = topic.OutputHealth.Publish(v.context, health) // the gate takes silence for a fault
}
