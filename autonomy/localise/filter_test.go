package localise_test

import (
	"math"
	"testing"

	"github.com/carctl/carctl/autonomy/localise"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

func (d *drive) filter(rough grid.Pose) *localise.Filter {
	return localise.New(localise.NewMap(d.track.Map), rough, localise.Options{Wheelbase: wheelbase, Seed: 1})
}

func TestItFollowsARacingCarAndLearnsItsOdometry(t *testing.T) {
	for name, turn := range map[string]float64{"snapshots": 0, "a lidar turning left": 100, "a lidar turning right": -100} {
		d := newDrive("harbour", 1)
		d.turn = turn
		f := d.filter(d.rough(0.3, 0.15))
		mean := d.run(f, 15, 8)
		got := f.Estimate(d.tick())
		t.Logf("%s: mean error %.3f m, %+v", name, mean, got.Calibration)
		if mean > 0.03 || got.State != localise.Found {
			t.Errorf("%s: the mean error is %.3f m, in state %v", name, mean, got.State)
		}
		if math.Abs(got.Scale*scaleError-1) > 0.01 || math.Abs(got.Compliance-0.015) > 0.003 {
			t.Errorf("%s: it learnt %+v", name, got.Calibration)
		}
		astray := 0
		field, points := d.track.Field, f.Points()
		for _, p := range points {
			if field.Clearance(p) > 0.08 {
				astray++
			}
		}
		if len(points) < 400 || astray > 10 {
			t.Errorf("%s: %d of %d points are off the walls", name, astray, len(points))
		}
	}
}

func TestItLearnsTheYawBiasAtRest(t *testing.T) {
	d := newDrive("harbour", 1)
	f := d.filter(d.pose())
	d.run(f, 15, 0)
	if got := f.Estimate(d.tick()).YawBias; math.Abs(got-yawBias) > 0.003 {
		t.Errorf("the bias is %.4f rad/s, want %v", got, yawBias)
	}
}

func TestItFindsItselfFromARoughPose(t *testing.T) {
	d := newDrive("harbour", 2)
	f := d.filter(d.pose())
	for d.place = 0; d.place < d.line.Path.Length(); d.place += 5 {
		d.step(0)
		f.Reset(d.rough(0.8, 0.5))
		if f.Estimate(d.tick()).State != localise.Searching {
			t.Fatal("it is sure of itself before it has seen anything")
		}
		d.run(f, 0.5, 0)
		if got := f.Estimate(d.tick()); got.State != localise.Found || got.Sub(d.pose().Point).Norm() > 0.05 {
			t.Errorf("at %.0f m: got %+v, want %+v", d.place, got, d.pose())
		}
	}
}

func TestItCatchesUpAtTheEndOfALongCorridor(t *testing.T) {
	const long, wide, lane = 1800, 200, 36 // cells
	m := grid.New(long, wide, 0.05, grid.Pose{})
	for i := range long * wide {
		if x, y := i%long, i/long; min(x, y, long-1-x, wide-1-y) <= lane && min(x, y, long-1-x, wide-1-y) > 0 {
			m.Set(x, y, grid.Free)
		}
	}
	d := driveOn(must(sim.NewTrack("corridors", m, nil)), 1)
	d.place, _ = d.line.Path.Project(grid.Point{X: 15, Y: 1}) // with neither end in sight
	if d.line.At(d.place+1).X < 15 {
		d.place, _ = d.line.Path.Project(grid.Point{X: 75, Y: 1})
	}
	d.poses = []grid.Pose{d.line.At(d.place).Pose}
	f := d.filter(d.pose())
	d.run(f, 7.5, 8)
	if got := f.Estimate(d.tick()); got.Sub(d.pose().Point).Norm() > 2*got.Spread || got.Spread < 1 {
		t.Errorf("in the corridor, at %+v, it is too sure: %+v", d.pose(), got)
	}
	d.run(f, 2, 8)
	if got := f.Estimate(d.tick()); got.Sub(d.pose().Point).Norm() > 0.05 || got.Spread > 0.1 {
		t.Errorf("at the end, at %+v, it has %+v", d.pose(), got)
	}
}

func TestItKnowsWhenItIsLost(t *testing.T) {
	d := newDrive("harbour", 3)
	f := d.filter(d.pose())
	d.run(f, 1, 2)
	d.place += 17 // carried off to a hairpin
	d.poses = append(d.poses, d.line.At(d.place).Pose)
	if d.run(f, 0.05, 0); !f.Estimate(d.tick()).Doubtful() {
		t.Errorf("it has no doubt: %+v", f.Estimate(d.tick()))
	}
	if d.run(f, 2, 0); f.Estimate(d.tick()).State != localise.Lost {
		t.Errorf("it is not lost: %+v", f.Estimate(d.tick()))
	}
	f.Reset(d.rough(0.3, 0.15))
	if d.run(f, 0.5, 0); f.Estimate(d.tick()).State != localise.Found {
		t.Errorf("a hint did not help: %+v", f.Estimate(d.tick()))
	}
}

func TestABlindLidarIsLost(t *testing.T) {
	d := newDrive("harbour", 4)
	f := d.filter(d.pose())
	d.run(f, 0.5, 0)
	for i := range 10 {
		f.See(topic.Scan{Tick: d.tick() + topic.Tick(50*i), AngleStep: 0.01, MaxRange: 12, Ranges: make([]float32, 45*i)})
	}
	if got := f.Estimate(d.tick()); got.State != localise.Lost || got.Sub(d.pose().Point).Norm() > 0.1 {
		t.Errorf("got %+v", got)
	}
}

func TestOneSeedGivesOneAnswer(t *testing.T) {
	var got [2]localise.Estimate
	for i := range got {
		d := newDrive("meadow", 5)
		f := d.filter(d.rough(0.8, 0.5))
		d.run(f, 1, 8)
		got[i] = f.Estimate(d.tick())
	}
	if got[0] != got[1] {
		t.Errorf("%+v, and then %+v", got[0], got[1])
	}
}

const largeMap = "tracks/Monza/Monza_map.yaml" // 2000 by 2000 cells

func BenchmarkSee2500ParticlesBy61Beams(b *testing.B) {
	d := newDrive(shareddata.Path(b, largeMap), 1)
	f := localise.New(localise.NewMap(d.track.Map), d.pose(), localise.Options{Wheelbase: wheelbase, Particles: 2500, Beams: 61})
	d.run(f, 1, 8)
	for b.Loop() {
		b.StopTimer()
		for range 4 {
			f.Move(d.step(8))
		}
		scan := d.scan()
		b.StartTimer()
		f.See(scan)
	}
	if got := f.Estimate(d.tick()); got.State != localise.Found {
		b.Fatalf("it lost the car: %+v", got)
	}
}

func BenchmarkNewMap(b *testing.B) {
	m := must(grid.Load(shareddata.Path(b, largeMap)))
	b.ReportAllocs()
	for b.Loop() {
		localise.NewMap(m)
	}
}
