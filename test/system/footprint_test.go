//go:build system && linux

package system

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

var pssLine = regexp.MustCompile(`(?m)^Pss:\s+(\d+) kB`)

func TestDriveAndItsGuardStayUnder60MB(t *testing.T) {
	_, car, driver := underWay(t)
	driver.watch(2000, func() {})
	var kilobytes int
	for _, pid := range []int{car.cmd.Process.Pid, car.guard()} {
		rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		if err != nil {
			t.Fatal(err)
		}
		share, _ := strconv.Atoi(string(pssLine.FindSubmatch(rollup)[1]))
		kilobytes += share
	}
	megabytes := float64(kilobytes) * 1024 / 1e6
	if t.Logf("summed PSS: %.1f MB", megabytes); megabytes >= 60 {
		t.Error("that is too much")
	}
}

// BenchmarkStartToServe times `carctl drive` from its launch until its page has been fetched.
func BenchmarkStartToServe(b *testing.B) {
	board := newPi(b, config)
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		car := board.drive()
		response, err := http.Get("http://" + car.address() + "/")
		if err != nil || response.StatusCode != http.StatusOK {
			b.Fatal(response, err)
		}
		times = append(times, time.Since(start))
		response.Body.Close()
		signal(b, car.cmd.Process.Pid, syscall.SIGTERM)
		car.exitCode()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Max(times).Seconds()*1000, "worst-ms")
}
