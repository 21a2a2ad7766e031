package console

import (
	"slices"
	"testing"
	"time"
)

func TestKeysAreReadInEitherCursorMode(t *testing.T) {
	got := parseKeys([]byte("R\x1b[C\x1bOD\x1b[1;5A2\r\x03\x1b"))
	if want := []key{run, right, left, '2', confirm, quit, stop}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyAKeyThatKeepsRepeatingIsHeld(t *testing.T) {
	const interrupt = -1
	for name, c := range map[string]struct {
		presses []int // ms
		now     int
		want    bool
	}{
		"a tap":              {[]int{1000}, 1010, false},
		"a double tap":       {[]int{1000, 1100}, 1110, false},
		"pasted text":        {[]int{1000, 1000, 1000, 1000, 1000}, 1010, false},
		"a held key":         {[]int{1000, 1500, 1540, 1580, 1620}, 1700, true},
		"a key let go":       {[]int{1000, 1500, 1540, 1580, 1620}, 1801, false},
		"held past a stop":   {[]int{1000, 1040, interrupt, 1080, 1120, 1160, 1200}, 1210, false},
		"held after a pause": {[]int{1000, interrupt, 1500, 1540, 1580, 1620}, 1630, true},
	} {
		var h hold
		for _, ms := range c.presses {
			if ms == interrupt {
				h.interrupt()
			} else {
				h.press(time.Duration(ms) * time.Millisecond)
			}
		}
		if _, held := h.held(time.Duration(c.now) * time.Millisecond); held != c.want {
			t.Errorf("%s: held is %v", name, held)
		}
	}
}
