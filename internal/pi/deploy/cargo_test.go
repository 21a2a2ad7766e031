package deploy

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/carctl/carctl/autonomy/gap" // a name that is taken
	"github.com/carctl/carctl/internal/pi/pitest"
)

func TestAPilotGoesWithWhatItNeeds(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"pilots/Fast.js": `require("../lib/pid")`, "lib/pid.js": "", "lib/unused.js": "", "gap.js": "",
		"models/net.bin": "", "models/.git/HEAD": "",
		"hall_map.yml": "image: /elsewhere/hall.pgm\nresolution: 0.05\norigin: [0, 0, 0]", "hall.pgm": "P5 2 2 255 abcd",
		"hall_centerline.csv": "0,0\n1,0\n1,1\n0,1",
	} {
		pitest.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		pitest.Must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	cargo, err := Pack("pilots/Fast.js", []string{"models"}, []string{"hall_map.yml"})
	pitest.Must(t, err)
	bundle := map[string][]byte{}
	cargo.addTo(bundle)
	want := []string{
		"cargo/maps/hall_map.png", "cargo/maps/hall_map.yaml", "cargo/maps/hall_map_centerline.csv",
		"cargo/scripts/fast/lib/pid.js", "cargo/scripts/fast/models/net.bin", "cargo/scripts/fast/pilots/Fast.js", "pilot",
	}
	if got := slices.Sorted(maps.Keys(bundle)); !slices.Equal(got, want) || string(bundle["pilot"]) != "scripts/fast/pilots/Fast.js" {
		t.Errorf("got %v, listing %s", got, bundle["pilot"])
	}

	for pilot, want := range map[string]string{"absent.py": "absent.py", "raceline": "is no script", "gap.js": "already a pilot called gap"} {
		if _, err := Pack(pilot, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", pilot, err)
		}
	}
}
