package record

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Without a simulator, the line lies across the place from which the car set off. These are metres.
const (
	setOff    = 0.15 // from where it stood, before the clock runs
	lineReach = 1.5  // to either side
	leastAway = 2    // from the line, for a lap to count
	greatJump = 2    // between two poses: the car was carried, or found itself elsewhere

	keptLaps = 100
	poseLife = 2 * time.Second
)

// lapTimer takes the simulator's laps, or else times them from a pilot's poses.
type lapTimer struct {
	c      *runtime.Context
	laps   topic.Laps
	unsaid bool

	simulated bool
	truth     topic.Pose
	located   bool
	last      topic.Estimate

	line          grid.Pose
	running, away bool
	began         topic.Tick
}

func (l *lapTimer) start(c *runtime.Context) {
	l.c = c
	topic.SimTruth.Tap(c, func(m bus.Message[topic.Truth]) { l.heardTruth(m.Body) })
	topic.PilotPose.Tap(c, func(m bus.Message[topic.Estimate]) { l.heardPose(m.Body) }, bus.KeepLatest(16))
	topic.PilotHint.Tap(c, func(m bus.Message[topic.Pose]) {
		l.forgetLine()
		l.heardPose(topic.Estimate{Tick: topic.TickAt(c.Now()), Pose: m.Body})
	})
	c.Every(200*time.Millisecond, l.publish)
	c.Every(time.Second, func() { l.unsaid = l.unsaid || l.laps.Laps > 0 }) // for a page that opens later
}

func (l *lapTimer) publish() {
	if l.unsaid {
		l.unsaid = false
		_ = topic.RecordLaps.Publish(l.c, l.laps) // it keeps the latest
	}
}

// pose returns where the car is on the pilots' map.
func (l *lapTimer) pose(trueMap bool) (topic.Pose, bool) {
	if l.simulated && trueMap && (!l.located || l.c.Now()-l.last.Tick.Time() > poseLife) {
		return l.truth, true
	}
	return l.last.Pose, l.located
}

func (l *lapTimer) forgetLine() { l.located = false }

func (l *lapTimer) heardTruth(t topic.Truth) {
	l.simulated, l.truth = true, topic.Pose{X: t.X, Y: t.Y, Yaw: t.Yaw}
	if t.Laps < l.laps.Laps {
		l.laps, l.unsaid = topic.Laps{}, true
	}
	l.laps.LapSeconds, l.unsaid = t.LapSeconds, l.unsaid || t.LapSeconds != l.laps.LapSeconds
	if t.Laps > l.laps.Laps {
		l.laps.Laps = t.Laps - 1
		l.finish(t.LastSeconds)
	}
}

func (l *lapTimer) heardPose(e topic.Estimate) {
	before, located := l.last, l.located
	l.last, l.located = e, true
	if l.simulated {
		return
	}
	if !located || math.Hypot(e.X-before.X, e.Y-before.Y) > greatJump {
		l.line, l.running, l.away, l.laps.LapSeconds = gridPose(e.Pose), false, false, 0
		return
	}
	was, _ := l.fromLine(before.Pose)
	along, across := l.fromLine(e.Pose)
	distance := math.Hypot(along, across)
	if !l.running && distance < setOff {
		l.began = e.Tick
		return
	}
	l.running, l.away, l.unsaid = true, l.away || distance > leastAway, true
	if l.away && was < 0 && along >= 0 && math.Abs(across) <= lineReach {
		crossed := e.Tick - (e.Tick-before.Tick)*topic.Tick(along/(along-was))
		seconds := (crossed - l.began).Time().Seconds()
		l.began, l.away = crossed, false
		l.finish(seconds)
	}
	l.laps.LapSeconds = (e.Tick - l.began).Time().Seconds()
}

func (l *lapTimer) fromLine(p topic.Pose) (along, across float64) {
	sin, cos := math.Sincos(l.line.Yaw)
	x, y := p.X-l.line.X, p.Y-l.line.Y
	return x*cos + y*sin, y*cos - x*sin
}

func (l *lapTimer) finish(seconds float64) {
	kept := l.laps.Times[max(len(l.laps.Times)-keptLaps+1, 0):]
	l.laps.Times = append(slices.Clone(kept), seconds) // the old slice has been sent
	l.laps.Laps++
	l.laps.BestSeconds = min(cmp.Or(l.laps.BestSeconds, seconds), seconds)
	l.unsaid = true
	l.publish()
}
