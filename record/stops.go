package record

import (
	"time"

	"github.com/carctl/carctl/topic"
)

// A halt is a stop that leaves the car armed: a hold, or automatic braking.
const (
	// shortestHalt is longer than the stalls of any home's Wi-Fi.
	shortestHalt = 300 * time.Millisecond
	// longestHalt is how long a halt is watched to see whether it disarms, which then gives the reason.
	longestHalt = 3 * time.Second
	// rolling is how long after its last throttle a car is taken to be moving.
	rolling = time.Second
	// crawl is a share of the motor's range, and standing is in m/s.
	crawl, standing = 0.1, 0.02
)

// stopWatcher finds the stops that nobody asked for in the car's states.
type stopWatcher struct {
	// planned says that someone has asked for the next disarming.
	planned bool
	// barred is the reason of the last limit that allowed a crawl at most. It stops a slow car with no brake.
	barred string
	// still says that the wheels are measured to stand, as they may under a little throttle.
	still bool

	live        bool
	movingUntil time.Duration
	halted      bool
	halt        topic.UnplannedStop
}

func (w *stopWatcher) next(s topic.State) (stop topic.UnplannedStop, stopped bool) {
	now, was := s.Tick.Time(), *w
	if w.live = s.Status == topic.Armed || s.Status == topic.Holding; !w.live {
		*w = stopWatcher{}
		if was.live && !was.planned {
			stop = topic.UnplannedStop{Tick: s.Tick, Reason: s.Reason}
			if was.halted {
				stop.Tick = was.halt.Tick
			}
			return stop, true
		}
	}
	barred := s.Reason != "" && s.Reason == w.barred
	driven := s.Throttle != 0 && (!barred || !w.still)
	if driven {
		w.movingUntil = now + rolling
	}
	held := w.live && !driven && s.Reason != ""
	if !was.halted {
		if held && now < w.movingUntil && (s.Status == topic.Holding || s.Brake > 0 || barred) {
			w.halted, w.halt = true, topic.UnplannedStop{Tick: s.Tick, Reason: s.Reason}
		}
		return stop, false
	}
	lasted := now - was.halt.Tick.Time()
	w.halted = held && lasted < longestHalt
	return was.halt, !w.halted && lasted >= shortestHalt
}
