package replay

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/carctl/carctl/topic"
)

const (
	// answerTime is how long a recorded pilot's answer to a reading is waited for. A later one was void.
	answerTime = 250 * time.Millisecond
	// maxWaiting is far more commands than any sensor asks for in that time.
	maxWaiting = 256
	// turning is the least steer that counts as a turn.
	turning = 0.2
)

// pair is a replayed command, and what the recorded car did in its place.
type pair struct {
	at                 time.Duration
	replayed, recorded topic.Command
	matched            bool
}

// judge pairs each replayed command with the recorded pilot's answer to the
// same reading if there is one, and otherwise with the controls of that moment.
type judge struct {
	start time.Duration
	offer topic.Offer

	controls topic.Command
	driven   bool
	waiting  []pair

	result          Comparison
	steer, throttle tally
}

func (j *judge) recordedState(s topic.State) {
	j.controls = topic.Command{Steer: s.Steer, Throttle: s.Throttle / cmp.Or(s.Limit, 1), Brake: s.Brake}
}

func (j *judge) recordedCommand(c topic.Command) {
	if i := slices.IndexFunc(j.waiting, func(p pair) bool { return !p.matched && p.replayed.Tick == c.Tick }); i >= 0 {
		j.waiting[i].recorded, j.waiting[i].matched = c, true
	}
}

func (j *judge) replayed(now time.Duration, c topic.Command) {
	for len(j.waiting) > 0 && (now-j.waiting[0].at > answerTime || len(j.waiting) >= maxWaiting) {
		j.score(j.waiting[0])
		j.waiting = j.waiting[1:]
	}
	switch j.result.Readings++; {
	case j.offer.Refusal != "":
		j.result.NotReady++
	case j.offer.Lost != "":
		if j.result.Lost++; j.result.FirstLoss == nil {
			j.result.FirstLoss = &Loss{Seconds: round((now - j.start).Seconds()), Reason: j.offer.Lost}
		}
	default:
		j.waiting = append(j.waiting, pair{at: now, replayed: c, recorded: j.controls})
	}
}

func (j *judge) score(p pair) {
	j.result.Compared++
	j.steer.add(p.at-j.start, p.replayed.Steer, p.recorded.Steer)
	j.throttle.add(p.at-j.start, pedal(p.replayed), pedal(p.recorded))
	if math.Abs(p.recorded.Steer) < turning {
		return
	}
	turns := &j.result.Right
	if p.recorded.Steer < 0 {
		turns = &j.result.Left
	}
	if turns.Recorded++; p.replayed.Steer*p.recorded.Steer > 0 {
		turns.SameWay++
	}
}

// pedal takes a brake for a throttle below zero.
func pedal(c topic.Command) float64 {
	if c.Brake > 0 {
		return -c.Brake
	}
	return c.Throttle
}

func (j *judge) verdict() (Comparison, error) {
	for _, p := range j.waiting {
		j.score(p)
	}
	j.result.Steer, j.result.Throttle = j.steer.agreement(), j.throttle.agreement()
	switch {
	case !j.driven:
		return j.result, errors.New("the car was never driven in this recording, so there are no commands to compare with")
	case j.result.Readings == j.result.NotReady:
		return j.result, errors.New(cmp.Or(j.offer.Refusal, "the pilot had no readings while the car was driven"))
	}
	return j.result, nil
}

// tally keeps running sums, by Welford's method, of a replayed value x and a recorded one y.
type tally struct {
	n, meanX, meanY, xx, yy, xy float64
	errors, worst               float64
	worstAt                     time.Duration
}

func (t *tally) add(at time.Duration, x, y float64) {
	dx, dy := x-t.meanX, y-t.meanY
	t.n++
	t.meanX, t.meanY = t.meanX+dx/t.n, t.meanY+dy/t.n
	t.xx, t.yy, t.xy = t.xx+dx*(x-t.meanX), t.yy+dy*(y-t.meanY), t.xy+dx*(y-t.meanY)
	if t.errors += math.Abs(x - y); math.Abs(x-y) > t.worst {
		t.worst, t.worstAt = math.Abs(x-y), at
	}
}

func (t *tally) agreement() *Agreement {
	if t.n == 0 {
		return nil
	}
	a := &Agreement{MeanError: round(t.errors / t.n), MaxError: round(t.worst), MaxAt: round(t.worstAt.Seconds())}
	if t.xx > 0 && t.yy > 0 {
		a.Correlation = new(round(t.xy / math.Sqrt(t.xx*t.yy)))
	}
	return a
}

func round(value float64) float64 { return math.Round(value*1e4) / 1e4 }
