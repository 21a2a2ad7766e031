package autonomy

import (
	"context"
	"math/rand/v2"

	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// brief is a [Setup] as it travels.
type brief struct {
	Chassis topic.Chassis
	Course  Course
	Params  Values
	Seed    [2]uint64
	Guest   bool // the car has no twin of the pilot, and so must be shown its lines
}

func (b brief) setup(host Host) Setup {
	return Setup{Chassis: b.Chassis, Course: b.Course, Params: b.Params, Rand: rand.New(rand.NewPCG(b.Seed[0], b.Seed[1])), Host: host}
}

// Lend describes a pilot that this machine can run for a car.
func Lend(d Definition) placement.Kind {
	return placement.NewKind(d.VerticleName(), d.about(), func(c *runtime.Context, b brief) (placement.Job[Input, outcome], error) {
		l := &lent{c: c, guest: b.Guest}
		var err error
		l.job, err = newJob(d, b.setup(l))
		return l, err
	})
}

// lent is a job on a laptop, and the [Host] of its pilot.
type lent struct {
	*job
	c      *runtime.Context
	guest  bool
	pose   *topic.Estimate // these two go with the next outcome
	line   *topic.Line
	failed error
}

func (l *lent) Step(in Input) outcome {
	if l.failed != nil {
		return outcome{Trouble: "cannot drive: " + l.failed.Error()}
	}
	out := l.job.Step(in)
	out.Pose, out.Line, l.pose, l.line = l.pose, l.line, nil, nil
	return out
}

func (l *lent) ShowPose(tick topic.Tick, p Pose) { l.pose = new(estimate(tick, p)) }

func (l *lent) ShowLine(line topic.Line) {
	if l.guest {
		l.line = &line
	}
}

func (l *lent) Background(work, done func()) {
	inBackground(l.c, work, func(err error) {
		if l.failed = err; err == nil {
			done()
		}
	})
}

func inBackground(c *runtime.Context, work func(), done func(error)) {
	runtime.RunBlocking(c, func(context.Context) (struct{}, error) {
		work()
		return struct{}{}, nil
	}, func(_ struct{}, err error) { done(err) })
}

func estimate(tick topic.Tick, p Pose) topic.Estimate {
	return topic.Estimate{Tick: tick, Pose: topic.Pose{X: p.X, Y: p.Y, Yaw: p.Yaw}}
}
