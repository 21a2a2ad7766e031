package race

import (
	"math"
	"math/rand/v2"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

// How far off a person might be in pointing at the car on a map.
const (
	roughDistance = 0.3  // m
	roughAngle    = 0.15 // rad
)

// CourseOf returns what pilots are told of a world: its track, and roughly where the car stands.
func CourseOf(w *sim.World, random *rand.Rand) autonomy.Course {
	return autonomy.Course{Map: w.Track.Map, Centre: w.Track.Centre, Start: new(roughly(w.Motion().Pose, random))}
}

func roughly(p grid.Pose, random *rand.Rand) grid.Pose {
	off := grid.Direction(2 * math.Pi * random.Float64()).Scale(roughDistance * math.Sqrt(random.Float64()))
	return grid.Pose{Point: p.Add(off), Yaw: p.Yaw + roughAngle*(2*random.Float64()-1)}
}

// Marshal is a verticle that tells the pilots roughly where a simulated car
// has been put down, each time that it is put back on the track.
type Marshal struct{ Track *sim.Track }

// Start waits for the car to be put back.
func (marshal Marshal) Start(c *runtime.Context) error {
	var truth topic.Truth
	// A map that the car made has a frame of its own, in which the true pose means nothing.
	ownMap := false
	autonomy.NewCourse.Tap(c, func(m bus.Message[autonomy.Course]) { ownMap = m.Body.Map != marshal.Track.Map })
	topic.SimTruth.Subscribe(c, func(m bus.Message[topic.Truth]) { truth = m.Body })
	topic.SimReset.Tap(c, func(bus.Message[topic.Empty]) {
		if ownMap {
			return
		}
		c.After(3*topic.Period, func() {
			p := roughly(grid.Pose{Point: grid.Point{X: truth.X, Y: truth.Y}, Yaw: truth.Yaw}, c.Rand())
			_ = topic.PilotHint.Publish(c, topic.Pose{X: p.X, Y: p.Y, Yaw: p.Yaw}) // it keeps the latest
		})
	})
	return nil
}
