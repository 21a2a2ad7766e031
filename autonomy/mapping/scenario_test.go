package mapping_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

// mapThenRace requires a clean lap on the car's own map, nearly as fast as on the true one.
func mapThenRace(t *testing.T, home, carName, track string) {
	t.Helper()
	r := newRig(t, home, newWorld(t, carName, track))
	r.mapLap("")
	own := r.flyingLap()

	world := newWorld(t, carName, track)
	given := newRig(t, home, world, func(o *car.Options) {
		o.Piloting.Course = race.CourseOf(world, rand.New(rand.NewPCG(1, 1)))
	}).flyingLap()
	t.Logf("a flying lap takes %.2f s on its own map, and %.2f s on the true one", own, given)
	if own > 1.05*given {
		t.Error("its own map is over 5% slower")
	}
}

func TestMapALapThenRaceOnIt(t *testing.T) {
	home := t.TempDir()
	mapThenRace(t, home, "hobby", "harbour")

	t.Run("after a restart, from a rough pose", func(t *testing.T) {
		world := newWorld(t, "hobby", "harbour")
		origin, start := world.Motion().Pose, world.Track.Centre.At(30)
		world.Place(start)
		r := newRig(t, home, world)
		if names := mustAsk[topic.MapNames](r, topic.MapList, topic.Empty{}).Names; !slices.Equal(names, []string{"map 1"}) {
			t.Fatalf("the saved maps are %q", names)
		}
		mustAsk[topic.Maps](r, topic.MapChoose, topic.MapName{Name: "map 1"})
		at := motion.Between(origin, start)
		refuses(r, func() (topic.Maps, error) { return ask[topic.Maps](r, topic.MapPlace, topic.Pose{X: 500}) }, "not on the map's floor")
		mustAsk[topic.Maps](r, topic.MapPlace, topic.Pose{X: at.X + 0.2, Y: at.Y - 0.2, Yaw: at.Yaw + 0.15})
		r.flyingLap()
	})
}

func TestCarWithOnlyALidarMapsTheWayThatItDrives(t *testing.T) {
	home, world := t.TempDir(), newWorld(t, "hobby", "meadow")
	world.Car.Sensors.Encoder, world.Car.Sensors.IMU = nil, nil
	start := world.Track.Centre.Reversed().At(5)
	world.Place(start)
	newRig(t, home, world).mapLap("backwards")

	line, err := grid.LoadPath(filepath.Join(home, "maps", "backwards_centerline.csv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, place := range []float64{0, 20, 40, 60} {
		at := motion.Compose(start, line.At(place))
		onTrack, offset := world.Track.Centre.Project(at.Point)
		if against := grid.Direction(at.Yaw - world.Track.Centre.At(onTrack).Yaw).X; offset*offset > 0.25 || against > -0.9 {
			t.Errorf("at %v m the circuit is %.2f m from the track's, with a cosine of %.2f", place, offset, against)
		}
	}
}

func TestMapThenRaceOnEveryTrack(t *testing.T) {
	if os.Getenv("CARCTL_LONG_TESTS") == "" {
		t.Skip("set CARCTL_LONG_TESTS=1 to run this")
	}
	for _, name := range sim.TrackNames() {
		t.Run(name, func(t *testing.T) { mapThenRace(t, t.TempDir(), "hobby", name) })
	}
	for _, name := range []string{"aut", "esp", "gbr", "mco", "torino", "columbia", "Oschersleben_map", "Spielberg_map"} {
		t.Run(name, func(t *testing.T) {
			mapThenRace(t, t.TempDir(), "f1tenth", shareddata.Path(t, "tracks/"+strings.TrimSuffix(name, "_map")+"/"+name+".yaml"))
		})
	}
}
