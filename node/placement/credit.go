package placement

import (
	"fmt"
	"time"
)

// Link is what the cluster knows of the way to a node.
type Link struct {
	Node               string
	RoundTrip, Silence time.Duration
}

const (
	// A link must be this good to be given work, and this bad to lose it.
	goodRoundTrip, goodSilence = 30 * time.Millisecond, 150 * time.Millisecond
	badRoundTrip, badSilence   = 100 * time.Millisecond, 250 * time.Millisecond

	// A link must stay good for firstWait. After a failure it must for penalty,
	// which doubles with each that follows within forgiveness of the last.
	firstWait               = 300 * time.Millisecond
	penalty, longestPenalty = 5 * time.Second, 80 * time.Second
	forgiveness             = 5 * time.Minute
)

// credit is how far a lender is trusted with work.
type credit struct {
	steadySince time.Duration // when its link was last seen to be anything but good
	failedAt    time.Duration
	wait        time.Duration // that its failures have earned
	fault       string        // the last
	link        Link
	linked      bool
}

// observe takes the link as it is now, and reports why work must leave, or "".
func (c *credit) observe(now time.Duration, link Link, linked bool) (trouble string) {
	c.link, c.linked = link, linked
	if !linked || link.RoundTrip > goodRoundTrip || link.Silence > goodSilence {
		c.steadySince = now
	}
	switch {
	case !linked:
		return "its link was lost"
	case link.Silence > badSilence:
		return "it fell silent"
	case link.RoundTrip > badRoundTrip:
		return "its link was too slow"
	}
	return ""
}

// fail counts the failures of one moment as one.
func (c *credit) fail(now time.Duration, fault string) {
	switch since := now - c.failedAt; {
	case c.wait == 0 || since > forgiveness:
		c.wait, c.fault = penalty, fault
	case since > time.Second:
		c.wait, c.fault = min(2*c.wait, longestPenalty), fault
	}
	c.failedAt, c.steadySince = now, now
}

// objection says why the lender gets no new work now, or returns "".
func (c *credit) objection(now time.Duration) string {
	switch {
	case !c.linked || c.link.Silence > badSilence:
		return "it is not answering"
	case c.link.RoundTrip > goodRoundTrip:
		return fmt.Sprintf("its link is too slow: a round trip must take under %v", goodRoundTrip)
	case now-c.steadySince < c.wait && now-c.failedAt < forgiveness:
		return fmt.Sprintf("%s, so it must first be steady for %v", c.fault, c.wait)
	case now-c.steadySince < firstWait:
		return "its link is being tried"
	}
	return ""
}
