package mapping_test

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

func refuses[T any](r *rig, answer func() (T, error), want string) {
	r.Helper()
	if _, err := answer(); err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func (r *rig) start(name string) func() (topic.Maps, error) {
	return func() (topic.Maps, error) { return ask[topic.Maps](r, topic.MapStart, topic.MapName{Name: name}) }
}

func (r *rig) choose(name string) func() (topic.Maps, error) {
	return func() (topic.Maps, error) { return ask[topic.Maps](r, topic.MapChoose, topic.MapName{Name: name}) }
}

func (r *rig) finish() (topic.Maps, error) { return ask[topic.Maps](r, topic.MapFinish, topic.Empty{}) }

// mapStretch maps a few metres, and finishes early.
func (r *rig) mapStretch(name string, meanwhile func()) {
	r.Helper()
	mustAsk[topic.Maps](r, topic.MapStart, topic.MapName{Name: name})
	r.engage("gap", 2)
	r.until("a stretch to be mapped", 10*time.Second, func() bool { return r.maps.Travelled > 2 })
	meanwhile()
	mustAsk[topic.Maps](r, topic.MapFinish, topic.Empty{})
	r.until("the map to be saved", time.Second, func() bool { return r.maps.Making == "" })
}

func filesIn(t *testing.T, folder string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestNamesStayInsideTheFolder(t *testing.T) {
	home := t.TempDir()
	r := newRig(t, home, newWorld(t, "hobby", "meadow"))
	r.must(r.world.Track.Map.Save(filepath.Join(home, "outside.yaml"), grid.PNG))
	for _, name := range []string{"../outside", "a/b", `a\b`, "..", ".hidden", "two\nlines", "<b>", strings.Repeat("x", 51)} {
		refuses(r, r.start(name), "a map's name")
		refuses(r, r.choose(name), "there is no map called")
	}

	const name = "Zoë's #1 & $HOME, v1.2 [café]"
	r.mapStretch(" "+name+" ", func() {})
	if got := mustAsk[topic.Maps](r, topic.MapChoose, topic.MapName{Name: name}); got.Using != name || !got.HasMap {
		t.Errorf("after choosing it: %+v", got)
	}
	if got := filesIn(t, filepath.Join(home, "maps")); !slices.Equal(got, []string{name + ".png", name + ".yaml"}) {
		t.Errorf("the folder holds %q", got)
	}
}

func TestNoFileIsReplaced(t *testing.T) {
	home := t.TempDir()
	r := newRig(t, home, newWorld(t, "hobby", "meadow"))
	other := filepath.Join(home, "maps", "HALL.png")
	r.mapStretch("hall", func() { r.must(os.WriteFile(other, []byte("mine"), 0o600)) })
	if r.maps.HasMap || !strings.Contains(r.maps.Note, "“hall 2”") || !strings.Contains(r.maps.Note, "no circuit") {
		t.Errorf("a stretch with no circuit should be saved, and not used: %+v", r.maps)
	}
	r.mapStretch("hall", func() {})
	if names := mustAsk[topic.MapNames](r, topic.MapList, topic.Empty{}).Names; !slices.Equal(names, []string{"hall 2", "hall 3"}) {
		t.Errorf("the maps are %q", names)
	}
	if text, _ := os.ReadFile(other); string(text) != "mine" {
		t.Error("a file was replaced")
	}
}

func TestFailureToSaveIsTold(t *testing.T) {
	home := t.TempDir()
	r := newRig(t, home, newWorld(t, "hobby", "meadow"))
	folder := filepath.Join(home, "maps")
	r.mapStretch("", func() {
		r.must(os.Remove(folder))
		r.must(os.WriteFile(folder, nil, 0o600))
	})
	if !strings.Contains(r.maps.Note, "could not be saved") {
		t.Errorf("the note is %q", r.maps.Note)
	}
	refuses(r, r.start(""), "CARCTL_HOME")
}

func TestRequestsOutOfTurn(t *testing.T) {
	home := t.TempDir()
	r := newRig(t, home, newWorld(t, "hobby", "meadow"))
	refuses(r, r.finish, "start one first")
	mustAsk[topic.Maps](r, topic.MapStart, topic.MapName{})
	refuses(r, r.start("other"), "finish or cancel")
	refuses(r, r.choose(""), "finish or cancel")
	refuses(r, r.finish, "nothing to save")
	if got := mustAsk[topic.Maps](r, topic.MapCancel, topic.Empty{}); got.Making != "" || len(filesIn(t, filepath.Join(home, "maps"))) > 0 {
		t.Errorf("cancelling left something: %+v", got)
	}
}

func TestMappingNeedsALidar(t *testing.T) {
	r := newRig(t, t.TempDir(), newWorld(t, "hobby", "meadow"), func(o *car.Options) { o.Config.Sensors.Lidar = nil })
	refuses(r, r.start(""), "needs a lidar")
}

func TestBrokenMapLeavesTheOneInUse(t *testing.T) {
	home := t.TempDir()
	world := newWorld(t, "hobby", "meadow")
	r := newRig(t, home, world, func(o *car.Options) { o.Piloting.Course.Map = world.Track.Map })
	r.must(os.Mkdir(filepath.Join(home, "maps"), 0o700))
	r.must(os.WriteFile(filepath.Join(home, "maps", "Old.YML"), []byte("image: gone.pgm\nresolution: 0.05\norigin: [0, 0, 0]\n"), 0o600))
	refuses(r, r.choose("Old"), "its image is missing")
	if !r.maps.HasMap || r.maps.Using != "" {
		t.Errorf("now %+v", r.maps)
	}
}

func TestPictureOfALargeMapIsBoundedAndKeepsThinWalls(t *testing.T) {
	large := grid.New(3000, 500, 0.05, grid.Pose{Point: grid.Point{X: -3}, Yaw: 0.5})
	large.FillDisc(large.CellCentre(100, 100), 4, grid.Free)
	large.Set(100, 100, grid.Occupied)
	r := newRig(t, t.TempDir(), newWorld(t, "hobby", "meadow"), func(o *car.Options) { o.Piloting.Course.Map = large })
	view := mustAsk[topic.MapPicture](r, topic.MapView, topic.Empty{})
	picture, err := png.Decode(bytes.NewReader(view.PNG))
	r.must(err)
	size := picture.Bounds().Size()
	if size.X != 1000 || view.Origin != (topic.Pose{X: -3, Yaw: 0.5}) || view.Resolution*float64(size.X) < 149.9 {
		t.Errorf("%v pixels of %v m, at %v", size, view.Resolution, view.Origin)
	}
	if red, _, _, alpha := picture.At(33, size.Y-1-33).RGBA(); red < 0x8000 || alpha == 0 {
		t.Error("a wall of one cell is not drawn")
	}
}

func TestAMapUnderWayIsNotLostToACalibration(t *testing.T) {
	r := newRig(t, t.TempDir(), newWorld(t, "hobby", "meadow"))
	mustAsk[topic.Maps](r, topic.MapStart, topic.MapName{})
	if _, err := ask[topic.Setup](r, topic.SetupBegin, topic.Empty{}); err == nil || !strings.Contains(err.Error(), "would be lost") {
		t.Errorf("got %v", err)
	}
}
