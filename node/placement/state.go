package placement

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/carctl/carctl/bus"
)

func (p *Planner) state() State {
	s := State{
		Self: p.Self, Nodes: []string{p.Self}, Placement: map[string]string{},
		Movable: []string{}, Held: []string{}, Links: map[string]Report{},
	}
	for _, link := range p.links {
		s.Nodes = append(s.Nodes, link.Node)
		s.Links[link.Node] = Report{RoundTripMS: math.Round(link.RoundTrip.Seconds()*1e5) / 100}
	}
	for _, l := range p.lenders {
		if report := s.Links[l.node]; l.present {
			report.Note = l.objection(p.c.Now())
			s.Links[l.node] = report
		}
	}
	for _, name := range p.Verticles {
		s.Placement[name] = p.Self
	}
	for _, name := range slices.Sorted(maps.Keys(p.seats)) {
		seat := p.seats[name]
		if l := p.lender(seat.Lender); l != nil {
			s.Placement[name] = l.node
		}
		if seat.Guest {
			continue
		}
		if s.Movable = append(s.Movable, name); slices.Contains(p.Held, name) {
			s.Held = append(s.Held, name)
		}
	}
	return s
}

// outline is what a state must be published for: all but its round trips.
func (p *Planner) outline() string {
	var outline []byte
	for _, link := range p.links {
		outline = append(append(outline, link.Node...), 0)
	}
	for _, name := range slices.Sorted(maps.Keys(p.seats)) {
		outline = append(append(append(outline, name...), p.seats[name].Lender...), 0)
	}
	return string(fmt.Append(outline, p.Held))
}

func (p *Planner) publishState() {
	if outline := p.outline(); outline != p.shown {
		p.shown = outline
		_ = States.Publish(p.c, p.state(), bus.LocalOnly()) // it keeps the latest
	}
}

// publishGuests lists the jobs that this node lacks. Of two lenders of one name, the first keeps it.
func (p *Planner) publishGuests() {
	guests := slices.DeleteFunc(slices.Clone(p.guests), func(g Guest) bool {
		l := p.lender(g.Lender)
		return l == nil || !l.present
	})
	for _, l := range p.lenders {
		for _, name := range slices.Sorted(maps.Keys(l.Kinds)) {
			if l.present && !slices.Contains(p.Verticles, name) && !slices.ContainsFunc(guests, func(g Guest) bool { return g.Name == name }) {
				guests = append(guests, Guest{Name: name, About: l.Kinds[name], Lender: l.Lender})
			}
		}
	}
	if !slices.Equal(guests, p.guests) {
		p.guests = guests
		_ = Guests.Publish(p.c, guests, bus.LocalOnly()) // it keeps the latest
	}
}

func (p *Planner) terms(l *lender) (t Terms) {
	if objection := l.objection(p.c.Now()); objection != "" && (l.wait > 0 || l.link.RoundTrip > goodRoundTrip) {
		t.Notes = append(t.Notes, "this machine gets no new work: "+objection)
	}
	for _, name := range slices.Sorted(maps.Keys(l.Kinds)) {
		switch seat := p.seats[name]; {
		case seat != nil && seat.Lender == l.Lender:
			t.Running = append(t.Running, name)
		case seat != nil && seat.Guest:
			t.Notes = append(t.Notes, "another machine offered "+name+" first; give this one another name")
		case seat != nil && seat.About != l.Kinds[name], seat == nil && slices.Contains(p.Verticles, name):
			t.Notes = append(t.Notes, p.Self+" keeps its own "+name+"; to use this one, update "+p.Self+" or give it another name")
		}
	}
	return t
}
