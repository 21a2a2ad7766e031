package main

import (
	"math"
	"strings"
	"testing"
)

func TestTheTableJudgesEachTarget(t *testing.T) {
	var all table
	all.add(row{work: "rate", unit: singles, ratios: map[string]float64{"near": 2, "far": 2}},
		results{{carctl, []float64{1, 100, 900}}, {"near", []float64{51}}, {"far", []float64{50}}})
	all.add(row{work: "time", unit: milliseconds, quantile: 0.99, under: 0.005, ratios: map[string]float64{"slow": 20, "stuck": 2}},
		results{{carctl, []float64{0.006, 0.001, 0.001}}, {"slow", []float64{0.3}}, {"stuck", []float64{math.NaN()}}})
	var printed strings.Builder
	all.print(&printed)
	lines := strings.Split(printed.String(), "\n")[1:]
	for i, want := range []string{
		"rate carctl 100 /s",
		"near 51.0 /s 1.96x 2x MISSED",
		"far 50.0 /s 2.00x 2x met",
		"time carctl 6.00 ms under 5.00 ms MISSED",
		"slow 300 ms 50.0x 20x met",
		"stuck gave up 2x MISSED",
	} {
		if got := strings.Join(strings.Fields(lines[i]), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
