package motor

import "time"

const (
	minForwardRun = 100 * time.Millisecond // shorter, and the ESC may not have seen it
	maxBrake      = time.Second
	gestureStep   = 150 * time.Millisecond
)

// phase is what a brake-then-reverse ESC is being sent.
type phase int

const (
	resting   phase = iota // neutral
	creeping               // forward, so gently that the ESC may take it for neutral
	driving                // forward
	braking                // the one reverse pulse that follows forward
	tapping                // the first reverse pulse of a request to back up
	reversing              // reverse, which the ESC obeys
)

// progress is how much of reverse, neutral the ESC has seen since forward.
type progress int

const (
	untapped progress = iota
	tapped
	primed
)

// gesture tracks a brake-then-reverse ESC, to which reverse, neutral, reverse
// means "back up". The zero value assumes nothing: it will not brake, and it
// makes the whole gesture to reverse.
type gesture struct {
	phase    phase
	since    time.Duration
	progress progress
}

// step returns the phase to send now. firm says that a forward throttle is
// strong enough for the ESC to see.
func (g *gesture) step(now time.Duration, in intent, firm bool) phase {
	held := now - g.since
	g.credit(held, in)
	if next := g.choose(held, in, firm); next != g.phase {
		g.phase, g.since = next, now
	}
	return g.phase
}

// credit counts what has been on the wire so far toward the gesture.
func (g *gesture) credit(held time.Duration, in intent) {
	stillSlowing := in.measured && in.speed > restSpeed && held < maxBrake
	switch {
	case g.phase == creeping || g.phase == driving:
		g.progress = untapped
	case held < gestureStep:
	case g.phase == braking, g.phase == tapping && !stillSlowing:
		g.progress = tapped
	case g.phase == resting && g.progress == tapped:
		g.progress = primed
	}
}

func (g *gesture) choose(held time.Duration, in intent, firm bool) phase {
	switch {
	case in.brake > 0:
		mayBrake := g.phase == driving && held >= minForwardRun || g.phase == braking && held < maxBrake
		if stopped := in.measured && in.speed <= 0; mayBrake && !stopped {
			return braking
		}
	case in.throttle > 0 && firm:
		return driving
	case in.throttle > 0:
		return creeping
	case in.throttle < 0 && g.progress == untapped:
		return tapping
	case in.throttle < 0 && g.progress == primed:
		return reversing
	}
	return resting
}
