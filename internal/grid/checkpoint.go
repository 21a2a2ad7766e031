package grid

import (
	"github.com/carctl/carctl/internal/checkpoint"
)

// PassPoint lists a point in a checkpoint.
func PassPoint(c *checkpoint.Codec, p *Point) { checkpoint.Floats(c, &p.X, &p.Y) }

// PassPose lists a pose in a checkpoint.
func PassPose(c *checkpoint.Codec, p *Pose) { checkpoint.Floats(c, &p.X, &p.Y, &p.Yaw) }

// MarshalBinary gives the map in runs of equal cells, for another machine.
func (m *Map) MarshalBinary() ([]byte, error) { return checkpoint.Save(m.pass), nil }

// UnmarshalBinary is the inverse of [Map.MarshalBinary].
func (m *Map) UnmarshalBinary(data []byte) error { return checkpoint.Restore(data, m.pass) }

func (m *Map) pass(c *checkpoint.Codec) {
	checkpoint.Counts(c, &m.width, &m.height)
	checkpoint.Floats(c, &m.resolution)
	if PassPose(c, &m.origin); !c.Require(m.resolution > 0 && int64(m.width)*int64(m.height) <= MaxCells) {
		return
	}
	if c.Restoring() {
		*m = *New(m.width, m.height, m.resolution, m.origin)
	}
	for rest := m.cells; len(rest) > 0; {
		cell, run := rest[0], 1
		for !c.Restoring() && run < len(rest) && rest[run] == cell {
			run++
		}
		checkpoint.Counts(c, &cell)
		if checkpoint.Counts(c, &run); !c.Require(cell <= Occupied && run > 0 && run <= len(rest)) {
			return
		}
		for i := 0; c.Restoring() && i < run; i++ {
			rest[i] = cell
		}
		rest = rest[run:]
	}
}

// MarshalBinary gives the path's points, for another machine.
func (p *Path) MarshalBinary() ([]byte, error) {
	points := p.Points()
	return checkpoint.Save(func(c *checkpoint.Codec) { checkpoint.Slice(c, &points, PassPoint) }), nil
}

// UnmarshalBinary is the inverse of [Path.MarshalBinary].
func (p *Path) UnmarshalBinary(data []byte) error {
	var points []Point
	if err := checkpoint.Restore(data, func(c *checkpoint.Codec) { checkpoint.Slice(c, &points, PassPoint) }); err != nil {
		return err
	}
	path, err := NewPath(points)
	if err == nil {
		*p = *path
	}
	return err
}
