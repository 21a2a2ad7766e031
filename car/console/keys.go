package console

import (
	"bytes"
	"regexp"
	"time"
)

type key rune

// Keys that stand for no letter are negative.
const (
	run     key = 'r'
	back    key = 'b'
	quit    key = 'q'
	stop    key = ' '
	confirm key = '\r'
	left    key = -1
	right   key = -2
	down    key = -3
	up      key = -4
)

// nudges gives the steps by which a key moves the dial.
var nudges = map[key]float64{left: -1, right: 1, down: -10, up: 10}

var synonyms = map[string]key{
	"\x1b[d": left, "\x1b[c": right, "\x1b[b": down, "\x1b[a": up,
	"\x1bod": left, "\x1boc": right, "\x1bob": down, "\x1boa": up,
	"\x1b": stop, "\n": confirm, "\x03": quit, "\x04": quit,
}

var keystroke = regexp.MustCompile(`(?s)\x1b\[[0-9;]*.|\x1bo.|.`)

func parseKeys(input []byte) (keys []key) {
	for _, stroke := range keystroke.FindAll(bytes.ToLower(input), -1) {
		if k, ok := synonyms[string(stroke)]; ok {
			keys = append(keys, k)
		} else if len(stroke) == 1 {
			keys = append(keys, key(stroke[0]))
		}
	}
	return keys
}

const (
	// repeatGap is longer than a keyboard's repeat interval, and short enough
	// that a stop is on the wire within 300 ms of letting go.
	repeatGap = 180 * time.Millisecond
	// leastRepeats keeps quick taps, and pasted text, from counting as a hold.
	leastRepeats = 3
)

// hold tells when a key is being held down. A terminal reports no release, only
// that a key has stopped repeating.
type hold struct {
	first, last time.Duration
	repeats     int
	interrupted bool // the key must be let go before it counts again
}

// press is given the time of the read, which all of its keys share.
func (h *hold) press(at time.Duration) {
	switch {
	case at-h.last > repeatGap:
		*h = hold{first: at}
	case at > h.last:
		h.repeats++
	}
	h.last = at
}

func (h *hold) interrupt() { h.interrupted = true }

func (h *hold) held(now time.Duration) (seconds float64, held bool) {
	return (now - h.first).Seconds(), !h.interrupted && h.repeats >= leastRepeats && now-h.last <= repeatGap
}
