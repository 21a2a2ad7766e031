package wizard

import (
	"fmt"
	"strings"

	"github.com/carctl/carctl/motor"
)

func (d Draft) review() Question {
	var lines []string
	if s := d.Steering; !d.Throttle.Steers() {
		lines = append(lines, fmt.Sprintf("Steering on %v: left %v, centre %v, right %v µs.", s.Output, s.LeftUS, s.CenterUS, s.RightUS))
	}
	if m := d.Throttle; m.Kind.IsPair() {
		lines = append(lines, describe("Left motor", *m.Left), describe("Right motor", *m.Right))
	} else {
		lines = append(lines, describe("Motor", m))
	}
	lines = append(lines, fmt.Sprintf("Limit: %.0f%% of full power.", d.Throttle.ThrottleLimit()*100))
	save := on("save", "Save", func() Question { return Question{Draft: d, Done: true} }).explained("The previous car.toml is kept beside the new one")
	if !d.options.Saves {
		save.Label, save.Detail = "Use these settings", "This car has no car.toml, so they last until it quits"
	}
	return d.ask("save", "Ready to drive", strings.Join(lines, "\n"), save)
}

func describe(name string, m motor.Config) string {
	if m.Kind == motor.HBridge {
		return fmt.Sprintf("%s: an H-bridge, with forward on %v.", name, m.In1)
	}
	return fmt.Sprintf("%s on %v (%v): neutral %v µs, dead band %v µs.", name, m.Output, m.Kind, m.NeutralUS, m.DeadBandUS)
}
