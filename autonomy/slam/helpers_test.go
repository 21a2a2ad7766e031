package slam

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/grid"
)

// outcome is a mapped drive, with the true pose of each keyframe.
type outcome struct {
	*Mapper
	truth []grid.Pose
}

func mapDrive(t testing.TB, drive []reading) outcome {
	t.Helper()
	o := outcome{Mapper: new(Mapper)}
	for _, r := range drive {
		for _, odometry := range r.odometry {
			o.AddOdometry(odometry)
		}
		if err := o.AddScan(r.scan); err != nil && !errors.Is(err, ErrBlind) {
			t.Fatal(err)
		}
		if len(o.frames) > len(o.truth) {
			o.truth = append(o.truth, r.truth)
		}
	}
	o.Settle()
	if folder := os.Getenv("CARCTL_TEST_MAPS"); folder != "" {
		name := strings.ReplaceAll(t.Name(), "/", "-") + ".yaml"
		if err := o.Survey().Map().Save(filepath.Join(folder, name), grid.PNG); err != nil {
			t.Fatal(err)
		}
	}
	return o
}

func withoutOdometry(drive []reading) []reading {
	drive = slices.Clone(drive)
	for i := range drive {
		drive[i].odometry = nil
	}
	return drive
}

func (o outcome) closures() (count int) {
	for _, e := range o.edges {
		if e.closesLoop() {
			count++
		}
	}
	return count
}

// pathError returns the root mean square and the largest distance between two paths,
// once the first has been moved and turned to fit the second best.
func pathError(path, reference []grid.Pose) (rms, worst float64) {
	count := float64(len(path))
	var middle, referenceMiddle, turn grid.Point
	for i := range path {
		middle, referenceMiddle = middle.Add(path[i].Scale(1/count)), referenceMiddle.Add(reference[i].Scale(1/count))
	}
	for i := range path {
		turn = turn.Add(reference[i].Sub(referenceMiddle).Unrotate(path[i].Sub(middle)))
	}
	turn = grid.Direction(turn.Angle())
	for i := range path {
		gap := path[i].Sub(middle).Rotate(turn).Sub(reference[i].Sub(referenceMiddle)).Norm()
		rms, worst = rms+gap*gap/count, max(worst, gap)
	}
	return math.Sqrt(rms), worst
}

func (o outcome) requireWithin(t testing.TB, maxRMS float64) {
	t.Helper()
	rms, worst := pathError(o.Survey().Path(), o.truth)
	t.Logf("%.0f m, %d keyframes, %d closures: error %.3f m rms, %.3f m at worst", o.Travelled(), len(o.frames), o.closures(), rms, worst)
	if rms > maxRMS {
		t.Errorf("the path is out by %.3f m rms, want at most %.3f", rms, maxRMS)
	}
}
