package sensor

import (
	"errors"
	"io"
	"time"

	"github.com/carctl/carctl/topic"
)

// CaptureDelay is how old a picture is taken to be when it arrives, since the
// stream carries no times. It is an estimate of exposure and encoding.
const CaptureDelay = 40 * time.Millisecond

const (
	// After a stall this long, pictures that follow each other within a burst were buffered.
	cameraStall = 300 * time.Millisecond
	cameraBurst = 10 * time.Millisecond
)

// cameraStream turns a camera's bytes into frames.
type cameraStream struct {
	view   topic.View
	parser mjpegParser
	last   time.Duration // when a picture last arrived
	behind bool
}

// feed returns the newest picture, unless that is part of a backlog.
func (c *cameraStream) feed(now time.Duration, batch []arrival[[]byte]) (frame topic.Frame, fresh bool) {
	for _, read := range batch {
		c.parser.feed(read.item, func(picture []byte) {
			gap := read.at - c.last
			c.last, c.behind = read.at, gap > cameraStall || c.behind && gap < cameraBurst
			frame = topic.Frame{Tick: topic.TickAt(max(read.at-CaptureDelay, 0)), View: c.view, JPEG: picture}
			fresh = !c.behind && now-read.at <= cameraStall
		})
	}
	return frame, fresh
}

func cameraDriver(c CameraConfig, devices Devices) *supervisor {
	return &supervisor{
		startup: 8 * time.Second, silence: time.Second,
		silent: errors.New("the camera stopped sending pictures, and is being restarted; if this goes on, check its cable"),
		open: func(s *session) (io.Closer, error) {
			stream := &cameraStream{view: c.View(), last: s.c.Now()}
			return devices.Camera(c, listen(s, func(batch []arrival[[]byte]) {
				if frame, fresh := stream.feed(s.c.Now(), batch); fresh {
					_ = topic.SensorFrame.Publish(s.c, frame) // consumers keep the latest
					s.alive()
				}
			}))
		},
	}
}
