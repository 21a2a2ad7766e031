//go:build system

// Package replay runs the commands that use recordings, as a person would.
package replay

import (
	"bytes"
	"image"
	"image/jpeg"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/processtest"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

var binary string

func TestMain(m *testing.M) {
	built, remove := processtest.Carctl()
	defer remove()
	binary = built
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// desk is a folder in which commands are typed.
type desk struct {
	*testing.T
	folder string
}

func newDesk(t *testing.T) desk { return desk{t, t.TempDir()} }

func (d desk) path(name string) string { return filepath.Join(d.folder, name) }

func (d desk) command(line string) *exec.Cmd {
	cmd := exec.CommandContext(d.Context(), binary, strings.Fields(line)...)
	cmd.Dir, cmd.Env = d.folder, []string{"CARCTL_HOME=" + d.TempDir(), "CARCTL_TOKEN=secret"}
	return cmd
}

// run requires an exit status, and some words in the output.
func (d desk) run(line string, status int, words ...string) {
	d.Helper()
	cmd := d.command(line)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		d.Fatalf("carctl %s: %v, want %d:\n%s", line, cmd.ProcessState, status, output)
	}
	for _, word := range words {
		if !strings.Contains(string(output), word) {
			d.Errorf("carctl %s does not say %q:\n%s", line, word, output)
		}
	}
}

const picturePeriod = 50 * time.Millisecond

// controls and grey tell the pictures of [desk.record] apart.
func controls(picture int) (steer, throttle float64) {
	return float64(picture%20-10)/10 + 0.05, float64(picture%7-1) / 10
}

func grey(picture int) uint8 { return uint8(picture % 16 * 16) }

// record writes a drive with a picture and a scan at 20 Hz, and a state and odometry with each and at 50 Hz.
func (d desk) record(name string, length time.Duration) {
	var pictures [16][]byte
	for i := range pictures {
		plain := image.NewGray(image.Rect(0, 0, 160, 120))
		plain.Pix = bytes.Repeat([]byte{grey(i)}, len(plain.Pix))
		var encoded bytes.Buffer
		must(d.T, jpeg.Encode(&encoded, plain, nil))
		pictures[i] = encoded.Bytes()
	}
	scan := topic.Scan{AngleMin: -3.14, AngleStep: 6.28 / 450, MaxRange: 12, Ranges: make([]float32, 450)}
	for i := range scan.Ranges {
		scan.Ranges[i] = 2 + float32(i)/100
	}
	w, err := record.Create(d.path(name), record.Info{Epoch: time.Now()})
	must(d.T, err)
	for at := time.Duration(0); at < length; at += 10 * time.Millisecond {
		put := func(address string, body any) {
			must(d.T, w.Write(record.Message{Address: address, At: at, Body: body}))
		}
		tick, picture := topic.TickAt(at), int(at/picturePeriod)
		if at%topic.Period == 0 || at%picturePeriod == 0 {
			state := topic.State{Tick: tick, Status: topic.Armed, Mode: topic.Manual, Limit: 0.5}
			state.Steer, state.Throttle = controls(picture)
			put(topic.CarState.Address(), state)
			put(topic.SensorOdometry.Address(), topic.Odometry{Tick: tick})
		}
		if at%picturePeriod == 0 {
			scan.Tick = tick
			put(topic.SensorScan.Address(), scan)
			put(topic.SensorFrame.Address(), topic.Frame{Tick: tick, JPEG: pictures[picture%len(pictures)]})
		}
	}
	must(d.T, w.Close())
}
