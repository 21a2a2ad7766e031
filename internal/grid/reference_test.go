package grid_test

import (
	"math"
	"testing"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/grid/gridtest"
	"github.com/carctl/carctl/internal/shareddata"
)

var benchmarkFan = grid.NewFan(-2.35, 4.7/1079, 1080)

func referenceMap(t testing.TB, name string) (m *grid.Map, path string) {
	t.Helper()
	path = shareddata.Path(t, "tracks/"+name+".yaml")
	m, err := grid.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return m, path
}

func TestScansMatchTheGoldenOnes(t *testing.T) {
	m, _ := referenceMap(t, "aut/aut")
	caster, beams := grid.NewCaster(m), gridtest.Table(t, "golden/scans_aut.csv")
	ranges := make([]float32, len(benchmarkFan))
	for id, pose := range gridtest.Table(t, "golden/scan_poses_aut.csv") {
		caster.Scan(grid.Pose{Point: grid.Point{X: pose["x_m"], Y: pose["y_m"]}, Yaw: pose["yaw_rad"]}, benchmarkFan, 30, ranges)
		var exact, gym float64
		for i, got := range ranges {
			want := beams[id*len(ranges)+i]
			if math.Abs(float64(got)-want["exact_range_m"]) <= 0.001 {
				exact += 100.0 / 1080
			}
			if math.Abs(float64(got)-want["gym_range_m"]) <= 0.1 {
				gym += 100.0 / 1080
			}
		}
		t.Logf("pose %d: %.2f%% within 1 mm of exact, %.2f%% within 0.1 m of the gym", id, exact, gym)
		if exact < 99.5 || gym < 95 {
			t.Errorf("pose %d: too few beams agree", id)
		}
	}
}

func TestFoundCircuitsFollowThePublishedCentreLines(t *testing.T) {
	for _, name := range []string{
		"aut/aut", "esp/esp", "gbr/gbr", "mco/mco", "BrandsHatch/BrandsHatch_map",
		"Monza/Monza_map", "Oschersleben/Oschersleben_map", "Spielberg/Spielberg_map",
	} {
		t.Run(name, func(t *testing.T) {
			m, path := referenceMap(t, name)
			published, err := grid.LoadPath(grid.CentreLineBeside(path))
			if err != nil {
				t.Fatal(err)
			}
			found := circuitOf(t, m, 0.6)
			if ratio := found.Length() / published.Length(); math.Abs(ratio-1) > 0.03 {
				t.Errorf("found %.1f m, published %.1f m", found.Length(), published.Length())
			}
			for _, p := range found.Points() {
				if _, offset := published.Project(p); math.Abs(offset) > 0.4 {
					t.Fatalf("%v is %.2f m from the published line", p, offset)
				}
			}
		})
	}
}

func TestCircuitsAreFoundInSLAMMaps(t *testing.T) {
	for name, shortest := range map[string]float64{"torino/torino": 50, "columbia/columbia": 30} {
		m, _ := referenceMap(t, name)
		if length := circuitOf(t, m, 0.45).Length(); length < shortest {
			t.Errorf("%s: a lap of %.1f m cannot go round the infield", name, length)
		}
	}
}

// circuitOf finds a circuit, and checks that it is smooth and clear of the walls.
func circuitOf(t *testing.T, m *grid.Map, clearance float64) *grid.Path {
	t.Helper()
	field := grid.NewField(m)
	line, err := grid.FindCircuit(field)
	if err != nil {
		t.Fatal(err)
	}
	for place := 0.0; place < line.Length(); place += 0.1 {
		at := line.At(place)
		if room := field.Clearance(at.Point); room < clearance {
			t.Fatalf("%.2f m from a wall at %v", room, at)
		}
		if turn := grid.WrapAngle(line.At(place+0.15).Yaw - at.Yaw); math.Abs(turn) > 0.5 {
			t.Fatalf("a kink of %.2f rad at %v", turn, at)
		}
	}
	return line
}

func BenchmarkScan(b *testing.B) {
	for name, fan := range map[string]grid.Fan{"1080": benchmarkFan, "61": grid.NewFan(-2.35, 4.7/60, 61)} {
		b.Run(name, func(b *testing.B) {
			m, path := referenceMap(b, "aut/aut")
			line, err := grid.LoadPath(grid.CentreLineBeside(path))
			if err != nil {
				b.Fatal(err)
			}
			caster, ranges, place := grid.NewCaster(m), make([]float32, len(fan)), 0.0
			for b.Loop() {
				place += 0.05
				caster.Scan(line.At(place), fan, 30, ranges)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(fan)), "ns/ray")
		})
	}
}
