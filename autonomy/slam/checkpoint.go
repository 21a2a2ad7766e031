package slam

import (
	"slices"

	"github.com/carctl/carctl/internal/checkpoint"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

// shared is how much of the graph a twin has.
type shared struct{ frames, edges, relaxedEdges int }

// Checkpoint returns what a twin needs to carry on: everything, or what has
// changed since the last checkpoint or restore.
func (m *Mapper) Checkpoint(whole bool) []byte {
	if whole {
		m.shared = shared{}
	}
	return checkpoint.Save(m.pass)
}

// Restore takes a twin's checkpoints, in order. After an error, make a new mapper.
func (m *Mapper) Restore(data []byte) error { return checkpoint.Restore(data, m.pass) }

func (m *Mapper) pass(c *checkpoint.Codec) {
	// Relaxing the graph moves all that was there before.
	same := m.shared
	if m.loops.relaxedEdges != same.relaxedEdges {
		same = shared{}
	}
	checkpoint.Tail(c, &m.frames, m.shared.frames, passKeyframe)
	if checkpoint.Counts(c, &same.frames); !c.Require(same.frames <= len(m.frames)) {
		return
	}
	for i := range m.frames[same.frames:] {
		grid.PassPose(c, &m.frames[same.frames+i].pose)
	}
	checkpoint.Tail(c, &m.loops.offsets, same.frames, func(c *checkpoint.Codec, offset *float64) { checkpoint.Floats(c, offset) })
	checkpoint.Tail(c, &m.edges, same.edges, func(c *checkpoint.Codec, e *edge) {
		e.pass(c)
		c.Require(e.from < len(m.frames) && e.to < len(m.frames))
	})
	checkpoint.Counts(c, &m.loops.relaxedEdges, &m.loops.relaxedFrames)
	c.Require(len(m.loops.offsets) == len(m.frames) && m.loops.relaxedEdges <= len(m.edges))
	checkpoint.Flags(c, &m.loops.pending, &m.lapped)
	checkpoint.Floats(c, &m.loops.drift, &m.time, &m.driven.low.X, &m.driven.low.Y, &m.driven.high.X, &m.driven.high.Y)
	for _, pose := range []*grid.Pose{&m.pose, &m.expected, &m.lead} {
		grid.PassPose(c, pose)
	}
	m.predictor.pass(c, m.time)
	if m.shared = (shared{len(m.frames), len(m.edges), m.loops.relaxedEdges}); c.Restoring() {
		m.nearby = nil
	}
}

func passKeyframe(c *checkpoint.Codec, f *keyframe) {
	checkpoint.Floats(c, &f.travelled, &f.sensor.X, &f.sensor.Y)
	checkpoint.Slice(c, &f.spots, func(c *checkpoint.Codec, s *spot) {
		checkpoint.Floats(c, &s.X, &s.Y, &s.normal.X, &s.normal.Y)
		checkpoint.Floats(c, &s.weight)
		checkpoint.Flags(c, &s.post, &s.adjacent, &s.joined)
	})
}

func (e *edge) pass(c *checkpoint.Codec) {
	checkpoint.Counts(c, &e.from, &e.to)
	grid.PassPose(c, &e.step)
	for i := range e.information {
		checkpoint.Floats(c, &e.information[i][0], &e.information[i][1], &e.information[i][2])
	}
	checkpoint.Floats(c, &e.drift)
	checkpoint.Flags(c, &e.slides)
}

// pass leaves out the odometry that is too old to matter after a time.
func (p *predictor) pass(c *checkpoint.Codec, after float64) {
	trail := p.trail[max(slices.IndexFunc(p.trail, func(r reckoning) bool { return r.time > after-odometryStale })-1, 0):]
	checkpoint.Slice(c, &trail, func(c *checkpoint.Codec, r *reckoning) {
		checkpoint.Floats(c, &r.time)
		grid.PassPose(c, &r.pose)
		passMotion(c, &r.velocity)
	})
	if c.Restoring() {
		p.trail = trail
	}
	passMotion(c, &p.velocity)
	checkpoint.Flags(c, &p.measured)
	checkpoint.Floats(c, &p.seen, &p.counted)
}

func passMotion(c *checkpoint.Codec, m *motion.Motion) { checkpoint.Floats(c, &m.Speed, &m.YawRate) }
