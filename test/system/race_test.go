//go:build system && linux

package system

import (
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/topic"
)

type raceResult struct {
	Track, Pilot, Car string
	Steps             int
	WallSeconds       float64 `json:"wall_seconds"`
	Runs              []struct {
		Finished   bool
		LapSeconds float64 `json:"lap_seconds"`
		Collisions *int
	}
}

func raceOnce(t testing.TB, flags ...string) (result raceResult) {
	p := start(t, nil, append([]string{"race", "--car", "f1tenth", "--runs", "1", "--json"}, flags...)...)
	<-p.exited
	if err := json.Unmarshal([]byte(p.stdout.String()), &result); err != nil || p.exitCode() != 0 || !strings.Contains(p.stderr.String(), "[1/1]") {
		t.Fatal(err, p.exitCode())
	}
	return result
}

func TestRacePrintsOneObjectAndDrawsItsRuns(t *testing.T) {
	plot := filepath.Join(t.TempDir(), "laps.png")
	r := raceOnce(t, "--pilot", "gap", "--track", "harbour", "--plot", plot)
	if run := r.Runs[0]; r.Track != "harbour" || r.Pilot != "gap" || r.Car != "f1tenth" || r.WallSeconds <= 0 ||
		!run.Finished || *run.Collisions != 0 || run.LapSeconds <= 0 || float64(r.Steps) < 100*run.LapSeconds {
		t.Errorf("%+v", r)
	}
	file, err := os.Open(plot)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := png.Decode(file); err != nil {
		t.Error(err)
	}
}

func TestRaceTellsWrongUsageFromFailure(t *testing.T) {
	for flags, want := range map[string]struct {
		status int
		text   string
	}{
		"--pilot gab":                {2, "choose from gap"},
		"--pilot gap --runs 0":       {2, "--runs is 0"},
		"--pilot gap --set margin=9": {2, "margin is 9"},
		"--pilot gap --fault fog":    {2, "no fault"},
		"--pilot gap --track a.yaml": {1, "a.yaml"},
		"--pilot line --car f1tenth": {1, "needs a camera"},
	} {
		p := start(t, nil, append([]string{"race", "--runs", "1"}, strings.Fields(flags)...)...)
		if p.exitCode() != want.status || !strings.Contains(p.stderr.String(), want.text) || p.stdout.String() != "" {
			t.Errorf("%s: status %d", flags, p.exitCode())
		}
	}
}

// BenchmarkRealTimeLap compares the first lap of `carctl sim --pilot` with the same lap in lockstep.
func BenchmarkRealTimeLap(b *testing.B) {
	for _, pilot := range []string{"gap", "raceline"} {
		b.Run(pilot, func(b *testing.B) {
			lockstep := raceOnce(b, "--pilot", pilot).Runs[0].LapSeconds
			watcher := start(b, nil, "sim", "--car", "f1tenth", "--pilot", pilot, "--listen", "127.0.0.1:0").dial()
			watcher.Do("register", "sim.truth", "")
			var truth topic.Truth
			for end := time.Now().Add(time.Minute); truth.Laps == 0; {
				e, err := watcher.Read()
				if err != nil || time.Now().After(end) || truth.Collisions > 0 {
					b.Fatalf("no clean lap: %+v, %v", truth, err)
				}
				_ = json.Unmarshal(e.Body, &truth)
			}
			// The race's lap is the benchmark's 99.5%, which alone makes it about 0.5% shorter.
			b.ReportMetric(100*(truth.LastSeconds/lockstep-1), "%-slower")
		})
	}
}
