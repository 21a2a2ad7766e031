package replay

import (
	"fmt"
	"strings"
)

// Comparison says how a pilot's commands differ from the recorded ones.
type Comparison struct {
	Pilot   string  `json:"pilot"`
	Seconds float64 `json:"seconds"` // of the recording
	Cut     bool    `json:"cut"`

	// Readings counts those that the pilot answered while the car was driven: the sum of the next three.
	Readings  int   `json:"readings"`
	Compared  int   `json:"compared"`
	Lost      int   `json:"lost"`
	NotReady  int   `json:"not_ready"`
	FirstLoss *Loss `json:"first_loss"`

	// Steer and Throttle are nil if nothing was compared.
	Steer    *Agreement `json:"steer"`
	Throttle *Agreement `json:"throttle"` // as a share of the car's limit; a brake is below zero
	Left     Turns      `json:"left_turns"`
	Right    Turns      `json:"right_turns"`
}

// Loss is a moment at which the pilot could not go on.
type Loss struct {
	Seconds float64 `json:"seconds"`
	Reason  string  `json:"reason"`
}

// Agreement compares one control, which runs from -1 to 1.
type Agreement struct {
	MeanError   float64  `json:"mean_error"`
	MaxError    float64  `json:"max_error"`
	MaxAt       float64  `json:"max_error_seconds"`
	Correlation *float64 `json:"correlation"` // nil if either side never changed
}

// Turns counts the readings at which the recorded car steered to one side, and those at which the pilot did too.
type Turns struct {
	Recorded int `json:"recorded"`
	SameWay  int `json:"same_way"`
}

// String is a summary of several lines.
func (c Comparison) String() string {
	var s strings.Builder
	fmt.Fprintf(&s, "The %s pilot, on %d readings in %.1f s:\n", c.Pilot, c.Readings, c.Seconds)
	fmt.Fprintf(&s, "  Found its way  %s\n", share(c.Compared, c.Readings))
	if c.FirstLoss != nil {
		fmt.Fprintf(&s, "  Lost           %s; first at %.1f s: %s\n", share(c.Lost, c.Readings), c.FirstLoss.Seconds, c.FirstLoss.Reason)
	}
	if c.NotReady > 0 {
		fmt.Fprintf(&s, "  Not ready      %s\n", share(c.NotReady, c.Readings))
	}
	if turns := c.Left.Recorded + c.Right.Recorded; turns > 0 {
		fmt.Fprintf(&s, "  Same way       %s where the recorded car turned; left %d of %d, right %d of %d\n",
			share(c.Left.SameWay+c.Right.SameWay, turns), c.Left.SameWay, c.Left.Recorded, c.Right.SameWay, c.Right.Recorded)
	}
	if c.Compared > 0 {
		fmt.Fprintf(&s, "  Steer          %v\n  Throttle       %v\n", c.Steer, c.Throttle)
	}
	return s.String()
}

func (a *Agreement) String() string {
	s := fmt.Sprintf("differs by %.3f on average, and by %.3f at most (at %.1f s)", a.MeanError, a.MaxError, a.MaxAt)
	if a.Correlation != nil {
		s += fmt.Sprintf("; correlation %.2f", *a.Correlation)
	}
	return s
}

func share(part, whole int) string {
	return fmt.Sprintf("%d of %d (%.0f%%)", part, whole, 100*float64(part)/float64(whole))
}
