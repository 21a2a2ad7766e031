package slam

import (
	"fmt"
	"math"
	"slices"

	"github.com/carctl/carctl/internal/grid"
)

// mapResolution is the side of a map's cells, in metres.
const mapResolution = 0.05

// Survey is a drive as it was known at one moment. It never changes, so its slow
// methods can run beside the [Mapper].
type Survey struct{ frames []keyframe }

// Survey returns the drive so far.
func (m *Mapper) Survey() Survey { return Survey{slices.Clone(m.frames)} }

// Settle applies the loop closures that are still waiting, which may move [Mapper.Pose].
// Call it before the survey that is to be kept.
func (m *Mapper) Settle() {
	if m.loops.pending {
		m.relax()
	}
}

// Lapped reports whether the car has recognised a place while passing it in the same
// direction as before. [Survey.Circuit] tells whether that was a lap of a circuit.
func (m *Mapper) Lapped() bool { return m.lapped }

// Path returns the driven path, with a pose about every 0.4 m.
func (s Survey) Path() []grid.Pose {
	path := make([]grid.Pose, len(s.frames))
	for i, f := range s.frames {
		path[i] = f.pose
	}
	return path
}

// Map draws the map. It is nil before the first scan.
func (s Survey) Map() *grid.Map {
	if len(s.frames) == 0 {
		return nil
	}
	m := draw(s.frames, mapResolution)
	for i, f := range s.frames[1:] {
		from := s.frames[i].pose
		steps := math.Ceil(f.pose.Sub(from.Point).Norm()/mapResolution) + 1
		for k := 0.0; k <= steps; k++ {
			m.FillDisc(from.Lerp(f.pose.Point, k/steps), trackWidth/2, grid.Free)
		}
	}
	return m
}

// Sketch is a quick [Survey.Map] of at most side cells each way, for watching it grow.
func (s Survey) Sketch(side int) *grid.Map {
	const maxFrames = 500
	if len(s.frames) == 0 {
		return nil
	}
	var some []keyframe
	for i := 0; i < len(s.frames); i += len(s.frames)/maxFrames + 1 {
		some = append(some, s.frames[i])
	}
	return draw(some, max(mapResolution, extent(some).longestSide()/float64(side-1)))
}

// Circuit returns the centre line of the circuit in the survey's map, in the direction
// driven. It fails with [grid.ErrNoCircuit] unless the car has been all the way round.
func (s Survey) Circuit(m *grid.Map) (*grid.Path, error) {
	line, err := grid.FindCircuit(grid.NewField(m))
	if err != nil {
		return nil, err
	}
	// Starting from the end gives the direction of the last lap, if the car turned round.
	place, _ := line.Project(s.frames[len(s.frames)-1].pose.Point)
	progress := 0.0
	for _, f := range slices.Backward(s.frames) {
		before, _ := line.Project(f.pose.Point)
		progress, place = progress+line.Between(before, place), before
		if progress > 0.95*line.Length() {
			return line, nil
		} else if progress < -0.95*line.Length() {
			return line.Reversed(), nil
		}
	}
	return nil, fmt.Errorf("%w that the car has been all the way round; finish the lap", grid.ErrNoCircuit)
}
