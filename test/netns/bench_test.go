//go:build system && linux

package netns

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// cpuTime sums the scheduler's nanoseconds over the process's threads.
func (p *process) cpuTime() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid))
	for _, path := range threads {
		var running time.Duration
		text, err := os.ReadFile(path)
		must(p.t, err)
		_, err = fmt.Sscan(string(text), &running)
		must(p.t, err)
		total += running
	}
	return total
}

// BenchmarkCarCPU gives the share of one core that the car's process uses, with one client
// watching. The process also runs the simulator, whose share shows in the first two cases.
func BenchmarkCarCPU(b *testing.B) {
	for _, c := range []struct {
		name, pilot string
		offloaded   bool
	}{{"idle", "", false}, {"gap", "gap", false}, {"raceline", "raceline", false}, {"raceline offloaded", "raceline", true}} {
		b.Run(c.name, func(b *testing.B) {
			n := newNetwork(b)
			var car *car
			if pi := n.host("pi"); c.pilot == "" {
				car = pi.parkCar()
			} else {
				car = pi.startCar(c.pilot)
			}
			if c.offloaded {
				n.host("laptop").carctl("join")
				car.awaitOffload()
			}
			car.drive(2 * time.Second)
			moves, used := len(car.sight().moves), car.process.cpuTime()
			for b.Loop() {
				car.drive(time.Second)
			}
			b.ReportMetric(100*(car.process.cpuTime()-used).Seconds()/b.Elapsed().Seconds(), "%core")
			b.ReportMetric(0, "ns/op")
			if later := car.sight().moves[moves:]; len(later) > 0 {
				b.Errorf("the pilot moved meanwhile: %v", later)
			}
		})
	}
}

// BenchmarkJoin times `carctl join`, from the start of its process until cluster.state lists it.
func BenchmarkJoin(b *testing.B) {
	for _, way := range []string{"mDNS", "address"} {
		b.Run(way, func(b *testing.B) {
			n := newNetwork(b)
			car, laptop := n.host("pi").startCar("raceline"), n.host("laptop")
			args := map[string][]string{"mDNS": {"join"}, "address": {"join", car.address + listen}}[way]
			var joined, worst, offloaded time.Duration
			for b.Loop() {
				join := laptop.carctl(args...)
				car.awaitNodes("laptop")
				took := time.Since(join.started)
				joined, worst = joined+took, max(worst, took)
				car.awaitOffload()
				offloaded += time.Since(join.started)
				join.interrupt()
				car.awaitNodes()
			}
			b.ReportMetric(joined.Seconds()/float64(b.N), "s-to-join")
			b.ReportMetric(worst.Seconds(), "s-at-worst")
			b.ReportMetric(offloaded.Seconds()/float64(b.N), "s-to-offload")
			b.ReportMetric(0, "ns/op")
		})
	}
}
