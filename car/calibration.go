package car

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car/kit"
	"github.com/carctl/carctl/car/wizard"
	"github.com/carctl/carctl/internal/tomlfile"
	"github.com/carctl/carctl/safety"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

// maxSteps bounds how far a calibration can go back.
const maxSteps = 200

// calibration belongs to the car and not to a client, so a phone that locks can carry on where it was.
type calibration struct {
	asked []wizard.Question // the last is the one shown; empty while none is under way
	shown int               // counts the steps, to tell an answer that comes late
}

func (c *calibration) underWay() bool { return len(c.asked) > 0 }

func (c *calibration) show(asked []wizard.Question) {
	c.asked = asked[max(len(asked)-maxSteps, 0):]
	c.shown++
}

func (c *calibration) step() *topic.Step {
	if !c.underWay() {
		return nil
	}
	step := c.asked[len(c.asked)-1].Step
	step.ID, step.Back = c.shown, len(c.asked) > 1
	return &step
}

// onSetup serves a request that anyone may make of a disarmed car, and its driver while calibrating.
func onSetup[T any](s *settings, t bus.Topic[T], act func(T) error) {
	t.Subscribe(s.c, func(m bus.Message[T]) {
		var err error
		switch driver := s.state.Driver; {
		case driver != 0 && s.state.Status != topic.Calibrating:
			err = errArmed
		case driver != 0 && driver != m.Origin().ID:
			err = safety.ErrSeatTaken
		case s.mapping && !s.underWay():
			err = errMapping
		default:
			err = act(m.Body)
			s.announce()
		}
		if err != nil {
			m.Fail(0, err.Error())
			return
		}
		m.Reply(s.setup())
	})
}

func (c Config) tables() wizard.Tables {
	return wizard.Tables{Steering: c.Steering, Throttle: c.Throttle, Sensors: c.Sensors}
}

func (c Config) with(t wizard.Tables) Config {
	c.Steering, c.Throttle, c.Sensors = t.Steering, t.Throttle, t.Sensors
	return c
}

func (s *settings) begin(topic.Empty) error {
	if !s.underWay() {
		options := wizard.Options{Detect: s.detect, Saves: s.car.options.Path != ""}
		s.show([]wizard.Question{wizard.Begin(s.stored().config.tables(), options)})
	}
	return nil
}

func (s *settings) answer(a topic.Answer) error {
	if !s.underWay() || a.Step != s.shown {
		return errors.New("that step is no longer the one being asked")
	}
	last := len(s.asked) - 1
	if a.Choice == topic.Back && last > 0 {
		return s.goTo(s.asked[:last])
	}
	next, err := s.asked[last].Answer(a.Choice, a.Value)
	switch {
	case err != nil:
		return err
	case next.Done:
		return s.finish(next.Draft)
	}
	return s.goTo(append(s.asked, next))
}

// goTo shows the last of some questions, once its draft is in effect.
func (s *settings) goTo(asked []wizard.Question) error {
	if q := asked[len(asked)-1]; q.Live() {
		if err := s.try(q.Draft.Tables); err != nil {
			return err
		}
	}
	s.show(asked)
	return nil
}

func (s *settings) try(tables wizard.Tables) error {
	now := s.car.build
	if now.draft && reflect.DeepEqual(now.config.tables(), tables) {
		return nil
	}
	config := now.config.with(tables)
	if err := config.Validate(); err != nil {
		return err
	}
	return s.car.replace(s.c, build{config: config, draft: true})
}

func (s *settings) detect(tables wizard.Tables) []sensor.Found {
	if !s.car.options.Board.Physical() {
		return nil
	}
	hardware := sensor.Hardware{SysfsRoot: s.car.options.Guard.Sysfs}
	return sensor.Detect(s.c.Lifetime(), hardware, tables.Sensors, Config{}.with(tables).Outputs()...)
}

// finish edits the owner's file, or starts from the kit's if that is missing or broken.
func (s *settings) finish(d wizard.Draft) error {
	was := s.car.build.config
	err := s.save(func(text []byte, unreadable error) ([]byte, error) {
		from, err := Parse(fileName, text)
		if err = cmp.Or(unreadable, err); err != nil && d.Kit != "" {
			if text, err = kit.Config(d.Kit, was.Name); err == nil {
				from, err = Parse(d.Kit, text)
			}
		}
		if err != nil {
			return nil, err
		}
		to := from.with(d.Tables)
		if to.Hosts == nil {
			to.Hosts = was.Hosts
		}
		values, err := tomlfile.Changes(from, to)
		if err != nil {
			return nil, err
		}
		return tomlfile.SetAll(text, values)
	})
	if err == nil {
		s.show(nil)
	}
	return err
}

func (s *settings) cancel(topic.Empty) error {
	s.show(nil)
	if !s.car.build.draft {
		return nil
	}
	return s.adopt(s.stored())
}
