package slam

import (
	"compress/gzip"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

// reading is one scan of a drive, with the odometry that leads up to it.
type reading struct {
	odometry []topic.Odometry
	scan     topic.Scan
	truth    grid.Pose
}

// logRows returns the numbers of each line that starts with a prefix. Words read as 0.
func logRows(t testing.TB, name, prefix string) (rows [][]float64) {
	t.Helper()
	file, err := os.Open(shareddata.Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, prefix) {
			continue
		}
		var row []float64
		for field := range strings.FieldsSeq(line) {
			number, _ := strconv.ParseFloat(field, 64)
			row = append(row, number)
		}
		rows = append(rows, row)
	}
	return rows
}

func metres(ranges []float64, unit float64) []float32 {
	scaled := make([]float32, len(ranges))
	for i, r := range ranges {
		scaled[i] = float32(r * unit)
	}
	return scaled
}

// intelLog reads the Intel Research Lab's CARMEN log, at one scan a second. It has no
// raw odometry, so each step of its reference path is spoilt to make some: 3% too long,
// with noise of 5% and 1 cm, and turned by a bias of 0.01 rad and noise of 0.03 rad.
func intelLog(t testing.TB, seed uint64) (drive []reading) {
	const beams = 180
	random := rand.New(rand.NewPCG(seed, 0))
	for i, row := range logRows(t, "real/intel-corrected.log.gz", "FLASER") {
		tick := topic.Tick(1000 * (i + 1))
		r := reading{
			odometry: []topic.Odometry{{Tick: tick}},
			scan:     topic.Scan{Tick: tick, AngleMin: -math.Pi / 2, AngleStep: math.Pi / beams, MaxRange: 80, Ranges: metres(row[2:2+beams], 1)},
			truth:    vector(row[2+beams:]).pose(),
		}
		if i > 0 {
			step := motion.Between(drive[i-1].truth, r.truth)
			step.Point = step.Scale(1.03 + 0.05*random.NormFloat64()).Add(grid.Point{X: random.NormFloat64(), Y: random.NormFloat64()}.Scale(0.01))
			step.Yaw += 0.01 + 0.03*random.NormFloat64()
			bearing := math.Remainder(step.Angle(), math.Pi)
			r.odometry = []topic.Odometry{ // turn, move, turn
				{Tick: tick - 750, YawRate: 4 * bearing},
				{Tick: tick - 250, Speed: 2 * step.Dot(grid.Direction(bearing))},
				{Tick: tick, YawRate: 4 * (step.Yaw - bearing)},
			}
		}
		drive = append(drive, r)
	}
	return drive
}

// minesLog reads a Mines ParisTech log: a URG-04LX, and raw counts from two wheels. It has no reference path.
func minesLog(t testing.TB) (drive []reading) {
	const (
		beams, fan         = 682, 240 * math.Pi / 180
		perCount, halfAxle = 2 * math.Pi * 0.077 / 2000, 0.165
		beamMilliseconds   = 100.0 / 1024
	)
	rows := logRows(t, "real/mines-exp2.dat.gz", "")
	for i, row := range rows[1:] {
		tick, elapsed := topic.Tick((row[0]-rows[0][0])/1000), (row[0]-rows[i][0])/1e6
		left, right := (row[2]-rows[i][2])*perCount/elapsed, (row[3]-rows[i][3])*perCount/elapsed
		drive = append(drive, reading{
			odometry: []topic.Odometry{{Tick: tick, Speed: (left + right) / 2, YawRate: (right - left) / (2 * halfAxle)}},
			scan: topic.Scan{
				Tick: tick, X: 0.145, AngleMin: -fan / 2, AngleStep: fan / (beams - 1),
				TimeStep: beamMilliseconds, Newest: beams - 1, MaxRange: 5.6, Ranges: metres(row[24:24+beams], 0.001),
			},
		})
	}
	return drive
}
