package autonomy

import (
	"context"
	"math/rand/v2"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// making is one call of [Definition.New], and the [Host] of the pilot that it
// makes. Once another has taken its place, it is no longer heard.
type making struct {
	v     *Verticle
	pilot Pilot // nil until it is made
	err   error
}

func (v *Verticle) make() {
	m := &making{v: v}
	v.making, v.trial, v.lost, v.senses.lastTick = m, trial{}, nil, 0
	seeds := v.c.Rand()
	setup := Setup{Chassis: v.Chassis, Course: v.Course, Params: v.values, Rand: rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64())), Host: m}
	runtime.RunBlocking(v.c, func(context.Context) (Pilot, error) { return v.Definition.New(setup) }, func(pilot Pilot, err error) {
		if m.err = err; err == nil {
			m.pilot = pilot
		}
		v.followUntil = v.c.Now() + settleTime
		v.review()
	})
}

// post runs f on the verticle's goroutine, since New runs on another.
func (m *making) post(f func()) {
	m.v.c.Post(func() {
		if m.v.making == m {
			f()
		}
	})
}

func (m *making) ShowPose(tick topic.Tick, p Pose) {
	estimate := topic.Estimate{Pilot: m.v.Definition.Name, Tick: tick, Pose: topic.Pose{X: p.X, Y: p.Y, Yaw: p.Yaw}}
	_ = topic.PilotPose.Publish(m.v.c, estimate) // only for show
}

func (m *making) ShowLine(line topic.Line) { m.post(func() { m.v.showLine(line) }) }

func (m *making) Background(work, done func()) {
	m.post(func() {
		runtime.RunBlocking(m.v.c, func(context.Context) (struct{}, error) {
			work()
			return struct{}{}, nil
		}, func(_ struct{}, err error) {
			if err != nil {
				m.pilot, m.err = nil, err
			} else {
				m.post(done)
			}
		})
	})
}

func (v *Verticle) showLine(line topic.Line) {
	v.line = line
	v.lines++
	v.publishStatus()
}

func (v *Verticle) status() topic.Pilot {
	d := v.Definition
	return topic.Pilot{
		Offer: v.offer, Summary: d.Summary, UsesMap: d.Needs&TrackMap != 0, Params: d.Params, Values: v.values,
		TopSpeed: v.Chassis.SpeedAt(v.state.Limit), Line: v.lines,
	}
}

func (v *Verticle) publishStatus() { _ = topic.PilotStatus.Publish(v.c, v.status()) } // repeated each second

func (v *Verticle) tune(m bus.Message[topic.Tuning]) {
	values, err := v.Definition.Tune(v.values, m.Body.Values)
	if err != nil {
		m.Fail(0, err.Error())
		return
	}
	if v.values = values; v.making != nil && v.making.err != nil {
		v.making = nil // the old values may have been the trouble
	}
	v.publishStatus()
	if !m.Body.Save || v.Save == nil {
		m.Reply(v.status())
		return
	}
	runtime.RunBlocking(v.c, func(context.Context) (struct{}, error) { return struct{}{}, v.Save(m.Body.Values) }, func(_ struct{}, err error) {
		if err != nil {
			m.Fail(0, "the values are in use, but were not saved: "+err.Error())
			return
		}
		m.Reply(v.status())
	})
}
