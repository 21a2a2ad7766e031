package placement

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

const (
	reviewPeriod = 50 * time.Millisecond
	// offerLife is how long a lender may go without repeating its offer.
	offerLife = 3 * time.Second
	// The most lenders that are remembered, and the most kinds that one may offer.
	maxLenders, maxKinds = 64, 64
)

// Planner is the verticle that decides where jobs run. Deploy it before their verticles.
type Planner struct {
	// Self names this node, and Links lists the others. Links may be nil.
	Self  string
	Links func() []Link
	// Verticles names those of this node. A planner with none only reports the nodes.
	Verticles []string
	// Held names the movable verticles that stay at home.
	Held []string
	// Save, if set, keeps a changed Held for the next start. It may block.
	Save func(held []string) error

	c       *runtime.Context
	links   []Link
	seats   map[string]*place
	lenders []*lender // oldest first
	guests  []Guest
	shown   string // what the last state said, less its figures
	ticker  *bus.Timer
}

// place is a seat as the planner knows it.
type place struct {
	standing
	assigned string
}

type lender struct {
	offer
	credit
	node    string
	heard   time.Duration
	present bool
}

// Start publishes the state, and costs next to nothing until a lender comes.
func (p *Planner) Start(c *runtime.Context) error {
	p.c, p.seats = c, map[string]*place{}
	if len(p.Verticles) > 0 {
		offers.Subscribe(c, p.hearOffer)
		standings.Subscribe(c, p.hearStanding, bus.LocalOnly())
		Holds.Subscribe(c, p.hold, bus.LocalOnly())
	}
	bus.Disconnected.Subscribe(c, func(m bus.Message[struct{}]) {
		if m.Origin().Kind == bus.Node {
			p.review()
		}
	}, bus.LocalOnly())
	c.Every(time.Second, func() {
		p.shown = ""
		p.review()
	})
	p.ticker = c.After(0, p.review)
	return States.Claim(c)
}

func (p *Planner) lender(id string) *lender {
	if i := slices.IndexFunc(p.lenders, func(l *lender) bool { return l.Lender == id }); i >= 0 {
		return p.lenders[i]
	}
	return nil
}

func (p *Planner) hearOffer(m bus.Message[offer]) {
	if m.Body.Lender == "" || len(m.Body.Kinds) > maxKinds {
		m.Reply(Terms{Notes: []string{fmt.Sprintf("a node may offer up to %d verticles", maxKinds)}})
		return
	}
	l := p.lender(m.Body.Lender)
	if l == nil {
		if len(p.lenders) >= maxLenders {
			p.lenders = slices.DeleteFunc(p.lenders, func(l *lender) bool { return !l.present })
		}
		if len(p.lenders) >= maxLenders {
			m.Reply(Terms{Notes: []string{fmt.Sprintf("%d nodes have joined already", maxLenders)}})
			return
		}
		l = &lender{credit: credit{steadySince: p.c.Now()}}
		p.lenders = append(p.lenders, l)
	}
	l.offer, l.node, l.heard = m.Body, m.Origin().Name, p.c.Now()
	p.review()
	m.Reply(p.terms(l))
}

func (p *Planner) hearStanding(m bus.Message[standing]) {
	st := m.Body
	seat := p.seats[st.Name]
	if seat == nil {
		seat = new(place)
		p.seats[st.Name] = seat
	}
	seat.standing = st
	if l := p.lender(st.Left); l != nil && !st.Guest && seat.assigned == st.Left {
		p.c.Log().Warn("a verticle came home", "name", st.Name, "from", l.node, "because", st.Fault)
		p.assign(seat, "")
		l.fail(p.c.Now(), "it failed "+st.Name+" ("+st.Fault+")")
	}
	if st.Gone {
		delete(p.seats, st.Name)
	}
	p.review()
}

func (p *Planner) hold(m bus.Message[Hold]) {
	name := m.Body.Verticle
	if seat := p.seats[name]; seat == nil || seat.Guest {
		m.Fail(0, fmt.Sprintf("%.64q cannot move; those that can are %v", name, p.state().Movable))
		return
	}
	held := slices.DeleteFunc(slices.Clone(p.Held), func(other string) bool { return other == name })
	if m.Body.Held {
		held = append(held, name)
	}
	p.Held = held
	if p.review(); p.Save == nil {
		m.Reply(p.state())
		return
	}
	runtime.RunBlocking(p.c, func(context.Context) (struct{}, error) { return struct{}{}, p.Save(held) }, func(_ struct{}, err error) {
		if err != nil {
			m.Fail(0, "the choice is in effect, but was not saved: "+err.Error())
		} else {
			m.Reply(p.state())
		}
	})
}

func (p *Planner) review() {
	now := p.c.Now()
	if p.Links != nil {
		p.links = p.Links()
	}
	for _, l := range p.lenders {
		p.judge(now, l)
	}
	for _, name := range slices.Sorted(maps.Keys(p.seats)) {
		if seat := p.seats[name]; !seat.Guest {
			p.seat(now, seat)
		}
	}
	p.lenders = slices.DeleteFunc(p.lenders, func(l *lender) bool { return now-l.heard > forgiveness })
	p.publishGuests()
	p.publishState()
	if slices.ContainsFunc(p.lenders, func(l *lender) bool { return l.present }) {
		p.ticker.Reset(reviewPeriod)
	}
}

// judge takes a lender's work away if it has gone, or its link is bad.
func (p *Planner) judge(now time.Duration, l *lender) {
	var link Link
	i := slices.IndexFunc(p.links, func(link Link) bool { return link.Node == l.node })
	if i >= 0 {
		link = p.links[i]
	}
	l.present = i >= 0 && !l.Leaving && now-l.heard < offerLife
	trouble := l.observe(now, link, l.present)
	if trouble == "" {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.seats)) {
		if seat := p.seats[name]; seat.assigned == l.Lender {
			p.assign(seat, "")
			l.fail(now, trouble)
		}
	}
}

// seat leaves a job where it is, or gives one that is at home to the lender with the fewest.
func (p *Planner) seat(now time.Duration, seat *place) {
	if slices.Contains(p.Held, seat.Name) {
		p.assign(seat, "")
		return
	}
	if seat.assigned != "" {
		return
	}
	var best *lender
	for _, l := range p.lenders {
		if l.Kinds[seat.Name] == seat.About && l.objection(now) == "" && (best == nil || p.load(l) < p.load(best)) {
			best = l
		}
	}
	if best != nil {
		p.assign(seat, best.Lender)
	}
}

func (p *Planner) load(l *lender) (jobs int) {
	for _, seat := range p.seats {
		if seat.assigned == l.Lender {
			jobs++
		}
	}
	return jobs
}

func (p *Planner) assign(seat *place, lender string) {
	if seat.assigned != lender {
		seat.assigned = lender
		_ = assignments(seat.Name).Send(p.c, lender, bus.LocalOnly()) // a seat that has gone needs none
	}
}
