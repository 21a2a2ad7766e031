package plan_test

import (
	"bytes"
	"errors"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

var chassis = topic.Chassis{Length: 0.58, Width: 0.31, Wheelbase: 0.33, MaxSteer: 0.42, TopSpeed: 8, Grip: 10, Braking: 9}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ring is a round lane between two radii.
func ring(inner, outer float64) (*grid.Field, *grid.Path) {
	const resolution = 0.02
	side := int(2*outer/resolution) + 10
	m := grid.New(side, side, resolution, grid.Pose{Point: grid.Point{X: -outer - 0.1, Y: -outer - 0.1}})
	m.FillDisc(grid.Point{}, outer, grid.Free)
	m.FillDisc(grid.Point{}, inner, grid.Occupied)
	var centre []grid.Point
	for i := range 60 {
		centre = append(centre, grid.Direction(float64(i)*math.Pi/30).Scale((inner+outer)/2))
	}
	return grid.NewField(m), must(grid.NewPath(centre))
}

func TestTheQuickestLineRoundARingHugsTheInside(t *testing.T) {
	field, centre := ring(3, 5)
	line := must(plan.New(field, centre, chassis, plan.Options{}))
	radius := 3 + chassis.Width/2 + plan.DefaultMargin
	want := 2 * math.Pi * math.Sqrt(radius/(plan.DefaultGrip*chassis.Grip))
	if got := line.LapTime(); math.Abs(got/want-1) > 0.02 {
		t.Errorf("the lap takes %.2f s, want %.2f", got, want)
	}
}

func TestLinesKeepTheMarginAndTheLimits(t *testing.T) {
	for _, name := range sim.TrackNames() {
		track := must(sim.LoadTrack(name))
		for _, options := range []plan.Options{{Margin: 0.2}, {Margin: 0.45, Grip: 0.5, Speed: 4}} {
			line, limits := must(plan.New(track.Field, track.Centre, chassis, options)), options.Limits(chassis)
			for _, p := range line.Points {
				sideways := p.Speed * p.Speed * p.Curvature
				if plan.Room(track.Field, chassis, p.Pose) < options.Margin-0.01 || p.Speed > limits.Speed ||
					math.Abs(sideways) > limits.Sideways+1e-9 || p.Accel > limits.Accel+1e-9 || p.Accel < -limits.Braking-1e-9 ||
					math.Hypot(sideways, p.Accel) > chassis.Grip {
					t.Fatalf("%s, %+v: %+v breaks a limit", name, options, p)
				}
			}
			if centre := plan.Through(track.Centre, limits); line.LapTime() > 0.98*centre.LapTime() {
				t.Errorf("%s: the line takes %.2f s, and the centre line %.2f", name, line.LapTime(), centre.LapTime())
			}
		}
	}
}

func TestALaneWithNoRoomForTheMarginIsDrivenDownItsMiddle(t *testing.T) {
	field, centre := ring(3, 3.55)
	for _, p := range must(plan.New(field, centre, chassis, plan.Options{})).Points {
		if math.Abs(p.Norm()-3.275) > 0.04 {
			t.Fatalf("the line is at a radius of %.3f m", p.Norm())
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for cause, radii := range map[string][2]float64{"too narrow": {3, 3.25}, "needs a radius": {0.1, 0.8}} {
		field, centre := ring(radii[0], radii[1])
		if _, err := plan.New(field, centre, chassis, plan.Options{}); !errors.Is(err, plan.ErrNoLine) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	field, _ := ring(3, 5)
	endless := must(grid.NewPath([]grid.Point{{}, {X: 4000}, {Y: 4000}}))
	if _, err := plan.New(field, endless, chassis, plan.Options{}); err == nil || !strings.Contains(err.Error(), "limit is 5000 m") {
		t.Errorf("a circuit past the limit: got %v", err)
	}
}

func TestTheFilesCanBeReadBack(t *testing.T) {
	track := must(sim.LoadTrack("harbour"))
	line := must(plan.New(track.Field, track.Centre, chassis, plan.Options{}))
	var table, picture bytes.Buffer
	path := filepath.Join(t.TempDir(), "line.csv")
	if err := errors.Join(line.WriteCSV(&table), line.WritePNG(&picture, track.Map), os.WriteFile(path, table.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(table.String()), "\n")
	first, last := strings.Split(rows[3], ";"), strings.Split(rows[len(rows)-1], ";")
	if rows[2] != "# s_m; x_m; y_m; psi_rad; kappa_radpm; vx_mps; ax_mps2" || len(first) != 7 || !slices.Equal(first[1:], last[1:]) {
		t.Errorf("the header is %q, the first row %v and the last %v", rows[2], first, last)
	}
	if got := must(grid.LoadPath(path)).Length(); math.Abs(got-line.Path.Length()) > 1e-3 {
		t.Errorf("the line was %.3f m long, and reads back as %.3f", line.Path.Length(), got)
	}
	if _, err := png.Decode(&picture); err != nil {
		t.Error(err)
	}
}

func TestTheLineIsAsQuickAsAPublishedOne(t *testing.T) {
	const published = 35.80 // s that the track's own raceline implies, with 10 m/s² sideways
	track := must(sim.LoadTrack(shareddata.Path(t, "tracks/Oschersleben/Oschersleben_map.yaml")))
	if got := must(plan.New(track.Field, track.Centre, chassis, plan.Options{})).LapTime(); got > published {
		t.Errorf("the lap takes %.2f s", got)
	}
}

func BenchmarkNew(b *testing.B) {
	track := must(sim.LoadTrack(shareddata.Path(b, "tracks/Monza/Monza_map.yaml")))
	for b.Loop() {
		must(plan.New(track.Field, track.Centre, chassis, plan.Options{}))
	}
}
