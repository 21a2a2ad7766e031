package main

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/sim"
)

func lap(t *testing.T, watch func(*sim.World)) race.Run {
	t.Helper()
	options, err := oneLap()
	if err != nil {
		t.Fatal(err)
	}
	options.Watch = watch
	result, err := race.Race(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result.Runs[0]
}

func TestItKeepsToTheMiddleForALap(t *testing.T) {
	var widest float64
	run := lap(t, func(w *sim.World) {
		_, offset := w.Track.Centre.Project(w.Motion().Point)
		widest = max(widest, math.Abs(offset))
	})
	if !run.Finished || widest > 0.3 || *run.PoseError > 0.05 {
		t.Errorf("%v, up to %.2f m from the middle", run, widest)
	}
}

func TestItStopsWhenItIsCarriedElsewhere(t *testing.T) {
	run := lap(t, func(w *sim.World) {
		if w.Elapsed() == 4*time.Second {
			place, _ := w.Track.Centre.Project(w.Motion().Point)
			w.Place(w.Track.Centre.At(place + 30))
		}
	})
	if run.Collisions > 0 || !strings.Contains(run.Reason, "do not fit the map") {
		t.Error(run)
	}
}
