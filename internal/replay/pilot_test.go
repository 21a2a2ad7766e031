package replay

import (
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/record/tub"
	"github.com/carctl/carctl/topic"
)

func compared(t testing.TB, r *Recording, o PilotOptions) Comparison {
	t.Helper()
	c, err := Compare(t.Context(), r, o)
	must(t, err)
	t.Log(c)
	return c
}

func TestAPilotAgreesWithItsOwnDrive(t *testing.T) {
	// raceline finds itself with random particles, which a replay draws afresh.
	for _, c := range []struct {
		pilot string
		most  float64
		other autonomy.Values
	}{
		{"gap", 0.001, nil},
		{"line", 0.001, autonomy.Values{"lookahead": 1}},
		{"raceline", 0.05, nil},
	} {
		t.Run(c.pilot, func(t *testing.T) {
			t.Parallel()
			r := simulated(t, c.pilot, func(s *racetest.Seat) bool { return s.Now() > 8*time.Second })
			got := compared(t, r, PilotOptions{Pilot: builtIn(t, c.pilot)})
			if got.Compared < 60 || got.Lost > 0 || max(got.Steer.MeanError, got.Throttle.MeanError) > c.most {
				t.Errorf("want it never lost, and mean errors within %v", c.most)
			}
			if c.other != nil && compared(t, r, PilotOptions{Pilot: builtIn(t, c.pilot), Values: c.other}).Steer.MeanError <= c.most {
				t.Error("another tuning agrees too")
			}
		})
	}
}

func scripted(drive autonomy.Func) PilotOptions {
	return PilotOptions{Pilot: autonomy.Definition{
		Name: "test", Needs: autonomy.Odometry, New: func(autonomy.Setup) (autonomy.Pilot, error) { return drive, nil },
	}}
}

func TestComparisonWithADriver(t *testing.T) {
	// Parked for a second, then half left, half right, and half right again.
	r := byHand(t, 4*time.Second, func(seconds float64) topic.State {
		if seconds < 1 {
			return topic.State{Status: topic.Disarmed, Mode: topic.Manual}
		}
		return steering(math.Copysign(0.5, seconds-2))
	})
	got := compared(t, r, scripted(func(in autonomy.Input) (autonomy.Command, error) {
		if in.Speed >= 3 {
			return autonomy.Command{}, errors.New("no way")
		}
		return autonomy.Command{Steer: 0.2}, nil // half left
	}))
	if got.Readings != 151 || got.Lost != 51 || got.FirstLoss.Seconds != 3 || !strings.Contains(got.FirstLoss.Reason, "no way") ||
		got.Left != (Turns{50, 50}) || got.Right != (Turns{50, 0}) || *got.Steer != (Agreement{MeanError: 0.5, MaxError: 1, MaxAt: 2}) {
		t.Errorf("got %#v", got)
	}
}

func TestCompareSaysWhatTheRecordingLacks(t *testing.T) {
	idle := scripted(func(autonomy.Input) (autonomy.Command, error) { return autonomy.Command{}, nil })
	mapped, broken := idle, idle
	mapped.Pilot.Needs |= autonomy.TrackMap
	broken.Pilot.New = func(autonomy.Setup) (autonomy.Pilot, error) { return nil, errors.New("it has no licence") }
	driven := byHand(t, time.Second, straight)
	for says, c := range map[string]struct {
		*Recording
		PilotOptions
	}{
		"needs sensor.scan": {driven, PilotOptions{Pilot: builtIn(t, "gap")}},
		"needs a map":       {driven, mapped},
		"no licence":        {driven, broken},
		"never driven":      {byHand(t, time.Second, func(float64) topic.State { return topic.State{Status: topic.Armed, Mode: topic.Manual} }), idle},
	} {
		if _, err := Compare(t.Context(), c.Recording, c.PilotOptions); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

// The driver keeps to the lane on the right of the dashes, which the pilot would
// leave to get onto them. So only the line's direction need agree with the steering.
func TestLineFindsARealDashedLineOnAShinyFloor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tub.mcap")
	_, err := tub.Import(t.Context(), shareddata.Path(t, "real/donkey_tub"), path, tub.ImportOptions{View: tub.UsualView})
	must(t, err)
	r, line := opened(t, path), builtIn(t, "line")
	leads := map[topic.Tick]float64{} // to the left, at the far end of the pilot's path
	watched := line
	watched.Movable = false
	watched.New = func(s autonomy.Setup) (autonomy.Pilot, error) {
		pilot, err := line.New(s)
		return autonomy.Func(func(in autonomy.Input) (autonomy.Command, error) {
			command, err := pilot.Drive(in)
			if n := len(command.Path); n >= 2 {
				leads[in.Tick] = command.Path[n-1].Y - command.Path[n/2-1].Y
			}
			return command, err
		}), err
	}
	got := compared(t, r, PilotOptions{Pilot: watched})

	var turns Turns
	for m, err := range r.Messages(t.Context(), 0, topic.CarState.Address()) {
		must(t, err)
		if s := m.Body.(topic.State); math.Abs(s.Steer) >= turning && leads[s.Tick] != 0 {
			if turns.Recorded++; leads[s.Tick]*s.Steer < 0 {
				turns.SameWay++
			}
		}
	}
	t.Logf("where the driver turns, the line leads that way in %s", share(turns.SameWay, turns.Recorded))
	if got.Readings != 450 || got.Compared < 450*85/100 || turns.SameWay <= turns.Recorded*2/3 {
		t.Error("want the line in 85% of the pictures, and leading the driver's way in two turns of three")
	}
}
