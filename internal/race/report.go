package race

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/grid/picture"
)

// String says in a line how the race went.
func (r Result) String() string {
	mean, finished := r.Mean()
	summary := fmt.Sprintf("%s on %s, %s car: %d of %d clean", r.Pilot, r.Track, r.Car, finished, len(r.Runs))
	if finished > 0 {
		summary += fmt.Sprintf(", mean %.2f s", mean)
	}
	return summary
}

// String gives the lap time, or says what went wrong.
func (r Run) String() string {
	if r.Finished {
		return fmt.Sprintf("%.2f s", r.LapSeconds)
	}
	return fmt.Sprintf("out at %.0f%%: %s", 100*r.Progress, r.Reason)
}

// WriteTable writes a row for each run, and a summary.
func (r Result) WriteTable(w io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "Run\tStart\tTop speed\tSideways p99\tAuto brake\tPose error\t  Lap")
	for i, run := range r.Runs {
		poseError := "-"
		if run.PoseError != nil {
			poseError = fmt.Sprintf("%.1f cm", 100**run.PoseError)
		}
		fmt.Fprintf(table, "%d\t%.0f m\t%.1f m/s\t%.1f m/s²\t%.2f s\t%s\t  %s\n", i+1, run.Start, run.TopSpeed, run.Sideways, run.BrakedSeconds, poseError, run)
	}
	table.Flush()
	_, err := fmt.Fprintf(w, "%s\n%s\n", &text, r)
	return err
}

// WritePNG draws each run of a race with [Options.Trace], and crosses out where any ended early.
func (r Result) WritePNG(w io.Writer, m *grid.Map) error {
	const stride = 5 // steps to a stroke
	p := picture.Picture{Title: r.String(), Map: m}
	for _, run := range r.Runs {
		var line picture.Line
		for i, s := range run.trace {
			if i%stride == 0 || i == len(run.trace)-1 {
				line = append(line, picture.Spot{Point: s.Point, Speed: s.speed})
			}
		}
		if len(line) == 0 {
			continue
		}
		p.Lines, p.Rings = append(p.Lines, line), append(p.Rings, line[0].Point)
		if !run.Finished {
			p.Crosses = append(p.Crosses, line[len(line)-1].Point)
		}
	}
	return p.WritePNG(w)
}
