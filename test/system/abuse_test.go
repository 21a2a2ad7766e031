//go:build system && linux

package system

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/topic"
)

// mostCrowdedMB bounds the car's resident memory at its peak. A Pi Zero 2 W has 512 MB.
const mostCrowdedMB = 200

var longTests = os.Getenv("CARCTL_LONG_TESTS") == "1"

func TestACrowdCannotDisturbTheDriver(t *testing.T) {
	if !isolated(t) {
		return
	}
	board := newPi(t, config)
	car := start(t, []string{"CARCTL_SYSFS=" + board.Root}, "drive", "--config", board.config, "--listen", "127.0.0.1:0")
	driver := car.join()
	driver.arm()
	driver.hold(0.5, 0)
	board.await(throttlePin, halfForward)
	steer := func(to float64) {
		driver.hold(0.5, to)
		board.await(steeringPin, gpio.Micros(1500-400*to))
		board.staysAt(halfForward)()
	}
	besiege(t, car, driver, steer, func(press func()) { expectStop(t, board, press) })
}

// The simulator adds what a board with no sensors lacks: scans and pictures to send.
func TestACrowdCannotDisturbTheSimulatorsDriver(t *testing.T) {
	if !longTests {
		t.Skip("set CARCTL_LONG_TESTS=1")
	}
	if !isolated(t) {
		return
	}
	car := start(t, nil, "sim", "--cluster", "--listen", "127.0.0.1:0")
	driver := car.join()
	driver.arm()
	steer := func(to float64) {
		driver.hold(0, to)
		eventually(t, "it steers", func() bool { return driver.sees().Steer == to })
	}
	besiege(t, car, driver, steer, func(press func()) {
		press()
		if took := eventually(t, "it is disarmed", func() bool { return driver.sees().Status == topic.Disarmed }); took > 300*time.Millisecond {
			t.Errorf("the stop took %v", took)
		}
	})
}

func besiege(t *testing.T, car *process, driver *person, steer func(float64), timeStop func(press func())) {
	duration := 2 * time.Second
	if longTests {
		duration = 15 * time.Second // which outlasts the car's patience with strangers
	}
	bystander, holds := car.dial(), watchForHolds(car)
	goroutines := car.goroutines()

	c := newCrowd(t, car.address())
	spectators := c.spectate(200)
	c.neverRead()
	strangers := c.dawdle(300)
	c.floodEveryWay()
	for _, heard := range spectators {
		heard.Store(0)
	}
	var slowest time.Duration
	for end, to := time.Now().Add(duration), 1.0; time.Now().Before(end); to = -to {
		start := time.Now()
		steer(to)
		slowest = max(slowest, time.Since(start))
	}
	expectClearRefusals(t, car.dial())
	if len(holds) > 0 {
		t.Errorf("driving was interrupted: %s", <-holds)
	}
	timeStop(func() { bystander.Do("send", "car.stop", "{}") })

	for i, heard := range spectators {
		if heard.Load() == 0 {
			t.Fatalf("spectator %d heard nothing", i)
		}
	}
	if !longTests {
		strangers = strangers[:100] // the oldest, which gave way to newer ones
	}
	for i, conn := range strangers {
		_ = conn.SetReadDeadline(time.Now().Add(5 * time.Second))
		if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("stranger %d is still connected", i)
		}
	}
	peak := car.peakMB()
	if t.Logf("the slowest turn took %v, and the memory peaked at %d MB", slowest.Round(time.Millisecond), peak); peak > mostCrowdedMB {
		t.Errorf("that is more than %d MB", mostCrowdedMB)
	}
	c.leave()
	eventually(t, fmt.Sprintf("it is back at about %d goroutines", goroutines), func() bool {
		driver.watch(50, func() {})
		return car.goroutines() <= goroutines+5
	})
	driver.arm()
}

// watchForHolds yields the first state that is not armed. The gate publishes each change at once.
func watchForHolds(car *process) <-chan string {
	watcher, holds := car.dial(), make(chan string, 1)
	watcher.Register("car.state")
	go func() {
		e, err := watcher.Read()
		for err == nil && strings.Contains(string(e.Body), `"status":"armed"`) {
			e, err = watcher.Read()
		}
		holds <- fmt.Sprint(string(e.Body), err)
		for err == nil {
			_, err = watcher.Read()
		}
	}()
	return holds
}

func expectClearRefusals(t *testing.T, newcomer *bridgetest.Client) {
	for _, bad := range [][2]string{
		{ask("car.ping", strings.Repeat("[", 20_000)+strings.Repeat("]", 20_000)), "nests more than 100 deep"},
		{ask("car.ping", `"`+strings.Repeat("x", 70_000)+`"`), "may have 65536 bytes"},
		{ask(strings.Repeat("a", 201), "1"), "may have 200 bytes"},
	} {
		newcomer.Write(bad[0])
		if e := newcomer.Next(); !strings.Contains(e.Message, bad[1]) {
			t.Errorf("want a refusal with %q, got %+v", bad[1], e)
		}
	}
	if e := newcomer.Request("car.ping", "{}"); e.Type != "rec" {
		t.Errorf("after the refusals: %+v", e)
	}
}

func (p *process) numberIn(text, pattern string) int {
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		p.t.Fatalf("no %s in %s", pattern, text)
	}
	number, _ := strconv.Atoi(found[1])
	return number
}

func (p *process) goroutines() int {
	_, metrics := fetch(p.t, p.address(), head("GET /metrics", bearer))
	return p.numberIn(metrics, `(?m)^go_goroutines (\d+)`)
}

func (p *process) peakMB() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	return p.numberIn(string(status), `VmHWM:\s+(\d+) kB`) * 1024 / 1e6
}
