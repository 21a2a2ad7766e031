package autonomy

import (
	"fmt"
	"slices"
	"time"
)

const (
	// slowestStep lets a command arrive before the one before it expires: that
	// takes up to two steps and the wait for a reading.
	slowestStep = 80 * time.Millisecond
	trialSteps  = 5
	retrialWait = 10 * time.Second // the board may only have been busy
)

// trial times a pilot where it runs, by the median of its latest steps.
type trial struct {
	steps   []time.Duration
	verdict string // why it is too slow
	retryAt time.Duration
}

// due reports whether the pilot should run just to be timed.
func (t *trial) due(now time.Duration) bool { return len(t.steps) < trialSteps && now >= t.retryAt }

func (t *trial) record(now, took time.Duration, away bool) {
	if t.steps = append(t.steps, took); len(t.steps) < trialSteps {
		return
	}
	t.steps = t.steps[len(t.steps)-trialSteps:]
	t.verdict = ""
	if median := slices.Sorted(slices.Values(t.steps))[trialSteps/2]; median > slowestStep {
		t.steps, t.retryAt = nil, now+retrialWait
		where := "for this board"
		if away {
			where = "on its laptop"
		}
		t.verdict = fmt.Sprintf("is too slow %s: a step takes %d ms, and may take %d", where, median.Milliseconds(), slowestStep.Milliseconds())
	}
}

// objection says why the pilot may not engage yet, or returns "".
func (t *trial) objection() string {
	if t.verdict == "" && len(t.steps) < trialSteps {
		return gettingReady
	}
	return t.verdict
}
