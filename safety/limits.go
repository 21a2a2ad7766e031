package safety

import (
	"cmp"
	"slices"
	"time"

	"github.com/carctl/carctl/topic"
)

// HealthLife is how long a part's report counts.
const HealthLife = 250 * time.Millisecond

// restrictions is what the rest of the car has told the gate.
type restrictions struct {
	limits []limit // in order of arrival, so that the reason shown is stable
	health map[topic.Part]report
}

type limit struct {
	topic.Limit
	sender uint64
	until  time.Duration
}

type report struct {
	fault        string
	uncalibrated bool
	at           time.Duration
}

// Limit adds a limit, or replaces the sender's own of the same name.
func (m *Machine) Limit(now time.Duration, who uint64, l topic.Limit) {
	m.Advance(now)
	l.Reason = shorten(cmp.Or(l.Reason, l.Name))
	if l.Disarm {
		m.disarm(l.Reason) // however short its life
	}
	added := limit{l, who, now + time.Duration(l.Seconds*float64(time.Second))}
	if i := slices.IndexFunc(m.limits, func(old limit) bool { return old.sender == who && old.Name == l.Name }); i >= 0 {
		m.limits[i] = added
	} else {
		m.limits = append(m.limits, added)
	}
	m.Advance(now)
}

// Health takes a part's report.
func (m *Machine) Health(now time.Duration, h topic.Health) {
	m.Advance(now)
	m.health[h.Part] = report{shorten(h.Fault), h.Uncalibrated, now}
	m.Advance(now)
}

func (r *restrictions) expireLimits(now time.Duration) {
	r.limits = slices.DeleteFunc(r.limits, func(l limit) bool { return now >= l.until })
}

// fault returns why the car may not be armed or calibrated, or "".
func (r *restrictions) fault(now time.Duration, needs []topic.Part, calibrating bool) string {
	for _, l := range r.limits {
		if l.Disarm {
			return l.Reason
		}
	}
	for _, part := range needs {
		switch last, heard := r.health[part]; {
		case !heard:
			return "the " + string(part) + " has not started"
		case last.fault != "" && (!calibrating || !last.uncalibrated):
			return last.fault
		case now-last.at >= HealthLife:
			return "the " + string(part) + " is not responding"
		}
	}
	return ""
}

// restrict applies every limit, and gives the reason of one that made a difference.
func (r *restrictions) restrict(throttle, brake float64) (_, _ float64, reason string) {
	for _, l := range r.limits {
		if capped := min(max(throttle, -l.Reverse), l.Forward); capped != throttle || l.Brake > brake {
			throttle, brake, reason = capped, max(brake, l.Brake), l.Reason
		}
	}
	if brake > 0 {
		throttle = 0
	}
	return throttle, brake, reason
}

func (r *restrictions) warning() string {
	for _, l := range r.limits {
		if !l.Disarm && l.Brake == 0 && l.Forward == 1 && l.Reverse == 1 {
			return l.Reason
		}
	}
	return ""
}
