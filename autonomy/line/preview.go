package line

import (
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	watchLife     = 3 * time.Second
	previewPeriod = 190 * time.Millisecond
)

// Preview shows what the pilot would follow, whether or not it is engaged, so
// that a colour can be tried at rest. Deploy it as a worker.
type Preview struct {
	values autonomy.Values
	camera *bus.Consumer[topic.Frame] // nil while nobody watches
	shown  topic.Tick
}

// Start waits for someone to watch.
func (p *Preview) Start(c *runtime.Context) error {
	*p = Preview{values: definition.Defaults()}
	topic.PilotStatus.Tap(c, func(m bus.Message[topic.Pilot]) {
		if m.Body.Name == definition.Name {
			p.values = m.Body.Values
		}
	})
	unwatched := c.After(watchLife, func() {
		if p.camera != nil {
			p.camera.Unsubscribe()
			p.camera = nil
		}
	})
	topic.LineWatch.Subscribe(c, func(bus.Message[topic.Empty]) {
		unwatched.Reset(watchLife)
		if p.camera == nil {
			p.camera = new(topic.SensorFrame.Subscribe(c, func(m bus.Message[topic.Frame]) { p.show(c, m.Body) }))
		}
	})
	return nil
}

func (p *Preview) show(c *runtime.Context, frame topic.Frame) {
	if (frame.Tick - p.shown).Time() < previewPeriod {
		return
	}
	p.shown = frame.Tick
	marks, _ := detect(frame, p.values, nil) // an error leaves none, which is what is shown
	sighting := topic.Sighting{Tick: frame.Tick, Points: make([]topic.Point, len(marks))}
	for i, m := range marks {
		sighting.Points[i], sighting.Metres = m.shown, m.Norm()
	}
	_ = topic.LineSeen.Publish(c, sighting) // only for show
}
