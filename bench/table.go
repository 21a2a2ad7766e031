package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

type result struct {
	name    string
	samples []float64
}

func (r *result) add(name string, samples ...float64) {
	r.name, r.samples = name, append(r.samples, samples...)
}

// results has carctl's first.
type results []result

// row is a figure to take from each contender's samples.
type row struct {
	work     string
	unit     unit
	quantile float64 // 0 means the median
	// ratios is how many times better than a peer carctl should be.
	ratios map[string]float64
	// under, if set, is what carctl's own figure should stay below.
	under float64
}

type unit struct {
	name          string
	scale         float64 // from a sample
	lowerIsBetter bool
}

var (
	millions     = unit{"M/s", 1e-6, false}
	thousands    = unit{"k/s", 1e-3, false}
	singles      = unit{"/s", 1, false}
	milliseconds = unit{"ms", 1e3, true}
	microseconds = unit{"µs", 1e6, true}
	megabytes    = unit{"MB", 1e-6, true}
	allocations  = unit{"allocs", 1, true}
)

// show gives three significant digits. NaN is a wait that was given up.
func (u unit) show(sample float64) string {
	if math.IsNaN(sample) {
		return "gave up"
	}
	return significant(sample*u.scale) + " " + u.name
}

func significant(x float64) string {
	decimals := min(max(2-math.Floor(math.Log10(x)), 0), 3)
	return strconv.FormatFloat(x, 'f', int(decimals), 64)
}

func quantile(samples []float64, q float64) float64 {
	return slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)))]
}

type table struct {
	lines [][]string
	notes []string
}

func (t *table) add(r row, all results) {
	figure := func(of result) float64 { return quantile(of.samples, cmp.Or(r.quantile, 0.5)) }
	ours := figure(all[0])
	line := []string{r.work, all[0].name, r.unit.show(ours), "", "", ""}
	if r.under > 0 {
		line[4], line[5] = "under "+r.unit.show(r.under), verdict(ours < r.under)
	}
	t.lines = append(t.lines, line)
	for _, peer := range all[1:] {
		theirs := figure(peer)
		ratio := ours / theirs
		if r.unit.lowerIsBetter {
			ratio = theirs / ours
		}
		line := []string{"", peer.name, r.unit.show(theirs), "", "", ""}
		if !math.IsNaN(ratio) {
			line[3] = significant(ratio) + "x"
		}
		if target, set := r.ratios[peer.name]; set {
			line[4], line[5] = fmt.Sprintf("%.2gx", target), verdict(ratio >= target)
		}
		t.lines = append(t.lines, line)
	}
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

func (t *table) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(t.notes, text) {
		t.notes = append(t.notes, text)
	}
}

func (t *table) print(to io.Writer) {
	if len(t.lines) > 0 {
		columns := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
		fmt.Fprintln(columns, "work\tcontender\tfigure\tcarctl's lead\ttarget\t")
		for _, line := range t.lines {
			fmt.Fprintln(columns, strings.Join(line, "\t"))
		}
		fmt.Fprintln(columns)
		columns.Flush()
	}
	for _, note := range t.notes {
		fmt.Fprintln(to, note)
	}
}
