//go:build system && linux

package netns

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"
)

// These tests drive in real time, so they run one at a time, before the parallel ones.

func TestTheCarTakesOverFromALostLaptop(t *testing.T) {
	n := newNetwork(t)
	car := n.host("pi").startCar("raceline")

	killed := n.host("killed").carctl("join")
	t.Log("kill:", car.takeover(killed.kill))
	car.awaitNodes()

	frozen := n.host("frozen").carctl("join")
	t.Log("freeze:", car.takeover(func() { frozen.signal(syscall.SIGSTOP) }))
	car.drive(300 * time.Millisecond)
	frozen.signal(syscall.SIGCONT) // it now answers inputs that are void
	car.drive(300 * time.Millisecond)
	frozen.interrupt()
	car.awaitNodes()

	laptop := n.host("laptop")
	laptop.carctl("join")
	t.Log("partition:", car.takeover(laptop.cutOff))
	if long {
		car.awaitNodes() // the link has been given up
		laptop.heal()
		car.awaitNodes("laptop")
		car.awaitOffload()
	}
	car.drive(300 * time.Millisecond)
	car.neverPaused()
}

func TestAFlappingLinkCausesNoFlappingPlacement(t *testing.T) {
	onlyLong(t)
	n := newNetwork(t)
	car, laptop := n.host("pi").startCar("raceline"), n.host("laptop")
	laptop.carctl("join")
	car.takeover(laptop.cutOff)
	moves := len(car.sight().moves)
	for range 5 {
		laptop.heal()
		car.drive(1500 * time.Millisecond)
		laptop.cutOff()
		car.drive(500 * time.Millisecond)
	}
	if later := car.sight().moves[moves:]; len(later) > 0 {
		t.Errorf("the pilot moved while the link flapped: %v", later)
	}
	laptop.heal()
	car.awaitOffload()
	car.neverPaused()
}

func TestTenPercentLoss(t *testing.T) {
	onlyLong(t)
	n := newNetwork(t)
	car, laptop := n.host("pi").startCar("raceline"), n.host("laptop")
	first := laptop.carctl("join")
	car.awaitOffload()
	laptop.lose(10)
	car.drive(12 * time.Second)
	// The first move out, one home, and at most one more try.
	if moves := car.sight().moves; len(moves) > 4 {
		t.Errorf("the placement flapped: %v", moves)
	}
	t.Log("moves:", car.sight().moves)

	first.kill()
	car.awaitNodes()
	laptop.carctl("join")
	car.awaitNodes("laptop")
	car.neverPaused()
}

func TestASlowRoundTripKeepsThePilotOnTheCar(t *testing.T) {
	onlyLong(t)
	n := newNetwork(t)
	car := n.host("pi").startCar("raceline")
	join := n.distantHost("far", 50*time.Millisecond, 30*time.Millisecond).carctl("join")
	car.awaitNodes("far")
	join.awaitLine("too slow")
	car.drive(5 * time.Second)
	s := car.sight()
	if link := s.cluster.Links["far"]; len(s.moves) > 0 || link.RoundTripMS < 40 {
		t.Errorf("moves %v, with the link %+v", s.moves, link)
	}
	t.Logf("link: %+v", s.cluster.Links["far"])
	car.neverPaused()
}

func TestTheLinePilotOnFiveMegabits(t *testing.T) {
	onlyLong(t)
	n := newNetwork(t)
	car, laptop := n.host("pi").startCar("line"), n.host("laptop")
	laptop.limitRate("5mbit")
	laptop.carctl("join")
	car.awaitOffload()
	car.drive(8 * time.Second)
	s := car.sight()
	if len(s.moves) != 1 || s.truth.Speed < 0.2 {
		t.Errorf("moves %v, and the speed is %.2f m/s", s.moves, s.truth.Speed)
	}
	t.Logf("link: %+v", s.cluster.Links["laptop"])
	car.neverPaused()
}

func TestThreeLaptopsAtOnce(t *testing.T) {
	onlyLong(t)
	n := newNetwork(t)
	car := n.host("pi").startCar("raceline")
	names, joins := []string{"a", "b", "c"}, map[string]*process{}
	for _, laptop := range []*host{n.host("a"), n.host("b"), n.host("c")} {
		joins[laptop.name] = laptop.carctl("join")
	}
	for len(names) > 0 {
		car.awaitNodes(names...)
		inCharge := car.awaitOffload()
		car.drive(500 * time.Millisecond)
		car.takeover(joins[inCharge].kill)
		names = slices.DeleteFunc(names, func(name string) bool { return name == inCharge })
	}
	car.awaitNodes()
	car.neverPaused()
}

func TestJoiningAndLeavingLeaksNothing(t *testing.T) {
	warmUp, rounds := 1, 3
	if long {
		warmUp, rounds = 3, 50
	}
	n := newNetwork(t)
	car, laptop := n.host("pi").startCar("raceline"), n.host("laptop")
	var slowest time.Duration
	round := func(i int) {
		join := laptop.carctl("join")
		car.awaitOffload()
		car.drive(100 * time.Millisecond)
		leave := []func(){join.interrupt, join.kill, func() { join.signal(syscall.SIGSTOP) }}[i%3]
		slowest = max(slowest, car.takeover(leave))
		join.kill()
		car.awaitNodes()
	}
	for i := range warmUp {
		round(i)
	}
	// The collector's next target follows the heap that is live, and not the garbage.
	const goroutines, descriptors, heap = "go_goroutines", "open files", "go_memstats_next_gc_bytes"
	measure := func(name string) float64 {
		if name == descriptors {
			return float64(car.process.openFiles())
		}
		return car.metric(name)
	}
	slack := map[string]float64{goroutines: 0, descriptors: 0, heap: 8 << 20}
	before := map[string]float64{}
	for name := range slack {
		before[name] = measure(name)
	}
	for i := range rounds {
		round(i)
	}
	for name := range slack {
		var now float64
		car.await(fmt.Sprintf("%s is back at %v", name, before[name]), func(sight) bool {
			car.drive(100 * time.Millisecond)
			now = measure(name)
			return now <= before[name]+slack[name]
		})
		t.Logf("%s: %.0f, then %.0f", name, before[name], now)
	}
	s := car.sight()
	t.Logf("%d rounds in %d laps; the slowest takeover took %v", warmUp+rounds, s.truth.Laps, slowest)
	if long && s.truth.Laps == 0 {
		t.Error("the car finished no lap")
	}
	car.neverPaused()
}
