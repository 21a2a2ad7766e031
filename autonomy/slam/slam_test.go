package slam

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

// tour is a drive along a track's centre line, weaving a little, with a lidar of 12 m
// that turns clockwise ten times a second and reports twice in each turn. Its odometry
// reads 3% long, with noise and a bias in yaw.
type tour struct {
	*sim.Track
	from, metres float64 // metres is negative against the track's direction
	speed        float64 // m/s
}

func (d tour) poseAt(seconds float64) grid.Pose {
	at := func(place float64) grid.Point {
		return d.Centre.At(place-0.3).Lerp(d.Centre.At(place+0.3).Point, 0.5).Add(grid.Direction(place / 2).Scale(0.15))
	}
	seconds = max(seconds, 0)
	place := d.from + math.Copysign(d.speed*(seconds-1+math.Exp(-seconds)), d.metres)
	ahead := math.Copysign(0.2, d.metres)
	return grid.Pose{Point: at(place), Yaw: at(place + ahead).Sub(at(place - ahead)).Angle()}
}

func (d tour) readings() (drive []reading) {
	const beams, period, reach = 450, 0.05, 12
	random := rand.New(rand.NewPCG(1, 2))
	ranges := make([]float32, beams)
	for n := 1; float64(n)*period < math.Abs(d.metres)/d.speed+1; n++ {
		now := float64(n) * period
		scan := topic.Scan{
			Tick: topic.Tick(50 * n), X: 0.1, AngleMin: -math.Pi, AngleStep: 2 * math.Pi / beams,
			TimeStep: -100.0 / beams, Newest: n % 2 * beams / 2, MaxRange: reach,
		}
		for age := range beams / 2 {
			beam, car := (scan.Newest+age)%beams, d.poseAt(now+float64(age)*scan.TimeStep/1000)
			ray := grid.Pose{Point: car.ToWorld(grid.Point{X: scan.X}), Yaw: car.Yaw + scan.AngleMin + float64(beam)*scan.AngleStep}
			ranges[beam] = 0
			if r := d.Caster.Cast(ray, reach); r < reach {
				ranges[beam] = float32(r + 0.015*random.NormFloat64())
			}
		}
		scan.Ranges = append(scan.Ranges, ranges...)
		moving := steady(motion.Between(d.poseAt(now-period), d.poseAt(now)), period)
		odometry := topic.Odometry{Tick: scan.Tick, Speed: 1.03*moving.Speed + 0.05*random.NormFloat64(), YawRate: moving.YawRate + 0.01}
		drive = append(drive, reading{[]topic.Odometry{odometry}, scan, d.poseAt(now - period)})
	}
	return drive
}

func loadTrack(t testing.TB, name string) *sim.Track {
	t.Helper()
	track, err := sim.LoadTrack(name)
	if err != nil {
		t.Fatal(err)
	}
	return track
}

// lapOf goes once round a track, and a little further.
func lapOf(track *sim.Track) tour {
	return tour{Track: track, metres: track.Centre.Length() + 10, speed: 2}
}

// hall is a rectangular lane 2 m wide, whose straights are longer than the lidar's range, and perfectly smooth.
func hall(t testing.TB, length, width float64) *sim.Track {
	t.Helper()
	centre, err := grid.NewPath([]grid.Point{{}, {X: length}, {X: length, Y: width}, {Y: width}})
	if err != nil {
		t.Fatal(err)
	}
	m := grid.New(int(20*length)+80, int(20*width)+80, 0.05, grid.Pose{Point: grid.Point{X: -2, Y: -2}})
	for _, p := range centre.Resample(0.05).Points() {
		m.FillDisc(p, 1, grid.Free)
	}
	track, err := sim.NewTrack("hall", m, centre)
	if err != nil {
		t.Fatal(err)
	}
	return track
}

// requireCircuit checks that the lap closed, and that the circuit runs the way that the car drove.
func (o outcome) requireCircuit(t *testing.T) {
	t.Helper()
	if !o.Lapped() {
		t.Error("the lap was not noticed")
	}
	survey := o.Survey()
	line, err := survey.Circuit(survey.Map())
	if err != nil {
		t.Fatal(err)
	}
	place, offset := line.Project(o.Pose().Point)
	if heading := grid.WrapAngle(line.At(place).Yaw - o.Pose().Yaw); math.Abs(offset) > 0.5 || math.Abs(heading) > 1 {
		t.Errorf("the car ends %.2f m and %.2f rad from the circuit", offset, heading)
	}
}

func TestLapsOfTheBuiltInTracks(t *testing.T) {
	for _, name := range sim.TrackNames() {
		drive := lapOf(loadTrack(t, name)).readings()
		for variant, drive := range map[string][]reading{"odometry": drive, "lidar only": withoutOdometry(drive)} {
			t.Run(name+"/"+variant, func(t *testing.T) {
				o := mapDrive(t, drive)
				o.requireWithin(t, 0.15)
				o.requireCircuit(t)
			})
		}
	}
}

func TestLapsOfReferenceTracks(t *testing.T) {
	skipUnlessLong(t)
	paths, err := filepath.Glob(filepath.Join(shareddata.Path(t, "tracks"), "*", "*.yaml"))
	if len(paths) == 0 {
		t.Fatal("found no tracks", err)
	}
	for _, path := range paths {
		track := loadTrack(t, path)
		t.Run(track.Name, func(t *testing.T) {
			lap := lapOf(track)
			lap.metres += min(track.Centre.Length()/5, 80) // as far as the first bend
			o := mapDrive(t, lap.readings())
			o.requireWithin(t, track.Centre.Length()/500)
			o.requireCircuit(t)
		})
	}
}

func TestOdometryCarriesTheCarDownFeaturelessStraights(t *testing.T) {
	for _, from := range []float64{-2, 25} { // in a bend, and with no bend in sight
		t.Run(fmt.Sprint(from), func(t *testing.T) {
			track := hall(t, 50, 4)
			o := mapDrive(t, tour{track, from, track.Centre.Length() + 30, 2.5}.readings())
			o.requireWithin(t, 0.2)
			o.requireCircuit(t)
		})
	}
}

func TestCircuitRunsTheWayThatWasDriven(t *testing.T) {
	lap := lapOf(loadTrack(t, "harbour"))
	lap.metres = -lap.metres
	mapDrive(t, lap.readings()).requireCircuit(t)
}

func TestPartOfALapIsNoCircuit(t *testing.T) {
	lap := lapOf(loadTrack(t, "meadow"))
	lap.metres = lap.Centre.Length() - 8 // near enough to have seen all the floor
	o := mapDrive(t, lap.readings())
	survey := o.Survey()
	if _, err := survey.Circuit(survey.Map()); o.Lapped() || !errors.Is(err, grid.ErrNoCircuit) {
		t.Errorf("lapped is %v, and the circuit's error %v", o.Lapped(), err)
	}
}

func TestUndoingSkewSharpensTheMap(t *testing.T) {
	drive := tour{loadTrack(t, "harbour"), 0, 40, 4}.readings()
	errorOf := func() float64 {
		o := mapDrive(t, drive)
		rms, _ := pathError(o.Survey().Path(), o.truth)
		return rms
	}
	undone := errorOf()
	for i := range drive {
		drive[i].scan.TimeStep = 0
	}
	if skewed := errorOf(); undone > skewed/2 {
		t.Errorf("the error is %.3f m with skew undone, and %.3f m without", undone, skewed)
	}
}

func TestTrackingResumesAfterTheLidarDropsOut(t *testing.T) {
	drive := tour{loadTrack(t, "harbour"), 0, 30, 2}.readings()
	for i := 140; i < 160; i++ { // a second, into a bend
		drive[i].scan.Ranges = nil
	}
	mapDrive(t, drive).requireWithin(t, 0.05)
}

func TestSameInputSameMap(t *testing.T) {
	drive := lapOf(hall(t, 8, 5)).readings()
	first, second := mapDrive(t, drive), mapDrive(t, drive)
	if first.closures() == 0 || !reflect.DeepEqual(first.Survey(), second.Survey()) {
		t.Errorf("two runs differ, or closed no loop (%d)", first.closures())
	}
}

func TestDriveBeyondTheLimitIsRefused(t *testing.T) {
	var m Mapper
	var err error
	scan := tour{hall(t, 50, 4), 25, 1, 1}.readings()[2].scan
	scan.TimeStep = 0
	for scan.Tick = 0; err == nil && scan.Tick < 100_000; scan.Tick += 100 {
		m.AddOdometry(topic.Odometry{Tick: scan.Tick, Speed: 5})
		err = m.AddScan(scan)
	}
	if !errors.Is(err, ErrFull) || m.Travelled() < maxSpan || m.Travelled() > maxSpan+5 {
		t.Errorf("after %.0f m: %v", m.Travelled(), err)
	}
	if width, height := m.Survey().Sketch(256).Size(); max(width, height) > 256 {
		t.Errorf("the sketch is %d by %d", width, height)
	}
}

// The time for each scan should not grow with the number of laps.
func BenchmarkAddScan(b *testing.B) {
	for _, laps := range []float64{1, 4, 16} {
		lap := lapOf(loadTrack(b, "meadow"))
		lap.metres *= laps
		drive := lap.readings()
		b.Run(fmt.Sprint(laps, "laps"), func(b *testing.B) {
			for b.Loop() {
				mapDrive(b, drive)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*len(drive)), "ms/scan")
		})
	}
}

func TestMapKeepsAPostAndForgetsAPasserBy(t *testing.T) {
	track := hall(t, 12, 6)
	post, person := grid.Point{X: 6, Y: 0.5}, grid.Point{X: 8, Y: -0.5}
	readings := func(at grid.Point, radius float64) []reading {
		track.Map.FillDisc(at, radius, grid.Occupied)
		track.Caster = grid.NewCaster(track.Map)
		return tour{track, 1, 10, 2}.readings()
	}
	drive := readings(post, 0.04)
	copy(drive[30:50], readings(person, 0.2)[30:50])
	o := mapDrive(t, drive)
	m := o.Survey().Map()
	solidAt := func(p grid.Point, size float64) bool {
		_, touches := m.Overlap(motion.Between(o.truth[0], grid.Pose{Point: p}), size, size)
		return touches
	}
	if !solidAt(post, 0.1) || solidAt(person, 0.5) {
		t.Errorf("the post is on the map: %v; the passer-by: %v", solidAt(post, 0.1), solidAt(person, 0.5))
	}
}
