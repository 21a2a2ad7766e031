package car

import (
	"context"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// settings answers the page's questions about the car, and saves what it changes.
type settings struct {
	config    Config
	path      string
	simulated bool
}

func (s *settings) Start(c *runtime.Context) error {
	topic.Ping.Subscribe(c, func(m bus.Message[topic.Empty]) { m.Reply(topic.Empty{}) })
	topic.CarInfo.Subscribe(c, func(m bus.Message[topic.Empty]) {
		m.Reply(topic.Info{Name: s.config.Name, Simulated: s.simulated, TrimUS: s.config.Steering.TrimUS})
	})
	topic.CarTrim.Subscribe(c, func(m bus.Message[topic.Trim]) { s.trim(c, m) })
	return nil
}

// trim takes effect only once it is saved, so that the car never differs from its file.
func (s *settings) trim(c *runtime.Context, m bus.Message[topic.Trim]) {
	trimmed := s.config
	trimmed.Steering.TrimUS = m.Body.TrimUS
	runtime.RunBlocking(c, func(context.Context) (Config, error) {
		if err := trimmed.Validate(); err != nil || s.path == "" {
			return trimmed, err
		}
		return Edit(s.path, map[string]any{"steering.trim_us": m.Body.TrimUS})
	}, func(_ Config, err error) {
		if err == nil {
			s.config.Steering.TrimUS = m.Body.TrimUS
			err = topic.SteeringTrim.Publish(c, m.Body)
		}
		if err != nil {
			m.Fail(0, "the trim was not changed: "+err.Error())
			return
		}
		m.Reply(m.Body)
	})
}
