package slam

import (
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
)

func skipUnlessLong(t *testing.T) {
	t.Helper()
	if os.Getenv("CARCTL_LONG_TESTS") == "" {
		t.Skip("set CARCTL_LONG_TESTS=1 to run this")
	}
}

func TestFirstLoopsOfTheIntelLab(t *testing.T) {
	o := mapDrive(t, intelLog(t, 1)[:200])
	o.requireWithin(t, 0.1)
	if !o.Lapped() {
		t.Error("the loop round the building was not noticed")
	}
}

func TestWholeIntelLab(t *testing.T) {
	skipUnlessLong(t)
	for seed := range uint64(5) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { mapDrive(t, intelLog(t, seed)).requireWithin(t, 0.15) })
	}
}

// squareness is 1 if all walls run along two perpendicular directions, and 0 if they run every way.
func squareness(frames []keyframe) float64 {
	var sum grid.Point
	count := 0.0
	for _, f := range frames {
		for _, s := range f.spots {
			if s.oriented() {
				sum, count = sum.Add(grid.Direction(4*(f.pose.Yaw+s.normal.Angle()))), count+1
			}
		}
	}
	return sum.Norm() / count
}

// The log has no reference path, but its rooms are rectangular, and its wheels measure its length.
func TestMinesLog(t *testing.T) {
	drive, length := minesLog(t), 0.0
	for i := 1; i < len(drive); i++ {
		o := drive[i].odometry[0]
		step := motion.Motion{Speed: o.Speed, YawRate: o.YawRate}.Over(seconds(o.Tick - drive[i-1].scan.Tick))
		drive[i].truth, length = motion.Compose(drive[i-1].truth, step), length+step.Norm()
	}
	for name, drive := range map[string][]reading{"odometry": drive, "lidar only": withoutOdometry(drive)} {
		t.Run(name, func(t *testing.T) {
			o := mapDrive(t, drive)
			byWheels := slices.Clone(o.frames)
			for i := range byWheels {
				byWheels[i].pose = o.truth[i]
			}
			got, raw := squareness(o.frames), squareness(byWheels)
			t.Logf("%.1f m (wheels: %.1f), squareness %.2f (wheels: %.2f), %d closures, ending at %.2f", o.Travelled(), length, got, raw, o.closures(), o.Pose())
			if got <= raw || math.Abs(o.Travelled()/length-1) > 0.05 {
				t.Error("the map should be squarer than the wheels alone make it, and its path as long to within 5%")
			}
		})
	}
}
