package tub

import (
	"iter"
	"time"
)

const (
	// usualPeriod is that of Donkeycar's drive loop, unless its owner changes it.
	usualPeriod = 50 * time.Millisecond
	// shortestPeriodMS is beyond any camera that Donkeycar drives by.
	shortestPeriodMS = 10
	// longestPause stands for the time between sessions, and while the throttle was at rest.
	longestPause = time.Second
	// latestStampMS, in the year 2200, is within what a recording's clock can count.
	latestStampMS = 7.26e12
)

// clock turns a tub's wall-clock stamps into time that only moves on. A Pi has
// no clock of its own, and a converted tub is stamped with when it was copied.
type clock struct {
	rows, lines int
	even        bool      // the stamps are not those of a drive
	epoch       time.Time // when the clock read zero, by the first row

	now               time.Duration
	last              *row
	backwards, pauses int
	sessions          int
}

// newClock looks through the stamps.
func newClock(lines iter.Seq[line]) *clock {
	c := &clock{now: time.Second}
	var hurried int
	var lastMS number
	for l := range lines {
		if c.lines++; l.damage != nil {
			continue
		}
		if c.rows++; c.rows > 1 && l.TimeMS-lastMS < shortestPeriodMS {
			hurried++
		}
		if lastMS = l.TimeMS; c.epoch.IsZero() && lastMS > 0 && lastMS < latestStampMS {
			c.epoch = time.UnixMilli(int64(lastMS)).Add(-c.now)
		}
	}
	c.even = 2*hurried > c.rows-1
	return c
}

func (c *clock) next(r row) time.Duration {
	last := c.last
	if c.last = &r; last == nil || r.Session != last.Session {
		c.sessions++
	}
	if last == nil {
		return c.now
	}
	switch gapMS := r.TimeMS - last.TimeMS; {
	case r.Session != last.Session:
		c.now += longestPause
	case c.even:
		c.now += usualPeriod
	case gapMS < 1:
		c.now, c.backwards = c.now+usualPeriod, c.backwards+1
	case gapMS > number(longestPause.Milliseconds()):
		c.now, c.pauses = c.now+longestPause, c.pauses+1
	default:
		c.now += time.Duration(gapMS) * time.Millisecond
	}
	return c.now
}

func (c *clock) explain(report *Report) {
	if c.even {
		report.notef("most rows are stamped less than %d ms apart, which cannot be when they were taken; they are set %v apart", shortestPeriodMS, usualPeriod)
	}
	if c.sessions > 1 {
		report.notef("the tub has %d sessions, which follow each other %v apart", c.sessions, longestPause)
	}
	if c.backwards > 0 {
		report.notef("rows stamped no later than the one before, and set %v after it: %d", usualPeriod, c.backwards)
	}
	if c.pauses > 0 {
		report.notef("pauses shortened to %v: %d", longestPause, c.pauses)
	}
}
