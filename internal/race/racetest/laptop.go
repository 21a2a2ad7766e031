package racetest

import (
	"strings"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
)

// Laptop is a lender on the car's own bus, behind a modelled link.
type Laptop struct {
	RoundTrip time.Duration
	Terms     placement.Terms // the latest
	State     placement.State // likewise
	Orders    int             // that have reached it, or will

	now         func() time.Duration
	deployment  *runtime.Deployment
	froze, thaw time.Duration
}

const laptopName = "laptop"

// Link is a change for [Sit] that shows the laptop to the car's planner.
func (l *Laptop) Link(o *car.Options) {
	o.Links = func() []placement.Link {
		if l.deployment == nil {
			return nil
		}
		link := placement.Link{Node: laptopName, RoundTrip: l.RoundTrip}
		if l.now() < l.thaw {
			link.Silence = l.now() - l.froze
		}
		return []placement.Link{link}
	}
}

// Join lends the laptop to the car in a runtime.
func (l *Laptop) Join(rt *runtime.Runtime, kinds []placement.Kind) (err error) {
	if l.now == nil {
		l.now = rt.Now
		watcher := rt.Bus().Endpoint(bus.EndpointOptions{Name: "watcher"})
		placement.States.Subscribe(watcher, func(m bus.Message[placement.State]) { l.State = m.Body })
		rt.Bus().InterceptOutbound(func(d *bus.Delivery) error {
			if strings.HasPrefix(d.Address, "placement.run.") && !d.Reply {
				l.Orders++
				d.Delay = max(l.thaw-rt.Now(), 0) + l.RoundTrip
			}
			return nil
		})
	}
	lender := &placement.Lender{Kinds: kinds, Told: func(t placement.Terms) { l.Terms = t }}
	l.deployment, err = rt.Deploy(runtime.Spec{Name: laptopName}, runtime.Use(lender))
	return err
}

// Freeze holds back all that is sent to the laptop, and delivers it afterwards.
func (l *Laptop) Freeze(d time.Duration) { l.froze, l.thaw = l.now(), l.now()+d }

// Leave ends the laptop's program.
func (l *Laptop) Leave() error {
	leaving := l.deployment
	l.deployment = nil
	return leaving.Undeploy()
}

// Runs reports whether the car says that a verticle is on the laptop.
func (l *Laptop) Runs(verticle string) bool { return l.State.Placement[verticle] == laptopName }

// Runtime returns the car's runtime.
func (s *Seat) Runtime() *runtime.Runtime { return s.rt }
