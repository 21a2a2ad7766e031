package line

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/shareddata"
	"github.com/carctl/carctl/topic"
)

// tubView is a guess, since a tub does not record its camera: the pitch puts the horizon where the pictures have it.
var tubView = topic.View{X: 0.1, Z: 0.2, Pitch: 0.3, FOV: 1.75}

type tubRecord struct {
	Image string  `json:"cam/image_array"`
	Angle float64 `json:"user/angle"` // positive to the right
	frame topic.Frame
}

func readTub(t testing.TB) (records []tubRecord) {
	t.Helper()
	folder := shareddata.Path(t, "real/donkey_tub")
	catalog, err := os.ReadFile(filepath.Join(folder, "catalog_0.catalog"))
	if err != nil {
		t.Fatal(err)
	}
	for text := range bytes.Lines(catalog) {
		r := tubRecord{frame: topic.Frame{View: tubView}}
		if err := json.Unmarshal(text, &r); err != nil {
			t.Fatal(err)
		}
		if r.frame.JPEG, err = os.ReadFile(filepath.Join(folder, "images", r.Image)); err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	return records
}

// The driver keeps to the lane on the right of the dashes, which the pilot would
// leave to get onto them. So only the line's direction need agree with the steering.
func TestFindsARealDashedLineOnAShinyFloor(t *testing.T) {
	records := readTub(t)
	var found int
	var steers, leads agreement
	p := &pilot{chassis: topic.Chassis{}.WithDefaults()}
	for _, r := range records {
		command, err := p.Drive(autonomy.Input{Frame: r.frame, Seconds: 0.05, Params: definition.Defaults()})
		if err != nil || p.unseen > 0 {
			continue
		}
		if found++; math.Abs(r.Angle) < 0.2 {
			continue
		}
		steers.count(command.Steer, r.Angle)
		leads.count(p.line[len(p.line)-1].Y-p.line[0].Y, r.Angle)
	}
	t.Logf("found in %d of %d. Where the driver turns, the line leads that way in %v, and the pilot steers that way in %v", found, len(records), leads, steers)
	if found < len(records)*85/100 || leads.alike <= leads.all*2/3 {
		t.Error("want the line in 85% of the pictures, and leading the driver's way in two turns of three")
	}
}

type agreement struct{ alike, all int }

func (a *agreement) count(left, right float64) {
	if a.all++; left*right < 0 {
		a.alike++
	}
}

func (a agreement) String() string { return fmt.Sprintf("%d of %d", a.alike, a.all) }

func TestFindsNoLineOfAColourThatARealFloorLacks(t *testing.T) {
	for name, colour := range map[string]autonomy.Values{"green": {"red": 30, "green": 170, "blue": 70}, "blue": {"red": 30, "green": 80, "blue": 200}} {
		for _, r := range readTub(t) {
			if marks, err := detect(r.frame, tuned(t, colour), nil); err == nil {
				t.Errorf("found a %s line in %s: %v", name, r.Image, places(marks))
			}
		}
	}
}

func tuned(t testing.TB, changes autonomy.Values) autonomy.Values {
	t.Helper()
	values, err := definition.Tune(definition.Defaults(), changes)
	if err != nil {
		t.Fatal(err)
	}
	return values
}
