package tub

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

func drive(t testing.TB, states ...topic.State) (messages []record.Message) {
	frame := topic.Frame{JPEG: picture(t)}
	for i, s := range states {
		at := time.Duration(i) * usualPeriod
		messages = append(messages, record.Message{At: at, Body: s}, record.Message{At: at, Body: frame})
	}
	return messages
}

func TestExportHasARowForEachPictureOfTheDrive(t *testing.T) {
	messages := drive(t,
		topic.State{Status: topic.Disarmed},
		topic.State{Status: topic.Armed, Mode: topic.Manual, Steer: -0.25, Throttle: 0.3},
		topic.State{Status: topic.Armed, Mode: "gap", Steer: 1, Brake: 1},
		topic.State{Status: topic.Armed, Mode: "line", SteeringOnly: true, Throttle: -0.1},
	)
	messages = append(messages, record.Message{At: time.Minute, Body: topic.Frame{}}) // long after the last state
	folder := t.TempDir()
	report, err := Export(stream(messages), time.Time{}, folder)
	must(t, err)
	catalog, err := os.ReadFile(filepath.Join(folder, firstCatalog))
	must(t, err)
	lines := strings.Split(string(catalog), "\n")
	for i, want := range []string{
		`"user/angle":-0.25,"user/mode":"user","user/throttle":0.3}`,
		`"user/angle":1,"user/mode":"local","user/throttle":0}`,
		`"user/angle":0,"user/mode":"local_angle","user/throttle":-0.1}`,
	} {
		if !strings.HasSuffix(lines[i], want) {
			t.Errorf("row %d is %s", i, lines[i])
		}
	}
	if report.Rows != 3 || report.Skipped[0].Rows != 2 {
		t.Errorf("reported %+v", report)
	}
	if states, _, said := load(t, folder); len(states) != 3 || said != "" {
		t.Errorf("importing it gave %d rows, and said %q", len(states), said)
	}
}

func TestExportRefusesARecordingThatWouldGiveNoRows(t *testing.T) {
	for says, messages := range map[string][]record.Message{
		"no pictures":              {{Body: topic.State{Status: topic.Armed}}},
		"while the car was driven": drive(t, topic.State{Status: topic.Disarmed}),
	} {
		if _, err := Export(stream(messages), time.Time{}, t.TempDir()); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
