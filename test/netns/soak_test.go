//go:build system && linux

package netns

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/topic"
)

// soakVariable says how long the soak lasts, such as 20m. Give go test a longer -timeout.
const soakVariable = "CARCTL_SOAK"

// gauge is something that must not grow, measured after each round.
type gauge struct {
	name    string
	slack   float64
	read    func() float64
	samples []float64
}

// growth compares the floors of two stretches, since a leak raises the floor and a passing peak does not.
// The first stretch starts after a quarter of the run, by when buffers have filled.
func (g *gauge) growth() (early, late float64) {
	n := len(g.samples)
	return slices.Min(g.samples[n/4 : n/2+1]), slices.Min(g.samples[3*n/4:])
}

func TestSoak(t *testing.T) {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv(soakVariable), "10s"))
	must(t, err)
	n := newNetwork(t)
	car, laptop, phone := n.host("pi").startCar("raceline"), n.host("laptop"), n.host("phone")
	var pictures, messages atomic.Int64
	defer phone.view(car, &pictures, &messages)()
	car.ask("record.start", `{"name":"soak"}`)

	gauges := []*gauge{
		{name: "goroutines", slack: 4, read: func() float64 { return car.metric("go_goroutines") }},
		{name: "open files", slack: 3, read: func() float64 { return float64(car.process.openFiles()) }},
		// The collector's next target follows the heap that is live, and not the garbage.
		{name: "heap target, MB", slack: 8, read: func() float64 { return car.metric("go_memstats_next_gc_bytes") / 1e6 }},
		{name: "memory held, MB", slack: 16, read: func() float64 {
			return (car.metric("go_memstats_sys_bytes") - car.metric("go_memstats_heap_released_bytes")) / 1e6
		}},
	}
	stay, rounds := min(duration/15, 5*time.Second), 0
	for end := time.Now().Add(duration); rounds == 0 || time.Now().Before(end) && len(car.sight().faults) == 0; rounds++ {
		seen, heard := pictures.Load(), messages.Load()
		join, stopViewing := laptop.carctl("join"), phone.view(car, new(atomic.Int64), new(atomic.Int64))
		car.awaitNodes("laptop")
		car.drive(2 * stay)
		[]func(){join.interrupt, join.kill, func() { join.signal(syscall.SIGSTOP) }}[rounds%3]()
		stopViewing()
		car.awaitNodes()
		join.kill()
		car.drive(stay)
		car.await("the viewer is still served", func(sight) bool { return pictures.Load() > seen && messages.Load() > heard })
		for _, g := range gauges {
			g.samples = append(g.samples, g.read())
		}
	}

	var recording topic.Recording
	must(t, json.Unmarshal(car.ask("record.stop", "{}"), &recording))
	s := car.sight()
	t.Logf("%d laps, %d visits of the laptop, %d moves of the pilot, %d holds, %d pictures", s.truth.Laps, rounds, len(s.moves), len(s.holds), pictures.Load())
	t.Logf("recorded %.0f s in %d MB, and dropped %d messages", recording.Seconds, recording.Bytes/1e6, recording.Dropped)
	if recording.Seconds < 0.9*duration.Seconds() {
		t.Error("the recording is too short")
	}
	// A short run is all warming up, so it shows only that the parts work together.
	full := duration >= 2*time.Minute
	if full && (s.truth.Laps < int(duration.Minutes()) || len(s.moves) == 0) {
		t.Error("want a lap each minute, and some of the driving done by the laptop")
	}
	for _, g := range gauges {
		early, late := g.growth()
		if t.Logf("%s: %.0f, then %.0f", g.name, early, late); full && late > early+g.slack {
			t.Errorf("%s grew: %.0f", g.name, g.samples)
		}
	}
}

func (c *car) ask(address, body string) json.RawMessage {
	client := c.dialBridge(secret)
	defer client.Conn.Close()
	answer := client.Request(address, body)
	if answer.Type != "rec" {
		c.t.Fatalf("%s: %s", address, answer.Message)
	}
	return answer.Body
}

// view watches a car as its page does, and counts what comes.
func (h *host) view(c *car, pictures, messages *atomic.Int64) (stop func()) {
	var bridge, video *bridgetest.Client
	h.inside(func() {
		bridge = bridgetest.Dial(h.t, "ws://"+c.address+listen+"/eventbus/websocket?token="+secret)
		video = bridgetest.Dial(h.t, "ws://"+c.address+listen+"/video?token="+secret)
	})
	for _, address := range []string{"car.state", "sim.truth", "sensor.scan", "pilot.status", "record.status", "cluster.state"} {
		bridge.Do("register", address, "")
	}
	count := func(from *bridgetest.Client, tally *atomic.Int64, ask func()) {
		for ask(); ; ask() {
			_, message, err := from.Conn.NextReader()
			if err != nil {
				return
			}
			_, _ = io.Copy(io.Discard, message) // the next read has the error
			tally.Add(1)
		}
	}
	go count(bridge, messages, func() {})
	go count(video, pictures, func() { video.Write("") })
	return func() { _, _ = bridge.Conn.Close(), video.Conn.Close() }
}
