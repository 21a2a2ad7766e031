package sim

import (
	"time"

	"github.com/carctl/carctl/internal/grid"
)

// lapTimer counts by progress along the centre line, so that going backwards,
// or to and fro over the finish, gains nothing.
type lapTimer struct {
	centre              *grid.Path
	place, progress     float64
	lapStart            float64 // the progress at which this lap began
	started             bool
	count               int
	current, last, best time.Duration
}

func newLapTimer(centre *grid.Path, at grid.Point) lapTimer {
	place, _ := centre.Project(at)
	return lapTimer{centre: centre, place: place}
}

func (l *lapTimer) step(at grid.Point, moving bool) {
	// Far enough to follow a car across the inside of a hairpin.
	const reach = 3
	if l.started = l.started || moving; !l.started {
		return
	}
	place, _ := l.centre.ProjectNear(at, l.place, reach)
	l.progress += l.centre.Between(l.place, place)
	l.place = place
	l.current += Step
	switch length := l.centre.Length(); {
	case l.progress < l.lapStart-length: // whole laps the wrong way need not be made up
		l.lapStart -= length
	case l.progress >= l.lapStart+length:
		l.lapStart += length
		l.count++
		l.last, l.current = l.current, 0
		if l.best == 0 || l.last < l.best {
			l.best = l.last
		}
	}
}
