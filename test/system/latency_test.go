//go:build system && linux

package system

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/carctl/carctl/gpio"
)

// BenchmarkFrameToPulse times from just before a client writes a WebSocket frame
// until it has read the new width from the duty_cycle file, woken by inotify.
// Frames are 5 ms apart, so each finds the car's threads asleep, as a real one does.
func BenchmarkFrameToPulse(b *testing.B) {
	board, _, driver := underWay(b)
	driver.with(func() { driver.muted = true })
	fd, err := unix.InotifyInit1(0)
	if err == nil {
		_, err = unix.InotifyAddWatch(fd, filepath.Join(board.ChannelDir(throttlePin), "duty_cycle"), unix.IN_MODIFY)
	}
	if err != nil {
		b.Fatal(err)
	}
	writes := os.NewFile(uintptr(fd), "inotify")
	defer writes.Close()

	var times []time.Duration
	events, pace := make([]byte, 4096), time.NewTicker(5*time.Millisecond)
	for b.Loop() {
		<-pace.C
		step := 1 + len(times)%10
		frame := fmt.Sprintf(`{"type":"send","address":"drive.manual","body":{"tick":%v,"throttle":%v,"steer":%[2]v}}`, driver.sees().Tick, float64(step)/10)
		start := time.Now()
		driver.Write(frame)
		for want := neutral + gpio.Micros(15*step); ; {
			if _, err := writes.Read(events); err != nil || time.Since(start) > time.Second {
				b.Fatalf("no pulse of %v us: %v", want, err)
			}
			if board.Pulse(throttlePin) == want {
				break
			}
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[len(times)/2].Microseconds()), "p50-µs")
	b.ReportMetric(float64(times[len(times)*99/100].Microseconds()), "p99-µs")
}
