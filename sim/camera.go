package sim

import (
	"context"
	"time"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

// cameraTwin renders off the loop, and hands each picture over as late as a real camera does.
type cameraTwin struct {
	renderer *renderer
	period   time.Duration
	to       sensor.Sink[[]byte]

	due  time.Duration
	busy bool
	hung bool // once it has taken a picture, only opening it again cures this
}

func newCameraTwin(c sensor.CameraConfig, r *renderer, to sensor.Sink[[]byte]) *cameraTwin {
	return &cameraTwin{renderer: r, period: time.Second / time.Duration(c.FPS), to: to}
}

func (t *cameraTwin) step(m *moment) {
	if t.hung = t.hung && t.due > 0 || droppedOut(m.Faults, topic.Camera); t.hung || t.busy || m.elapsed < t.due {
		return
	}
	t.busy, t.due = true, max(t.due, m.elapsed-Step)+t.period
	c, from, ready := m.c, m.motion.Pose, m.c.Now()+sensor.CaptureDelay
	runtime.RunBlocking(c, func(context.Context) ([]byte, error) { return t.renderer.jpeg(from) }, func(picture []byte, err error) {
		if t.busy = false; err != nil {
			t.to.Lost(err)
			return
		}
		c.After(ready-c.Now(), func() { t.to.Put(picture) })
	})
}
