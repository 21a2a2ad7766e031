package sensor

import (
	"math"
	"slices"
	"time"

	"github.com/carctl/carctl/topic"
)

// point is one reading of a lidar.
type point struct {
	degrees float64 // clockwise from the sensor's front
	metres  float64 // 0 for no return
}

const (
	scanEvery = 40 * time.Millisecond
	// maxPause is the longest break in the points after which the rest of the turn is still used.
	maxPause = 80 * time.Millisecond
	// maxTurn is the longest that a turn may take: slower than this, the motor has stalled.
	maxTurn = 500 * time.Millisecond
	// maxHole is the widest gap between points, in ranges, that is filled from its sides.
	maxHole = 3
)

// sweep keeps a lidar's latest full turn as evenly spaced ranges in the car's frame.
// A position counts ranges clockwise, and grows from turn to turn.
type sweep struct {
	mount  Mount
	reach  float64
	ranges []float32
	turn   time.Duration

	started         bool
	position, first float64 // of the furthest point, and of the first
	metres          float64 // of the furthest point
	heard, lapped   time.Duration
	laps            int
	scanned         time.Duration
}

func newSweep(model LidarModel, mount Mount) *sweep {
	return &sweep{mount: mount, reach: model.Reach, ranges: make([]float32, model.Points), turn: model.Turn}
}

// restart forgets the turn so far.
func (s *sweep) restart() { s.started = false }

func (s *sweep) add(at time.Duration, p point) {
	n := float64(len(s.ranges))
	position := (p.degrees - s.mount.YawDeg + 180) / 360 * n
	if p.metres > s.reach {
		p.metres = 0
	}
	if !s.started || at-s.heard > maxPause || at-s.lapped > maxTurn {
		s.started, s.position, s.first, s.metres, s.lapped, s.laps = true, position, position, p.metres, at, 0
	}
	s.heard = at
	step := position - s.position
	if step -= n * math.Floor(step/n+1.0/16); step <= 0 {
		if p.metres > 0 && step < 0 { // a triangulating lidar's angles are a little out of order
			s.ranges[s.index(math.Round(s.position+step))] = float32(p.metres)
		}
		return
	}
	for passed := math.Floor(s.position) + 1; passed <= s.position+step; passed++ {
		s.ranges[s.index(passed)] = float32(resample(s.metres, p.metres, passed-s.position, step))
	}
	s.position, s.metres = s.position+step, p.metres
	if laps := int((s.position - s.first) / n); laps > s.laps {
		s.turn += (at - s.lapped - s.turn) / 8
		s.laps, s.lapped = laps, at
	}
}

// resample gives the range at an offset between two points that are a step apart.
func resample(from, to, offset, step float64) float64 {
	switch {
	case step > maxHole && min(offset, step-offset) > 0.5:
		return 0
	case step <= maxHole && math.Abs(to-from) < 0.1*min(from, to): // one surface
		return from + (to-from)*offset/step
	case offset < step/2:
		return from
	}
	return to
}

func (s *sweep) index(position float64) int {
	n := len(s.ranges)
	return (n - int(int64(position)%int64(n))) % n
}

// scan returns the latest turn, if it is whole and one is due.
func (s *sweep) scan() (_ topic.Scan, due bool) {
	if !s.started || s.laps == 0 || s.heard-s.scanned < scanEvery-time.Millisecond {
		return topic.Scan{}, false
	}
	s.scanned = s.heard
	n := float64(len(s.ranges))
	return topic.Scan{
		Tick: topic.TickAt(s.heard), X: s.mount.X, Y: s.mount.Y,
		AngleMin: -math.Pi, AngleStep: 2 * math.Pi / n,
		TimeStep: -s.turn.Seconds() * 1000 / n, Newest: s.index(math.Floor(s.position)),
		MaxRange: s.reach, Ranges: slices.Clone(s.ranges),
	}, true
}
