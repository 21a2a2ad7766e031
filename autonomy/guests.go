package autonomy

import (
	"encoding/json"
	"slices"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// travelFormat changes with what pilots exchange, their checkpoints included.
const travelFormat = 1

// description is what must be the same for a pilot on a laptop to stand in for the car's.
type description struct {
	Format int
	Definition
}

func (d Definition) about() string {
	about, _ := json.Marshal(description{travelFormat, d}) // Validate refuses what JSON cannot hold
	return string(about)
}

// Guests is the verticle that gives a [Verticle] to each pilot that only a laptop has.
type Guests struct {
	Chassis topic.Chassis
	Fitted  Needs
	Course  Course

	c       *runtime.Context
	offered []placement.Guest
	seated  map[placement.Guest]*runtime.Deployment
	busy    bool
}

// Start follows the planner's list, and the course that a newcomer will need.
func (g *Guests) Start(c *runtime.Context) error {
	g.c, g.seated = c, map[placement.Guest]*runtime.Deployment{}
	placement.Guests.Subscribe(c, func(m bus.Message[[]placement.Guest]) {
		g.offered = m.Body
		g.reconcile()
	}, bus.LocalOnly())
	NewCourse.Tap(c, func(m bus.Message[Course]) { g.Course = m.Body }, bus.LocalOnly())
	place := func(at topic.Pose) { g.Course.Start = new(poseOf(at)) }
	topic.PilotHint.Tap(c, func(m bus.Message[topic.Pose]) { place(m.Body) })
	topic.PilotPose.Tap(c, func(m bus.Message[topic.Estimate]) { place(m.Body.Pose) })
	return nil
}

// reconcile makes one change at a time, so that a pilot has gone before its namesake comes.
func (g *Guests) reconcile() {
	if g.busy {
		return
	}
	next := func() {
		g.busy = false
		g.reconcile()
	}
	for guest, deployment := range g.seated {
		if !slices.Contains(g.offered, guest) {
			if delete(g.seated, guest); deployment != nil {
				g.busy = true
				g.c.Undeploy(deployment, func(error) { next() })
				return
			}
		}
	}
	for _, guest := range g.offered {
		if _, tried := g.seated[guest]; tried {
			continue
		}
		g.seated[guest] = nil
		var d description
		if json.Unmarshal([]byte(guest.About), &d) != nil || d.Format != travelFormat || d.VerticleName() != guest.Name {
			g.c.Log().Warn("a laptop offers something that this car cannot use", "name", guest.Name)
			continue
		}
		g.busy = true
		v := &Verticle{Definition: d.Definition, Chassis: g.Chassis, Fitted: g.Fitted, Course: g.Course, guestOf: guest.Lender}
		g.c.Deploy(runtime.Spec{Name: guest.Name, Worker: true}, runtime.Use(v), func(deployment *runtime.Deployment, err error) {
			if g.seated[guest] = deployment; err != nil {
				g.c.Log().Warn("a laptop's pilot was refused", "name", guest.Name, "error", err)
			}
			next()
		})
		return
	}
}

func poseOf(p topic.Pose) Pose { return Pose{Point: Point{X: p.X, Y: p.Y}, Yaw: p.Yaw} }
