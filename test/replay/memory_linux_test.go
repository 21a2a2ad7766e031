//go:build system

package replay

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/topic"
)

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMB returns 0 once the process has ended.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := peakLine.FindSubmatch(status)
	if found == nil {
		return 0
	}
	kB, _ := strconv.Atoi(string(found[1]))
	return float64(kB) / 1024
}

// cost returns a command's peak memory.
func (d desk) cost(line string) (peak float64) {
	var log strings.Builder
	cmd, began := d.command(line), time.Now()
	cmd.Stderr = &log
	must(d.T, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 {
		peak = max(peak, peakMB(cmd.Process.Pid))
		time.Sleep(5 * time.Millisecond)
	}
	took := time.Since(began)
	if err := <-ended; err != nil || took > 10*time.Second && !strings.Contains(log.String(), "%]") {
		d.Fatalf("carctl %s: %v after %v, and it said %q", line, err, took, &log)
	}
	d.Logf("carctl %s: %.2f s, %.0f MB", line, took.Seconds(), peak)
	return peak
}

// costOfWatching seeks all over a recording, playing on from each place.
func (d desk) costOfWatching(length time.Duration) float64 {
	const seeks = 360
	cmd, began := d.command("replay drive.mcap --listen 127.0.0.1:0"), time.Now()
	stdout, err := cmd.StdoutPipe()
	must(d.T, err)
	must(d.T, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	host := ""
	for lines := bufio.NewScanner(stdout); host == "" && lines.Scan(); {
		_, link, _ := strings.Cut(lines.Text(), "http://")
		host, _, _ = strings.Cut(link, "/")
	}
	client := bridgetest.Dial(d.T, "ws://"+host+"/eventbus/websocket?token=secret")
	client.Register(topic.ReplayStatus.Address())
	opening, seeking := time.Since(began), time.Duration(0)
	for i := range seeks {
		from, began := float64(i*7%seeks)/seeks*(length.Seconds()-2), time.Now()
		client.Request(topic.ReplayControl.Address(), fmt.Sprintf(`{"seconds": %v, "playing": true, "speed": 16}`, from))
		seeking += time.Since(began)
		for status := (topic.Playback{}); status.Seconds < from+1; {
			must(d.T, json.Unmarshal(client.Next().Body, &status))
		}
	}
	peak := peakMB(cmd.Process.Pid)
	d.Logf("carctl replay: ready in %.2f s, %.1f ms a seek, %.0f MB", opening.Seconds(), seeking.Seconds()*1000/seeks, peak)
	return peak
}

func TestMemoryIsFlatOverAnHour(t *testing.T) {
	if os.Getenv("CARCTL_LONG_TESTS") == "" {
		t.Skip("set CARCTL_LONG_TESTS=1: it writes 1 GB")
	}
	peaks := map[string][]float64{}
	for _, length := range []time.Duration{time.Minute, time.Hour} {
		d := newDesk(t)
		d.record("drive.mcap", length)
		file, err := os.Stat(d.path("drive.mcap"))
		must(t, err)
		t.Logf("%v, in %d MB", length, file.Size()>>20)
		peaks["replay"] = append(peaks["replay"], d.costOfWatching(length))
		for _, line := range []string{
			"replay drive.mcap --pilot gap", "export csv drive.mcap --out drive.csv",
			"export tub drive.mcap --out tub", "import tub tub --out back.mcap",
		} {
			peaks[line] = append(peaks[line], d.cost(line))
		}
	}
	for line, peak := range peaks {
		if peak[1] > peak[0]+10 {
			t.Errorf("carctl %s takes %.0f MB for a minute, and %.0f MB for an hour", line, peak[0], peak[1])
		}
	}
}
