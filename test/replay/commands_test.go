//go:build system

package replay

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/replay"
)

func TestDonkeycarReadsAndExtendsAnExportedTub(t *testing.T) {
	python := os.Getenv("CARCTL_TEST_DONKEY_PYTHON")
	if python == "" {
		t.Skip("set CARCTL_TEST_DONKEY_PYTHON to a Python that has .ci/donkey-requirements.txt")
	}
	const pictures = 1003 // two catalogs
	d := newDesk(t)
	d.record("drive.mcap", pictures*picturePeriod)
	d.run("export tub drive.mcap --out tub", 0, "Rows: 1003")

	var log bytes.Buffer
	peer := exec.Command(python, "peer.py", d.path("tub"))
	peer.Stderr = &log
	output, err := peer.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &log)
	}
	var rows []struct {
		Angle, Throttle, Grey float64
		Left                  bool
	}
	must(t, json.Unmarshal(output[bytes.LastIndexByte(output, '['):], &rows)) // after its banner
	if len(rows) != pictures {
		t.Fatalf("Donkeycar read %d rows", len(rows))
	}
	for i, row := range rows {
		steer, throttle := controls(i)
		if row.Angle != steer || row.Throttle != throttle || row.Left != (steer < 0) || math.Abs(row.Grey-float64(grey(i))) > 1 {
			t.Fatalf("row %d is %+v, want %v, %v and %v", i, row, steer, throttle, grey(i))
		}
	}

	d.run("import tub tub --out back.mcap", 0, "Rows: 1003", "1 row deleted", "2 sessions")
	d.run("export csv back.mcap --topic drive.manual --out back.csv", 0)
	table, err := os.ReadFile(d.path("back.csv"))
	if must(t, err); !strings.Contains(string(table[len(table)-40:]), ",0.25,-0.75,") {
		t.Errorf("the row that Donkeycar added is not last: %s", table[len(table)-40:])
	}
}

func TestNothingIsReplacedOrLeftHalfWritten(t *testing.T) {
	d := newDesk(t)
	d.record("drive.mcap", time.Second)
	must(t, os.Mkdir(d.path("tub"), 0o777))
	d.run("export tub drive.mcap --out tub/", 0)
	mine := []string{"mine.yaml", "old_centerline.csv"}
	for _, name := range mine {
		must(t, os.WriteFile(d.path(name), []byte("mine"), 0o666))
	}
	d.run("export tub drive.mcap --out tub", 1, "exists")
	d.run("export csv drive.mcap --out drive.mcap", 1, "exists")
	d.run("import tub tub --out mine.yaml", 1, "exists")
	d.run("map drive.mcap --out mine.yaml", 1, "exists")
	d.run("map drive.mcap --out old.yaml", 1, "old_centerline.csv exists")
	d.run("map drive.mcap", 1, "less than a metre")
	d.run("import tub . --out new.mcap", 1, "holds one")
	d.run("export csv drive.mcap --out absent/new.csv", 1, "cannot be written")
	d.run("export csv mine.yaml --out new.csv", 1, "not an MCAP file")
	d.run("replay drive.mcap --json", 2, "--pilot")
	for _, name := range mine {
		if content, _ := os.ReadFile(d.path(name)); string(content) != "mine" {
			t.Errorf("%s now holds %q", name, content)
		}
	}
	if entries, _ := os.ReadDir(d.folder); len(entries) != 2+len(mine) {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestACutRecordingGivesItsWholeRecords(t *testing.T) {
	d := newDesk(t)
	d.record("drive.mcap", time.Second)
	whole, err := os.ReadFile(d.path("drive.mcap"))
	must(t, err)
	const picture = `"format":"jpeg"`
	if n := bytes.Count(whole, []byte(picture)); n != 20 {
		t.Fatalf("found %d pictures in the file", n)
	}
	must(t, os.WriteFile(d.path("cut.mcap"), whole[:bytes.LastIndex(whole, []byte(picture))], 0o666))
	d.run("export tub cut.mcap --out tub", 0, "Rows: 19.", "cut short")
	d.run("export csv cut.mcap --topic sensor.scan --out scans.csv", 0, "Rows: 20,", "cut short")
	d.run("replay cut.mcap --pilot gap", 0, "readings in 0.9 s", "cut short")
}

func TestAScriptIsComparedLikeAnyPilot(t *testing.T) {
	d := newDesk(t)
	d.record("drive.mcap", time.Second)
	script, err := os.ReadFile("../../examples/pilots/middle.js")
	must(t, err)
	must(t, os.WriteFile(d.path("middle.js"), script, 0o666))
	output, err := d.command("replay drive.mcap --pilot middle.js --json").Output()
	must(t, err)
	var got replay.Comparison
	if must(t, json.Unmarshal(output, &got)); got.Pilot != "middle" || got.Compared < 10 {
		t.Errorf("got %s", output)
	}
}
