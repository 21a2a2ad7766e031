package raceline

import (
	"slices"

	"github.com/carctl/carctl/internal/checkpoint"
)

func (p *pilot) Checkpoint() []byte { return checkpoint.Save(p.pass) }

func (p *pilot) Restore(data []byte) error { return checkpoint.Restore(data, p.pass) }

// pass leaves out the lines, which each twin plans for itself, and the obstacles, which each scan shows afresh.
func (p *pilot) pass(c *checkpoint.Codec) {
	p.filter.Pass(c)
	checkpoint.Flags(c, &p.placed)
	checkpoint.Floats(c, &p.found)
	checkpoint.Floats(c, &p.wariness)
	checkpoint.Floats(c, &p.steering.trim, &p.steering.understeer, &p.steering.curvature, &p.pace.speed, &p.pace.accel)
	r, s := &p.route, &p.route.swerve
	checkpoint.Floats(c, &r.place, &r.gone, &s.from, &s.slope, &s.offset, &s.out, &s.by, &s.back)
	checkpoint.Flags(c, &s.brisk)

	options := p.circuit.options
	checkpoint.Floats(c, &options.Margin, &options.Grip)
	line := slices.Index(p.circuit.lines, r.line) + 1 // 0 for none
	if checkpoint.Counts(c, &line); c.Restoring() && c.Require(options.Grip > 0) {
		p.circuit.retune(options)
		if r.line = nil; line > 0 && c.Require(line <= len(p.circuit.lines)) {
			r.line = p.circuit.lines[line-1]
			p.circuit.show(r.line)
		}
	}
}
