package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

const (
	// promise is the longest from a fault to the stop on the wire.
	promise = 300 * time.Millisecond

	armPatience   = 20 * time.Second
	startPatience = 3 * time.Second
	stopPatience  = time.Second
	runTime       = 500 * time.Millisecond // long enough to see the wheels turn
	restTime      = 300 * time.Millisecond
	// readEvery leaves most of a 100 kHz I2C bus to the car.
	readEvery = 4 * time.Millisecond
)

// Failsafe is a test of the car's stop on its real motor.
type Failsafe struct {
	config car.Config
	sysfs  string
}

// Failsafe prepares the test, and moves nothing. It refuses a car that is running or is not calibrated.
func (m Machine) Failsafe() (*Failsafe, error) {
	v := m.visit()
	switch {
	case errors.Is(v.problem, fs.ErrPermission):
		return nil, fmt.Errorf("%w; run `sudo carctl doctor --failsafe`", v.problem)
	case v.running():
		return nil, errors.New("the car is running, and this test needs its motor; stop it first: on a flashed car, with `sudo systemctl stop carctl`")
	case errors.Is(v.problem, fs.ErrNotExist), v.problem == nil && !v.config.Throttle.Confirmed():
		return nil, fmt.Errorf("the car is not calibrated in %s; calibrate it in its page, or with `carctl calibrate`", m.Config)
	case v.problem != nil:
		return nil, v.problem
	}
	reader := gpio.NewReader(m.Sysfs)
	defer reader.Close()
	for _, a := range v.config.Outputs() {
		if err := reader.Check(a); err != nil {
			return nil, err
		}
	}
	// On a stand they see the bench or the owner, and automatic braking would hold the motor.
	v.config.Sensors.Lidar, v.config.Sensors.Sonar = nil, nil
	return &Failsafe{v.config, m.Sysfs}, nil
}

type fault struct {
	name, what string
	// provoke returns when the fault began.
	provoke func(*subject, *driver) (time.Time, error)
}

var faults = []fault{
	{"Silence", "the last command", func(_ *subject, d *driver) (time.Time, error) { return d.fallSilent(), nil }},
	{"Kill", "carctl was killed", func(s *subject, _ *driver) (time.Time, error) { return time.Now(), s.kill() }},
	{"Freeze", "carctl froze", func(s *subject, _ *driver) (time.Time, error) { return time.Now(), s.freeze() }},
}

// Run turns the motor under `program drive`, once for each fault, and shows each result as it
// comes. The wheels must be off the ground. An error means that a fault could not be tried.
func (f *Failsafe) Run(ctx context.Context, program string, show func(topic.Finding)) error {
	motor := motorWatch{gpio.NewReader(f.sysfs), slices.DeleteFunc(f.config.Throttle.Stop(), func(w gpio.Write) bool { return w.Action == gpio.SetLevel })}
	defer motor.reader.Close()
	for _, fault := range faults {
		finding, err := f.try(ctx, program, fault, motor)
		if finding.Name != "" {
			show(finding)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Failsafe) try(ctx context.Context, program string, fault fault, motor motorWatch) (_ topic.Finding, err error) {
	s, err := startSubject(ctx, program, f.config, f.sysfs)
	if err != nil {
		return topic.Finding{}, err
	}
	d, err := startDriver(ctx, s.address, s.secret)
	if err != nil {
		s.end()
		return topic.Finding{}, err
	}
	defer func() {
		d.leave()
		s.end()
		// The fail-safe is what is in doubt, so the stop is not left to it.
		if stopErr := f.config.Stop().Apply(f.sysfs); stopErr != nil {
			err = errors.Join(err, fmt.Errorf("the motor's stop cannot be written, so switch the car off: %w", stopErr))
		}
	}()
	if err := runUp(ctx, d, motor); err != nil {
		return topic.Finding{}, err
	}
	began, err := fault.provoke(s, d)
	if err != nil {
		return topic.Finding{}, err
	}
	return fault.measure(ctx, began, motor)
}

// runUp returns once the motor has run without a break, up to this moment.
func runUp(ctx context.Context, d *driver, motor motorWatch) error {
	armed, err := await(ctx, armPatience, d.hasArmed)
	if err != nil {
		return err
	} else if !armed {
		return fmt.Errorf("the car does not arm: %s", d.hindrance())
	}
	since := time.Now()
	steady, err := await(ctx, startPatience, func() (bool, error) {
		driven, _, err := motor.read()
		if !driven {
			since = time.Now()
		}
		return time.Since(since) >= runTime, err
	})
	if err == nil && !steady {
		err = fmt.Errorf("the motor's output does not keep running: %s", d.hindrance())
	}
	return err
}

func (f fault) measure(ctx context.Context, began time.Time, motor motorWatch) (topic.Finding, error) {
	const unsafe = "Do not drive this car until it passes. Run `carctl doctor`, stop other busy programs, and try again."
	stopped, err := await(ctx, stopPatience, func() (bool, error) {
		_, stopped, err := motor.read()
		return stopped, err
	})
	// What was read goes out when the next period starts.
	took := time.Since(began) + topic.Period
	if err != nil {
		return topic.Finding{}, err
	} else if !stopped {
		return fail(f.name, fmt.Sprintf("the motor had not stopped %v after %s", stopPatience, f.what), unsafe), nil
	}
	resumed, err := await(ctx, restTime, func() (bool, error) {
		_, stopped, err := motor.read()
		return !stopped, err
	})
	detail := fmt.Sprintf("stopped %d ms after %s", (took + time.Millisecond - 1).Milliseconds(), f.what)
	switch {
	case err != nil:
		return topic.Finding{}, err
	case resumed:
		return fail(f.name, detail+", but did not stay stopped", unsafe), nil
	case took > promise:
		return fail(f.name, fmt.Sprintf("%s, and the limit is %d ms", detail, promise.Milliseconds()), unsafe), nil
	}
	return pass(f.name, detail), nil
}

// await reports whether a condition came true in time.
func await(ctx context.Context, patience time.Duration, holds func() (bool, error)) (bool, error) {
	for end := time.Now().Add(patience); ctx.Err() == nil; time.Sleep(readEvery) {
		if held, err := holds(); held || err != nil || time.Now().After(end) {
			return held, err
		}
	}
	return false, context.Cause(ctx)
}

// motorWatch reads the outputs that carry the motor's power. An H-bridge's direction lines are not among them.
type motorWatch struct {
	reader *gpio.Reader
	stop   gpio.Stop
}

// read finds an ESC that gets no pulse neither driven nor stopped: it may run on for seconds.
func (m motorWatch) read() (driven, stopped bool, err error) {
	stopped = true
	for _, write := range m.stop {
		signal, err := m.reader.Read(write.Address)
		if err != nil {
			return false, false, err
		}
		if !signal.Is(write) {
			driven, stopped = driven || signal.High > 0, false
		}
	}
	return driven, stopped, nil
}
