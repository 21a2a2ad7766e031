// Package slam builds a map from lidar scans, with odometry or without.
//
// Each scan is matched against the last few that were kept. When the car comes back
// to a place, that match joins a pose graph, which spreads the drift over the loop.
// The world's origin is the car's pose at the first scan. The same input always
// gives the same map.
package slam

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

// The limits of one map.
const (
	// maxKeyframes is about 2 km of driving, or less with many turns.
	maxKeyframes = 5000
	// maxSpan bounds the driven area on each side, in metres.
	maxSpan = 200
)

// Errors of [Mapper.AddScan].
var (
	// ErrFull means that the drive has reached a limit. The map so far is still good.
	ErrFull = fmt.Errorf("the map is at its limit of about 2 km of driving, within %d m by %d m", maxSpan, maxSpan)
	// ErrBlind means that the scan was skipped.
	ErrBlind = errors.New("the lidar sees too few walls")
)

const (
	// A scan is kept after the car has moved or turned this far.
	keyframeMetres, keyframeRadians = 0.4, 0.3
	// trackedFrames is how many keyframes each scan is matched against.
	trackedFrames = 20
	minSpots      = 15
)

// Mapper builds one map. Its zero value is ready to use.
type Mapper struct {
	// Body is the car, whose own returns are ignored.
	Body topic.Chassis

	unskewer  motion.Cloud
	predictor predictor
	frames    []keyframe
	edges     []edge
	loops     loops
	driven    bounds
	lapped    bool
	shared    shared

	// All in the frame of the newest keyframe, so that relaxing the graph carries them along.
	nearby   *walls    // nil after a restore
	pose     grid.Pose // halfway through the last scan
	expected grid.Pose // the same, had no scan corrected it

	time float64   // s, of pose
	lead grid.Pose // from pose to the end of that scan
}

// AddOdometry takes a reading of the car's motion since the last one. Give it before
// the scans that it covers. A car that has none is mapped from its scans alone.
func (m *Mapper) AddOdometry(o topic.Odometry) { m.predictor.addOdometry(o, true) }

// AddEstimate is [Mapper.AddOdometry] for motion that was not measured, but estimated
// from the throttle and the steering. It may be out by a factor of two.
func (m *Mapper) AddEstimate(o topic.Odometry) { m.predictor.addOdometry(o, false) }

// AddScan takes the next scan. One that is no newer than the last is ignored.
func (m *Mapper) AddScan(scan topic.Scan) error {
	if len(m.frames) >= maxKeyframes || m.driven.longestSide() > maxSpan {
		return ErrFull
	}
	end, sweep := seconds(scan.Tick), math.Abs(scan.TimeStep)/1000*float64(len(scan.Ranges))
	now := end - sweep/2
	if len(m.frames) > 0 && now <= m.time {
		return nil
	}
	var moving motion.Motion
	if sweep > 0 {
		moving = steady(m.predictor.step(end-sweep, end), sweep)
	}
	// In the frame of halfway through the sweep, an error in the motion moves the match least.
	lead, points := moving.Over(sweep/2), m.unskewer.Points(scan, moving, m.Body)
	for i, p := range points {
		points[i] = lead.ToWorld(p)
	}
	reach := min(0.99*cmp.Or(scan.MaxRange, maxRange), maxRange)
	seen := newCloud(points, grid.Point{X: scan.X, Y: scan.Y}, math.Abs(scan.AngleStep), reach)
	switch {
	case len(seen.spots) < minSpots:
		return ErrBlind
	case len(m.frames) == 0:
		m.keep(keyframe{cloud: seen}, 0)
	default:
		m.track(seen, now)
	}
	m.time, m.lead = now, lead
	return nil
}

// Pose returns where the car was at the tick of the last scan.
func (m *Mapper) Pose() grid.Pose {
	return motion.Compose(motion.Compose(m.newest().pose, m.pose), m.lead)
}

// Travelled returns the length of the driven path, in metres.
func (m *Mapper) Travelled() float64 { return m.newest().travelled + m.pose.Norm() }

func (m *Mapper) newest() keyframe {
	if len(m.frames) == 0 {
		return keyframe{}
	}
	return m.frames[len(m.frames)-1]
}

func (m *Mapper) track(seen cloud, now float64) {
	if m.nearby == nil {
		m.gatherNearby()
	}
	step := m.predictor.step(m.time, now)
	guess := motion.Compose(m.pose, step)
	metres, radians := m.predictor.error(step, m.time, now)
	found := m.nearby.align(seen.spots, guess, trust(metres, radians))
	// After a jolt, or a gap in the scans, the guess may be too far out to slide into place.
	if found.share < 0.7 {
		within := window{min(0.3+3*metres, 2), min(0.2+3*radians, 1.5)}
		for _, start := range m.nearby.search(seen.spots, guess, within, 2) {
			other := m.nearby.align(seen.spots, start, trust(within.metres, within.radians))
			if other.share > found.share+0.2 && other.fits > found.fits+minSpots {
				found = other
			}
		}
	}
	m.predictor.learnVelocity(motion.Between(m.pose, found.pose), now-m.time)
	m.pose, m.expected = found.pose, motion.Compose(m.expected, step)
	moved := max(m.pose.Norm()/keyframeMetres, math.Abs(m.pose.Yaw)/keyframeRadians)
	// Where much of the view is new, it is kept sooner.
	if moved >= 1 || moved >= 0.3 && found.share < 0.7 {
		m.extend(seen, found, now)
	}
}

// extend adds the car's pose to the graph.
func (m *Mapper) extend(seen cloud, found match, now float64) {
	distance, unseenError := m.pose.Norm(), m.predictor.scaleError(now)
	if !found.slides && m.predictor.hasOdometry(now) {
		m.predictor.learnScale(distance, m.expected.Norm())
	}
	information := stepInformation(found.information, trust(0.01+unseenError*distance, 0.1), 0.007, 0.003)
	drift := driftShare*distance + doubtShare*information.doubt()
	last := len(m.frames) - 1
	m.edges = append(m.edges, edge{from: last, to: last + 1, step: m.pose, information: information, drift: drift})
	m.keep(keyframe{seen, motion.Compose(m.newest().pose, m.pose), m.Travelled()}, drift)
	m.closeLoop()
}

func (m *Mapper) keep(f keyframe, drift float64) {
	m.frames = append(m.frames, f)
	m.loops.addKeyframe(drift)
	m.driven.include(f.pose.Point)
	m.gatherNearby()
	m.pose, m.expected = grid.Pose{}, grid.Pose{}
}

func (m *Mapper) gatherNearby() {
	m.nearby = gather(m.frames[max(len(m.frames)-trackedFrames, 0):], m.newest().pose, pointSpacing)
}

// stepInformation joins what a match and a prior say of a step, and adds the standard
// deviations below which no match is believed.
func stepInformation(matched, prior matrix, metres, radians float64) matrix {
	return matched.plus(prior).inverse().plus(trust(metres, radians).inverse()).inverse()
}
