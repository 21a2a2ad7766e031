//go:build system && linux

package system

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

func summaryOf(t *testing.T, path string) record.Summary {
	t.Helper()
	r, err := record.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	return r.Summary()
}

// recordFrom returns once the car is recording.
func recordFrom(t *testing.T, car *process, args ...string) *process {
	p := start(t, nil, append([]string{"record", "--node", car.address()}, args...)...)
	eventually(t, "it records", func() bool { return strings.Contains(p.stderr.String(), "Recording") })
	return p
}

func TestRecordFromTheShell(t *testing.T) {
	car := newPi(t, config).drive()
	watcher := car.join()
	shell := recordFrom(t, car, "car.*", "misspelt", "--name", "é #1")
	watcher.watch(300, func() {})
	signal(t, shell.cmd.Process.Pid, syscall.SIGINT)
	if shell.exitCode() != 0 || shell.stdout.String() != "é #1.mcap\n" || !strings.Contains(shell.stderr.String(), "Nothing came on misspelt") {
		t.Fatal("it did not save the file, and name the silent topic")
	}
	if got := summaryOf(t, filepath.Join(shell.cmd.Dir, "é #1.mcap")); got.Cut || got.Counts["car.state"] == 0 || got.Counts["drive.out"] > 0 {
		t.Fatalf("%+v", got)
	}

	out := filepath.Join(t.TempDir(), "timed.mcap")
	if recordFrom(t, car, "--for", "200ms", "--out", out).exitCode() != 0 || summaryOf(t, out).Cut {
		t.Fatal("--for did not end it")
	}
	again := start(t, nil, "record", "--node", car.address(), "--out", out)
	if again.exitCode() != 1 || !strings.Contains(again.stderr.String(), "exists already") {
		t.Fatal("it did not refuse to replace a file")
	}

	shell = recordFrom(t, car, "--name", "shared")
	watcher.request("record.stop", "{}")
	if shell.exitCode() != 0 || summaryOf(t, filepath.Join(shell.cmd.Dir, "shared.mcap")).Cut {
		t.Fatal("it did not fetch a recording that the page ended")
	}

	for path, want := range map[string]int{
		"/recordings/shared.mcap?token=" + secret: 200, "/recordings/shared.mcap": 401, "/recordings/shared.mcap?token=wrong": 401,
		"/stops/stop-0001.mcap": 401, "/stops/..%2Frecordings%2Fshared.mcap?token=" + secret: 404,
	} {
		response, err := http.Get("http://" + car.address() + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != want || strings.Contains(string(body), "MCAP0") != (want == 200) {
			t.Errorf("%s gave %d", path, response.StatusCode)
		}
	}
}

func TestKilledWhileRecording(t *testing.T) {
	// The promise is for a card that does not stall, as a busy disk may.
	home, err := os.MkdirTemp("/dev/shm", "carctl")
	if err != nil {
		home = t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	board := newPi(t, config)
	car := board.drive("CARCTL_HOME=" + home)
	driver := car.join()
	driver.arm()
	driver.hold(0.5, 0)
	driver.request("record.start", `{"name": "killed"}`)
	driver.watch(1300, func() {})
	killedAt := driver.sees().Tick.Time()
	signal(t, car.cmd.Process.Pid, syscall.SIGKILL)
	car.exitCode()

	path := filepath.Join(home, "recordings", "killed.mcap")
	if got := summaryOf(t, path); !got.Cut || killedAt-got.End > time.Second || got.Counts["drive.out"] == 0 {
		t.Fatalf("killed at %v, it left %+v", killedAt, got)
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("it left %v", left)
	}

	driver = board.drive("CARCTL_HOME=" + home).join()
	driver.arm()
	var listed topic.Recordings
	if err := json.Unmarshal(driver.request("record.list", "{}").Body, &listed); err != nil || len(listed.Recordings) != 1 || !listed.Recordings[0].Cut {
		t.Fatalf("after a new start, it lists %+v: %v", listed, err)
	}
}
