package autonomy

import (
	"context"
	"sync"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// making is one call of [Definition.New], and the [Host] of the pilot that it
// makes. Once another has taken its place, it is no longer heard.
type making struct {
	v     *Verticle
	close func() error // nil until it is made
	err   error
}

func (v *Verticle) make() {
	m := &making{v: v}
	v.making, v.trial, v.lost, v.senses.lastTick = m, trial{}, "", 0
	b := brief{Chassis: v.Chassis, Course: v.Course, Params: v.values, Seed: [2]uint64{v.c.Rand().Uint64(), v.c.Rand().Uint64()}, Guest: v.guestOf != ""}
	if b.Guest {
		v.seat.Load(nil, b)
		return
	}
	var closeJob func() error
	runtime.RunBlocking(v.c, func(lifetime context.Context) (*job, error) {
		j, err := newJob(v.Definition, b.setup(m))
		if err == nil {
			closeJob = closeBy(lifetime, j)
		}
		return j, err
	}, func(j *job, err error) {
		if m.close, m.err = closeJob, err; v.making != m {
			m.end()
		} else if err == nil {
			v.seat.Load(j, b)
		}
		v.followUntil = v.c.Now() + settleTime
		v.review()
	})
}

// closeBy returns a job's Close, and calls it if the verticle goes before the job is made.
func closeBy(lifetime context.Context, j *job) func() error {
	closeOnce := sync.OnceValue(j.Close)
	cancel := context.AfterFunc(lifetime, func() { _ = closeOnce() }) // nobody is left to tell
	return func() error {
		cancel()
		return closeOnce()
	}
}

// unmake drops the pilot, so that the next review makes another.
func (v *Verticle) unmake() {
	if v.seat.Unload(); v.making != nil {
		v.making.end()
		v.making = nil
	}
}

// retry makes the pilot again if it had failed.
func (v *Verticle) retry() {
	if v.making != nil && v.making.err != nil {
		v.unmake()
	}
}

func (m *making) end() {
	if m.close == nil {
		return
	}
	if err := m.close(); err != nil {
		m.v.c.Log().Warn("the pilot did not close cleanly", "error", err)
	}
}

// post runs f on the verticle's goroutine, since New runs on another.
func (m *making) post(f func()) {
	m.v.c.Post(func() {
		if m.v.making == m {
			f()
		}
	})
}

func (m *making) ShowPose(tick topic.Tick, p Pose) { m.v.showPose(estimate(tick, p)) }

func (m *making) ShowLine(line topic.Line) { m.post(func() { m.v.showLine(line) }) }

func (m *making) Background(work, done func()) {
	m.post(func() {
		inBackground(m.v.c, work, func(err error) {
			m.post(func() {
				if m.err = err; err != nil {
					m.v.seat.Unload()
				} else {
					done()
				}
			})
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
	v.values = values
	v.retry() // the old values may have been the trouble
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
