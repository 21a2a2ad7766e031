package grid_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/grid"
)

const (
	plainYAML = "image: room.img\nresolution: 0.5\norigin: [1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
	// The top row is wall, unknown, floor; the bottom row is floor.
	plainPGM = "P5\n3 2\n255\n\x00\xcd\xfe\xfe\xfe\xfe"
)

func saved(t testing.TB, folder, name, content string) string {
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func loadMap(t testing.TB, yaml, picture string) (*grid.Map, error) {
	folder := t.TempDir()
	saved(t, folder, "room.img", picture)
	return grid.Load(saved(t, folder, "room.yaml", yaml))
}

func colourPNG() string {
	picture := image.NewNRGBA(image.Rect(0, 0, 3, 2))
	for i, c := range []color.NRGBA{{40, 0, 0, 255}, {}, {255, 250, 255, 255}, {255, 255, 255, 255}, {255, 255, 255, 255}, {255, 255, 255, 255}} {
		picture.SetNRGBA(i%3, i/3, c)
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture)
	return encoded.String()
}

func expectRoom(t *testing.T, m *grid.Map, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	got := []grid.Cell{m.At(0, 1), m.At(1, 1), m.At(2, 1), m.At(0, 0)}
	if !slices.Equal(got, []grid.Cell{grid.Occupied, grid.Unknown, grid.Free, grid.Free}) || m.CellCentre(0, 0) != (grid.Point{X: 1.25, Y: 2.25}) {
		t.Errorf("cells %v, the first at %v", got, m.CellCentre(0, 0))
	}
}

func TestAMapIsTheSameHoweverItWasSaved(t *testing.T) {
	edit := func(old, with string) string { return strings.ReplaceAll(plainYAML, old, with) }
	for name, files := range map[string][2]string{
		"plain":            {plainYAML, plainPGM},
		"text PGM":         {plainYAML, "P2\r\n# made by hand\r\n3 2\r\n255\r\n0 205 254\r\n254 254 254"},
		"16-bit PGM":       {plainYAML, "P5 3 2 65535\n\x00\x00\xcd\xcd\xff\xff\xff\xff\xff\xff\xff\xff"},
		"colour PNG":       {plainYAML, colourPNG()},
		"BOM and CRLF":     {"\ufeff# a comment\r\n" + edit("\n", "\r\n"), plainPGM},
		"block list":       {edit(" [1, 2, 0]", "\n- 1\n- 2\n- 0"), plainPGM},
		"negated":          {edit("negate: 0", "negate: 1"), "P5\n3 2\n255\n\xff\x80\x01\x01\x01\x01"},
		"loose threshold":  {edit("0.196", "0.25"), plainPGM},
		"another's folder": {edit("room.img", "/home/someone/maps/room.img"), plainPGM},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := loadMap(t, files[0], files[1])
			expectRoom(t, m, err)
		})
	}
}

func TestARotatedOriginTurnsTheMap(t *testing.T) {
	m, err := loadMap(t, strings.Replace(plainYAML, "2, 0]", fmt.Sprint("2, ", math.Pi/2, "]"), 1), plainPGM)
	if err != nil {
		t.Fatal(err)
	}
	// From the floor of the top row, the unknown cell now lies toward -y.
	from := grid.Pose{Point: grid.Point{X: 0.25, Y: 3.25}, Yaw: -math.Pi / 2}
	if r := grid.NewCaster(m).Cast(from, 10); !m.IsFree(from.Point) || math.Abs(r-0.25) > 1e-3 {
		t.Errorf("range %v", r)
	}
}

func TestASavedMapLoadsAgain(t *testing.T) {
	m, _ := loadMap(t, plainYAML, plainPGM)
	for _, format := range []grid.Format{grid.PGM, grid.PNG} {
		path := filepath.Join(t.TempDir(), "my map #1.yaml")
		if err := m.Save(path, format); err != nil {
			t.Fatal(err)
		}
		again, err := grid.Load(path)
		expectRoom(t, again, err)
	}
}

func TestABadMapNamesTheCause(t *testing.T) {
	for cause, files := range map[string][2]string{
		"image is missing":    {strings.Replace(plainYAML, "room.img", "gone.pgm", 1), plainPGM},
		"`resolution`":        {strings.Replace(plainYAML, "0.5", ".nan", 1), plainPGM},
		"`origin`":            {strings.Replace(plainYAML, "[1, 2, 0]", "[1]", 1), plainPGM},
		"not a ROS map YAML":  {"just words", plainPGM},
		"cut short":           {plainYAML, plainPGM[:len(plainPGM)-1]},
		"over the limit":      {plainYAML, "P5\n19000 19000\n255\n"},
		"neither PGM (P2 or ": {plainYAML, "\xff\xd8\xff"},
	} {
		if _, err := loadMap(t, files[0], files[1]); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestAnOpenRoomHasNoCircuit(t *testing.T) {
	m := grid.New(100, 100, 0.05, grid.Pose{})
	m.FillDisc(grid.Point{X: 2.5, Y: 2.5}, 2, grid.Free)
	if _, err := grid.FindCircuit(grid.NewField(m)); err == nil || !strings.Contains(err.Error(), "no circuit") {
		t.Errorf("got %v", err)
	}
}

func TestACentreLineIsTheSameHoweverItWasSaved(t *testing.T) {
	want := []grid.Point{{}, {X: 2.5}, {X: 2.5, Y: -1.5}}
	for name, text := range map[string]string{
		"no header, CRLF":   "0,0,1,1\r\n2.5,0,1,1\r\n2.5,-1.5,1,1\r\n",
		"comment header":    "# x_m, y_m, w_tr_right_m, w_tr_left_m\n0, 0, 1, 1\n2.5, 0, 1, 1\n2.5, -1.5, 1, 1",
		"a spreadsheet's":   "\ufeffMy track;;\n\ns;Y;X\n0;0;0\n;;\n1;0;2,5\n2;-1,5;2,5\n",
		"tabs, and closed":  "0\t0\n2.5\t0\n2.5\t-1.5\n0\t0\n",
		"blanks and quotes": "0 0\n\"2.5\",\"0\"\n2.5  -1.5\n",
	} {
		if line, err := grid.LoadPath(saved(t, t.TempDir(), "line.csv", text)); err != nil || !slices.Equal(line.Points(), want) {
			t.Errorf("%s: %v, %v", name, line, err)
		}
	}
	if _, err := grid.LoadPath(saved(t, t.TempDir(), "line.csv", "0,0\n1,oops\n2,2\n3,0\n")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}

func FuzzMapImage(f *testing.F) {
	f.Add(plainPGM)
	f.Add("P2 1 1 9 #\n9")
	f.Fuzz(func(t *testing.T, picture string) {
		if m, err := loadMap(t, plainYAML, picture); err == nil {
			if width, height := m.Size(); width < 1 || width*height > grid.MaxCells {
				t.Errorf("%d by %d", width, height)
			}
		}
	})
}
