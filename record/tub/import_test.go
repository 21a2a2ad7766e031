package tub

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/topic"
)

func TestImportKeepsWhatIsSoundAndSaysWhatIsNot(t *testing.T) {
	all, notSecond := []int{0, 1, 2, 3}, []int{0, 2, 3}
	second := rowText(1, 40, "a")
	for name, c := range map[string]struct {
		damage func(files)
		kept   []int
		says   string
	}{
		"none": {func(files) {}, all, ""},
		"saved on Windows": {func(f files) {
			for _, name := range []string{firstCatalog, manifestName} {
				f[name] = "\uFEFF" + strings.ReplaceAll(f[name], "\n", "\r\n\r\n")
			}
		}, all, ""},
		"old line ends": {func(f files) { f.edit(firstCatalog, "\n", ",\r") }, all, ""},
		"numbers spelled otherwise": {func(f files) {
			f.edit(firstCatalog, `"_index": 1,`, `"_index": 1.0,`)
			f.edit(firstCatalog, `0.02`, `"0.02"`)
		}, all, ""},
		"a cut last line":        {func(f files) { f[firstCatalog] = f[firstCatalog][:len(f[firstCatalog])-9] }, []int{0, 1, 2}, "1 row cut or garbled (catalog_0.catalog line 4"},
		"a row behind a cut one": {func(f files) { f.edit(firstCatalog, second, second[:30]+"\x00\x00") }, notSecond, "1 row cut or garbled (catalog_0.catalog line 2"},
		"an endless line":        {func(f files) { f.edit(firstCatalog, second, strings.Repeat("x", 3*maxLineBytes)+"\n") }, notSecond, "longer than 1024 kB"},
		"not a number":           {func(f files) { f.edit(firstCatalog, `0.01`, `"NaN"`) }, notSecond, "is not a number"},
		"no angle":               {func(f files) { f.edit(firstCatalog, `0.01`, `null`) }, notSecond, "1 row with no user/angle"},
		"a missing image":        {func(f files) { delete(f, imagePath(1)) }, notSecond, `missing (catalog_0.catalog line 2: "1_cam`},
		"an empty image":         {func(f files) { f[imagePath(1)] = "" }, notSecond, "1 row whose image cannot be read"},
		"a cut image":            {func(f files) { f[imagePath(1)] = f[imagePath(1)][:len(f[imagePath(1)])-4] }, notSecond, "1 row whose image cannot be read"},
		"an image outside": {func(f files) {
			f["../private.jpg"] = f[imagePath(1)]
			f.edit(firstCatalog, "1_cam_image_array_.jpg", "../../private.jpg")
		}, notSecond, "leads out of the tub"},
		"deleted rows":      {func(f files) { f.edit(manifestName, "[]", "[3, 1]") }, []int{0, 2}, "2 rows deleted in Donkeycar"},
		"no manifest":       {func(f files) { delete(f, manifestName) }, all, "manifest.json cannot be read"},
		"a cut manifest":    {func(f files) { f[manifestName], _, _ = strings.Cut(f[manifestName], `{"paths"`) }, all, "it is cut short"},
		"a missing catalog": {func(f files) { f.edit(manifestName, `.catalog"`, `.catalog", "../catalog_1.catalog"`) }, all, "catalogs that are missing: 1"},
		"a stale manifest": {func(f files) {
			f["catalog_10.catalog"], f["catalog_9.catalog"] = rowText(5, 200, "a"), rowText(4, 160, "a")
			f[imagePath(4)], f[imagePath(5)] = f[imagePath(0)], f[imagePath(0)]
		}, []int{0, 1, 2, 3, 4, 5}, "read all the same: 2"},
		"other inputs": {func(f files) { f.edit(manifestName, `"user/mode"`, `"user/mode", "imu/acl_x"`) }, all, `not imported: ["imu/acl_x"]`},
	} {
		t.Run(name, func(t *testing.T) {
			f := sound(t, 4)
			c.damage(f)
			states, frames, said := load(t, f.save(t))
			var kept []int
			for i, s := range states {
				if kept = append(kept, int(math.Round(100*s.Steer))); s.Throttle != 0.5 || !bytes.Equal(frames[i].JPEG, picture(t)) {
					t.Errorf("row %d has another throttle or picture: %+v", i, s)
				}
			}
			if !slices.Equal(kept, c.kept) || !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("kept %v, want %v; said %q, want %q", kept, c.kept, said, c.says)
			}
		})
	}
}

func TestImportFollowsNoLinkOutOfTheTub(t *testing.T) {
	f := sound(t, 2)
	f["../private.jpg"] = f[imagePath(1)]
	delete(f, imagePath(1))
	folder := f.save(t)
	if err := os.Symlink(filepath.Join("..", "..", "private.jpg"), filepath.Join(folder, imagePath(1))); err != nil {
		t.Skip(err)
	}
	if _, frames, said := load(t, folder); len(frames) != 1 || !strings.Contains(said, "escapes") {
		t.Errorf("imported %d pictures, and said %q", len(frames), said)
	}
}

func TestImportedTimeOnlyMovesOn(t *testing.T) {
	for name, c := range map[string]struct {
		stamps   []int64
		sessions string
		ticks    []topic.Tick
		says     string
	}{
		"backwards": {[]int64{0, 40, -9e8, -9e8 + 40}, "aaaa", []topic.Tick{1000, 1040, 1090, 1130}, "no later than the one before"},
		"a pause":   {[]int64{0, 40, 9e8, 9e8 + 40}, "aaaa", []topic.Tick{1000, 1040, 2040, 2080}, "pauses shortened"},
		"sessions":  {[]int64{0, 40, -9e8, -9e8 + 40}, "aabb", []topic.Tick{1000, 1040, 2040, 2080}, "2 sessions"},
		"copied":    {[]int64{0, 3, 15, 18}, "aaaa", []topic.Tick{1000, 1050, 1100, 1150}, "cannot be when they were taken"},
	} {
		f := sound(t, 4)
		f[firstCatalog] = ""
		for i, ms := range c.stamps {
			f[firstCatalog] += rowText(i, ms, c.sessions[i:i+1])
		}
		_, frames, said := load(t, f.save(t))
		if !slices.EqualFunc(frames, c.ticks, func(f topic.Frame, tick topic.Tick) bool { return f.Tick == tick }) || !strings.Contains(said, c.says) {
			t.Errorf("%s: want ticks %v and %q, and it said %q", name, c.ticks, c.says, said)
		}
	}
}

func TestImportTakesTheControlsOfWhoeverDrove(t *testing.T) {
	for mode, want := range map[string]topic.State{
		modeUser:       {Mode: topic.Manual, Steer: 0, Throttle: 0.5},
		modePilotSteer: {Mode: pilotName, Steer: -1, Throttle: 0.5},
		modePilot:      {Mode: pilotName, Steer: -1, Throttle: 0.2},
	} {
		f := sound(t, 1)
		f.edit(firstCatalog, `"user",`, fmt.Sprintf(`%q, "pilot/angle": -1.3, "pilot/throttle": 0.2,`, mode))
		states, _, _ := load(t, f.save(t))
		if got := states[0]; got.Mode != want.Mode || got.Steer != want.Steer || got.Throttle != want.Throttle {
			t.Errorf("%s: got %+v", mode, got)
		}
	}
}

func TestImportNamesWhatIsNoTub(t *testing.T) {
	for says, folder := range map[string]string{
		"version 1 tub":    files{"meta.json": "{}", "record_1.json": "{}"}.save(t),
		"but holds one":    files{"data/" + firstCatalog: ""}.save(t),
		"is not a tub, as": files{"notes.txt": ""}.save(t),
		"is a file":        filepath.Join(sound(t, 1).save(t), manifestName),
		"name the tub's":   filepath.Join(t.TempDir(), "absent"),
		"has no row":       files{firstCatalog: "rubbish"}.save(t),
	} {
		if _, err := Import(t.Context(), folder, filepath.Join(t.TempDir(), "out.mcap"), ImportOptions{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func FuzzCatalog(f *testing.F) {
	f.Add(sound(f, 3)[firstCatalog])
	f.Add("{\"_index\": 1{\"_index\": 2, \"_timestamp_ms\": 1e308}\r\n\xff\xfe")
	f.Fuzz(func(t *testing.T, text string) {
		lines := func(yield func(line) bool) { parseCatalog(firstCatalog, strings.NewReader(text), yield) }
		c, last := newClock(lines), int64(0)
		for l := range lines {
			now := c.next(l.row).Milliseconds()
			if now <= last || now > last+longestPause.Milliseconds() {
				t.Fatalf("time went from %d to %d ms", last, now)
			}
			last = now
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add(sound(f, 3)[manifestName])
	f.Fuzz(func(t *testing.T, text string) {
		if _, state, err := parseManifest(strings.NewReader(text)); (state == nil) == (err == nil) {
			t.Fatalf("got %v and %v", state, err)
		}
	})
}
