package slam

import (
	"math"
	"slices"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

const (
	closureEvery = 3  // keyframes from one attempt to the next
	recentFrames = 8  // are matched,
	placeFrames  = 12 // against this many on each side of an old one
	// maxDrift is the widest search. A lap that drifts further does not close.
	maxDrift = 10.0 // m
	// sureDrift is too little to mistake one lane for another.
	sureDrift = 0.6 // m
	samePlace = 2.5 // m
)

// loops is the state of the search for places seen before.
type loops struct {
	// The drift of a keyframe, as seen from the newest, is its offset plus drift.
	offsets []float64
	drift   float64
	// Edges and keyframes when the graph was last relaxed.
	relaxedEdges, relaxedFrames int
	pending                     bool
}

func (l *loops) addKeyframe(drift float64) {
	l.drift += drift
	l.offsets = append(l.offsets, -l.drift)
}

// closeLoop looks for the newest keyframe among the old ones.
func (m *Mapper) closeLoop() {
	count := len(m.frames)
	if count%closureEvery != 0 {
		return
	}
	if old, ok := m.likelyPlace(); ok {
		if e, ok := m.recognise(old); ok {
			m.edges, m.loops.pending = append(m.edges, e), true
			m.lapped = m.lapped || !e.slides && e.step.Norm() < samePlace && math.Abs(e.step.Yaw) < 1
		}
	}
	// Waiting for the graph to grow by a share keeps the total work in proportion to the drive.
	if m.loops.pending && count-m.loops.relaxedFrames > m.loops.relaxedFrames/32 {
		m.relax()
	}
}

func (m *Mapper) relax() {
	relax(m.frames, m.edges, m.loops.relaxedEdges)
	m.loops = loops{offsets: drifts(len(m.frames), m.edges), relaxedEdges: len(m.edges), relaxedFrames: len(m.frames)}
}

func (m *Mapper) windowAbout(old int) window {
	drift := m.loops.offsets[old] + m.loops.drift
	return window{min(0.3+drift, maxDrift), min(0.06+0.08*drift, 0.5)}
}

// likelyPlace picks the old keyframe that most likely saw what the newest sees.
func (m *Mapper) likelyPlace() (old int, ok bool) {
	here, least := m.newest().pose, math.Inf(1)
	for i, f := range m.frames[:max(len(m.frames)-trackedFrames-placeFrames, 0)] {
		distance := f.pose.Sub(here.Point).Norm()
		if distance > samePlace+m.windowAbout(i).metres {
			continue
		}
		if cost := distance + 2*math.Abs(grid.WrapAngle(f.pose.Yaw-here.Yaw)); cost < least {
			old, least, ok = i, cost, true
		}
	}
	return old, ok
}

// recognise matches the newest keyframes against those about an old one. A wrong
// closure ruins a map, and a missed one is tried again, so it refuses when in doubt.
func (m *Mapper) recognise(old int) (edge, bool) {
	frames, origin := m.frames[max(old-placeFrames, 0):old+placeFrames+1], m.frames[old].pose
	seen := gather(m.frames[len(m.frames)-recentFrames:], m.newest().pose, 2*pointSpacing).spots
	place := gather(frames, origin, 1.5*pointSpacing)
	within, guess := m.windowAbout(old), motion.Between(origin, m.newest().pose)
	starts := []grid.Pose{guess}
	if within.metres > sureDrift {
		starts = append(starts, place.search(seen, guess, within, 5)...)
	}
	flat := slices.DeleteFunc(slices.Clone(seen), func(s spot) bool { return s.post })
	var floor *grid.Map
	var plausible []match
	best := match{slides: true}
	for _, start := range starts {
		found := place.align(seen, start, trust(1, 0.5))
		// Posts come in rows, such as cones or the joints of a barrier, and so do not tell places apart.
		onWalls, _ := place.compare(flat, found.pose, spotError)
		found.slides = found.slides || onWalls.slides
		if found.share < 0.5 || !m.believable(old, guess, found) {
			continue
		}
		if floor == nil {
			floor = draw(frames, 0.1)
		}
		if place.contradictions(seen, found.pose, floor, origin) > found.fits/12 {
			continue
		}
		if plausible = append(plausible, found); found.fits > best.fits && found.slides == best.slides || best.slides && !found.slides {
			best = found
		}
	}
	for _, rival := range plausible {
		if rival.slides == best.slides && rival.pose.Sub(best.pose.Point).Norm() > distinct && rival.share > 0.85*best.share {
			return edge{}, false
		}
	}
	information := stepInformation(best.information, trust(maxDrift, 1), 0.02, 0.005)
	e := edge{from: old, to: len(m.frames) - 1, step: best.pose, information: information, drift: information.doubt(), slides: best.slides}
	return e, best.fits >= minSpots
}

// believable reports whether the car can have drifted from a guess to a match, both
// in the frame of an old keyframe. The next lane of a track looks just like this one.
func (m *Mapper) believable(old int, guess grid.Pose, found match) bool {
	correction, drift := found.pose.Sub(guess.Point), m.windowAbout(old).metres
	size, oncoming := correction.Norm(), math.Abs(found.pose.Yaw) > 2
	switch {
	case size > drift, oncoming && size > 2*sureDrift:
		return false
	case found.slides:
		return size < sureDrift && (!oncoming || drift < sureDrift)
	case size < sureDrift:
		return true
	}
	// A featureless straight leaves doubt along it, but not across it.
	direction, allowed := correction.Angle()+m.frames[old].pose.Yaw, sureDrift
	for _, e := range m.edges {
		if e.from >= old && !e.closesLoop() {
			allowed += e.driftAlong(direction - m.frames[e.to].pose.Yaw)
		}
	}
	return size < allowed
}

// contradictions counts the spots that would stand on open floor. The floor's map is
// in the world, where the walls' frame is at origin.
func (w *walls) contradictions(spots []spot, at grid.Pose, floor *grid.Map, origin grid.Pose) (count int) {
	turn := grid.Direction(at.Yaw)
	for _, s := range spots {
		s = s.moved(at.Point, turn)
		if behind := s.Sub(s.normal.Scale(0.15)); floor.IsFree(origin.ToWorld(behind)) && w.nearest(s, 0.2) == nil {
			count++
		}
	}
	return count
}
