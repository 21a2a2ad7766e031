package replay

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	// repeatPeriod keeps a paused or slow replay from looking like a dead link.
	repeatPeriod = 200 * time.Millisecond
	// longestStep slows a replay that the machine cannot keep up with.
	longestStep = 100 * time.Millisecond
)

// shown are the recorded topics that the page is given as they are. None of them is a command.
var shown = addresses(
	topic.CarState, topic.SimTruth, topic.PilotPose, topic.MapPose, topic.SensorFrame, topic.SensorScan,
	topic.SensorOdometry, topic.SensorRange, topic.SensorIMU, topic.SensorBattery, topic.SensorBoard,
)

// player publishes a recording in real time. It is a worker, since it reads the file.
type player struct {
	head    playhead
	maps    atlas
	speed   float64
	playing bool
	begun   bool // a page has come, or somebody has taken the controls

	voice             voice
	stepped, repeated time.Duration
}

func newPlayer(ctx context.Context, r *Recording) (p *player, err error) {
	p = &player{head: playhead{Recording: r}, speed: 1}
	if p.maps, err = newAtlas(ctx, r); err != nil {
		return nil, err
	}
	r.Only(append(addresses(topic.SensorStatus, topic.MapStatus), shown...)...)
	p.head.jump(r.summary.Start)
	return p, nil
}

func (p *player) Start(c *runtime.Context) (err error) {
	if p.voice, err = newVoice(c); err != nil {
		return err
	}
	info := p.head.Info()
	topic.CarInfo.Subscribe(c, func(m bus.Message[topic.Empty]) {
		// Nothing goes by before there is a page to see it.
		p.playing, p.begun = p.playing || !p.begun, true
		m.Reply(topic.Info{Name: cmp.Or(info.Car, "recording"), Simulated: info.Track != nil && p.head.has(topic.SimTruth)})
	})
	topic.SimTrack.Subscribe(c, func(m bus.Message[topic.Empty]) { m.Reply(info.Track) })
	topic.MapList.Subscribe(c, func(m bus.Message[topic.Empty]) { m.Reply(topic.MapNames{}) })
	topic.MapView.Subscribe(c, p.maps.view)
	topic.ReplayControl.Subscribe(c, func(m bus.Message[topic.PlaybackChange]) {
		p.control(m.Body)
		p.publish(c.Now())
		m.Reply(p.status())
	})
	p.stepped = c.Now()
	c.Every(topic.Period, func() { p.step(c.Now()) })
	return nil
}

func (p *player) control(change topic.PlaybackChange) {
	start := p.head.summary.Start
	p.speed, p.playing, p.begun = *cmp.Or(change.Speed, &p.speed), *cmp.Or(change.Playing, &p.playing), true
	if change.Seconds != nil {
		p.head.jump(start + min(time.Duration(*change.Seconds*float64(time.Second)), p.head.Length()))
	} else if p.playing && p.head.ended() {
		p.head.jump(start)
	}
	p.playing = p.playing && !p.head.ended()
}

func (p *player) step(now time.Duration) {
	if p.playing {
		p.head.advance(p.head.at + time.Duration(p.speed*float64(min(now-p.stepped, longestStep))))
		p.playing = !p.head.ended() && p.head.failure() == nil
	}
	p.stepped = now
	p.publish(now)
}

func (p *player) publish(now time.Duration) {
	repeat := now-p.repeated >= repeatPeriod
	for _, address := range shown {
		// The page reckons the car's clock from when the state came.
		if m, ok := p.head.latest[address]; ok && (repeat || p.head.unsaid[address] || address == topic.CarState.Address()) {
			p.voice.say(m)
		}
	}
	clear(p.head.unsaid)
	if repeat {
		p.repeated = now
		recorded, _ := p.head.latest[topic.MapStatus.Address()].Body.(topic.Maps)
		_ = topic.MapStatus.Publish(p.voice, p.maps.status(p.head.at, recorded)) // each keeps the latest
		_ = topic.SensorStatus.Publish(p.voice, p.sensors())
	}
	_ = topic.ReplayStatus.Publish(p.voice, p.status())
}

// sensors lists a camera if, and only if, there are pictures to show.
func (p *player) sensors() topic.Sensors {
	s, _ := p.head.latest[topic.SensorStatus.Address()].Body.(topic.Sensors)
	isCamera := func(s topic.SensorState) bool { return s.Sensor == topic.Camera }
	s.Sensors, s.Lacks = append([]topic.SensorState{}, s.Sensors...), append([]topic.Protection{}, s.Lacks...)
	if !p.head.has(topic.SensorFrame) {
		s.Sensors = slices.DeleteFunc(s.Sensors, isCamera)
	} else if !slices.ContainsFunc(s.Sensors, isCamera) {
		s.Sensors = append(s.Sensors, topic.SensorState{Sensor: topic.Camera, Condition: topic.Working, Reading: "recorded"})
	}
	return s
}

func (p *player) status() topic.Playback {
	h := &p.head
	s := topic.Playback{
		File: filepath.Base(h.path), Seconds: (h.at - h.summary.Start).Seconds(), Length: h.Length().Seconds(),
		Speed: p.speed, Playing: p.playing, Problem: strings.Join(h.Flaws(), " "),
	}
	if epoch := h.Info().Epoch; !epoch.IsZero() {
		s.Recorded = epoch.Add(h.summary.Start).Format(time.RFC3339)
	}
	if err := h.failure(); err != nil {
		s.Problem = "the rest cannot be read: " + err.Error()
	}
	return s
}
