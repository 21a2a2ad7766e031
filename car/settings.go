package car

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// mendPeriod is how often a car with a problem looks whether it has been mended.
const mendPeriod = 250 * time.Millisecond

var (
	errArmed       = errors.New("the car is armed; stop it first")
	errMapping     = errors.New("a map is being made, and would be lost; save it or discard it first")
	errCalibrating = errors.New("a calibration is under way; finish it, or cancel it")
)

// settings is the worker that answers for the car's settings, and makes every change to them.
type settings struct {
	car     *assembly
	store   store
	running atomic.Pointer[runtime.Context] // for other goroutines

	c       *runtime.Context
	state   topic.State
	mapping bool
	mending *bus.Timer
	read    version // of the file that had a problem
	calibration
}

func (s *settings) Start(c *runtime.Context) error {
	s.c = c
	topic.CarState.Tap(c, func(m bus.Message[topic.State]) { s.state = m.Body })
	topic.MapStatus.Tap(c, func(m bus.Message[topic.Maps]) { s.mapping = m.Body.Making != "" }, bus.LocalOnly())
	topic.CarInfo.Subscribe(c, func(m bus.Message[topic.Empty]) {
		config := s.car.build.config
		m.Reply(topic.Info{Name: config.Name, Simulated: !s.car.options.Board.Physical(), TrimUS: config.Steering.TrimUS})
	})
	topic.CarTrim.Subscribe(c, func(m bus.Message[topic.Trim]) {
		if err := s.trim(m.Body); err != nil {
			m.Fail(0, "the trim was not changed: "+err.Error())
			return
		}
		m.Reply(m.Body)
	})
	topic.SetupStatus.Subscribe(c, func(m bus.Message[topic.Empty]) { m.Reply(s.setup()) })
	onSetup(s, topic.SetupBegin, s.begin)
	onSetup(s, topic.SetupAnswer, s.answer)
	onSetup(s, topic.SetupCancel, s.cancel)
	s.mending = c.After(mendPeriod, s.mend)
	s.running.Store(c)
	return nil
}

func (s *settings) setup() topic.Setup {
	b := s.car.build
	setup := topic.Setup{Calibrated: b.problem == nil && b.config.Throttle.Confirmed(), Step: s.step()}
	if err := s.car.problem(); err != nil {
		setup.Problem = err.Error()
	}
	return setup
}

// announce tells every client of a change. Each topic keeps the latest, so none is refused.
func (s *settings) announce() {
	_ = topic.SetupChanged.Publish(s.c, s.setup())
	_ = topic.SteeringTrim.Publish(s.c, topic.Trim{TrimUS: s.car.build.config.Steering.TrimUS})
	s.mending.Reset(mendPeriod)
}

// trim takes effect only once it is saved, so that the car never differs from its file.
func (s *settings) trim(t topic.Trim) error {
	if s.underWay() {
		return errCalibrating
	}
	if err := s.store.commit(setting(map[string]any{"steering.trim_us": t.TrimUS}), false); err != nil {
		return err
	}
	s.car.build.config.Steering.TrimUS = t.TrimUS
	return topic.SteeringTrim.Publish(s.c, t)
}

// saveKeys is [Options.Save].
func (s *settings) saveKeys(values map[string]any, done func(error)) {
	save := func() error {
		switch {
		case s.underWay():
			return errCalibrating
		case s.state.Driver != 0:
			return errArmed
		case s.mapping:
			return errMapping
		}
		defer s.announce()
		return s.save(setting(values))
	}
	if c := s.running.Load(); c == nil || !c.Post(func() { done(save()) }) {
		go done(errors.New("the car is starting or shutting down"))
	}
}

// save writes only settings with which the car has come up, and goes back if it cannot write them.
func (s *settings) save(change change) error {
	config, err := s.store.preview(change)
	if err != nil {
		return err
	}
	old := s.car.build
	if err := s.car.replace(s.c, build{config: config}); err != nil {
		return err
	}
	if err := s.store.commit(change, true); err != nil {
		return errors.Join(err, s.car.replace(s.c, old))
	}
	return nil
}

// stored returns the build that the file describes now.
func (s *settings) stored() build {
	config, problem := s.store.load(s.car.build.config.Name)
	return build{config: config, problem: problem}
}

// adopt puts a stored build in effect, or else the reason that it cannot be.
func (s *settings) adopt(b build) error {
	if err := s.car.replace(s.c, b); err != nil {
		return s.car.replace(s.c, b.failed(err))
	}
	return nil
}

func (s *settings) reread() {
	if now := s.store.version(); now != s.read {
		s.read = now
		b := s.stored()
		if b.problem != nil && b.problem.Error() == s.car.build.problem.Error() {
			return
		}
		if err := s.adopt(b); err != nil {
			s.c.Log().Error("the car's file has changed, and cannot be put in effect", "error", err)
		}
	}
}

// mend runs for as long as there is a problem: it reads a file that was missing
// or broken again, and tries outputs that were out of reach.
func (s *settings) mend() {
	before, began := s.car.problem(), s.c.Now()
	if before == nil {
		return
	}
	s.car.retry()
	if s.car.build.problem != nil && !s.underWay() {
		s.reread()
	}
	if after := s.car.problem(); after == nil || after.Error() != before.Error() {
		s.announce()
	}
	s.mending.Reset(max(mendPeriod, 10*(s.c.Now()-began))) // a slow attempt leaves time for requests
}
