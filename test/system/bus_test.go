//go:build system && linux

package system

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// bus starts `carctl bus` against the process.
func (p *process) bus(args ...string) *process {
	return start(p.t, nil, append([]string{"bus", "--node", p.address()}, args...)...)
}

// wantBus checks a command's exit status, and looks for a pattern in its stdout, or else its stderr if it fails.
func (p *process) wantBus(status int, pattern string, args ...string) {
	p.t.Helper()
	command := p.bus(args...)
	code, printed := command.exitCode(), command.stdout.String()
	if status != 0 {
		printed = command.stderr.String()
	}
	if code != status || !regexp.MustCompile(pattern).MatchString(printed) {
		p.t.Errorf("bus %s: exit status %d and %q, want %d and %q", args, code, printed, status, pattern)
	}
}

func (p *process) says(text string) {
	p.t.Helper()
	eventually(p.t, "it says "+text, func() bool { return strings.Contains(p.stdout.String()+p.stderr.String(), text) })
}

func javaScript(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(`const { bus } = require("carctl"); `+text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheBusCommandIsNoWayRoundTheGate(t *testing.T) {
	car := start(t, nil, "sim", "--listen", "127.0.0.1:0")
	car.wantBus(0, `(?s)car\.state.*drive\.out .* motor, servo`, "list")
	for _, address := range []string{"drive.out", "drive.pilot", "drive.limit", "sensor.scan", "car.state", "bus.disconnected", "pilot.line.gap.x"} {
		car.wantBus(1, "belong to the program", "publish", address, `{"throttle": 1}`)
	}
	car.wantBus(1, "never shown", "watch", "pi.wifi.join")
	eventually(t, "the car arms", func() bool { return car.bus("request", "car.arm").exitCode() == 0 })
	car.bus("send", "drive.manual", `{"throttle": 1, "tick": 1}`).exitCode()
	car.wantBus(0, `^car\.state\tgate\t.*"status":"disarmed".*"throttle":0,.*\n$`, "watch", "car.state", "-n", "1")

	stranger := start(t, []string{"CARCTL_TOKEN=wrong"}, "bus", "list", "--node", car.address())
	if stranger.exitCode() != 1 || stranger.stdout.String() != "" {
		t.Errorf("a wrong secret gave %q", &stranger.stdout)
	}
}

func TestTheBusCommandOnTwoNodes(t *testing.T) {
	shop := javaScript(t, "shop.js", `bus.consumer("order", async (m) => {
		await new Promise((done) => setTimeout(done, 1))
		m.reply({ total: (await bus.request("price", m.body)).body }) })
	bus.consumer("tax", (m) => m.reply(2))
	bus.consumer("refuse", (m) => m.fail(404, "sold out"))
	bus.consumer("silent", () => {})`)
	pricer := javaScript(t, "pricer.js", `bus.consumer("price", async (m) => m.reply(m.body.count * (await bus.request("tax")).body))
	bus.consumer("news", (m) => console.log("heard", m.body, m.headers.from))`)
	hub := start(t, nil, "run", shop, "--name", "hub", "--listen", "127.0.0.1:0")
	leaf := start(t, nil, "run", pricer, "--name", "leaf", "--join", hub.address())
	eventually(t, "the nodes have joined", func() bool { return hub.bus("request", "order", `{"count": 1}`).exitCode() == 0 })

	chain := regexp.MustCompile(`^\{"total":6\}\nREQUEST.*
order +hub +carctl bus +shop\S* .*
  price +hub +shop\S* +node leaf .*
    price +leaf +node hub +pricer\S* .*
      tax +leaf +pricer\S* +node hub .*
        tax +hub +node leaf +shop\S* .* ms\n$`)
	eventually(t, "the whole chain is traced", func() bool {
		traced := hub.bus("request", "order", `{"count": 3}`, "--trace")
		return traced.exitCode() == 0 && chain.MatchString(traced.stdout.String())
	})

	watcher := hub.bus("watch", "news", "--json", "-n", "2")
	watcher.says("Watching")
	hub.wantBus(0, "^$", "publish", "news", "plain text", "-H", "from=Ada")
	hub.wantBus(0, "^$", "send", "news", "[1]")
	leaf.says("heard plain text Ada\nheard [1] undefined")
	if want := `{"address":"news","from":"carctl bus","headers":{"from":["Ada"]},"body":"plain text"}`; watcher.exitCode() != 0 || !strings.HasPrefix(watcher.stdout.String(), want) {
		t.Errorf("watch printed %s", &watcher.stdout)
	}
	hub.wantBus(1, `sold out \(code 404\)`, "request", "refuse")
	hub.wantBus(1, "timed out", "request", "silent", "--timeout", "10ms")
	hub.wantBus(1, "no handlers", "send", "nobody")
	hub.wantBus(2, "not JSON", "send", "news", "{a: 1}")
	hub.wantBus(2, "an address", "request", "")
	hub.wantBus(2, "the timeout", "request", "order", "--timeout", "0s")
}

func TestAnEndlessScriptDoesNotHoldUpTheMotor(t *testing.T) {
	spinner := javaScript(t, "spin.js", `bus.consumer("spin", () => { console.log("spinning"); for (;;) {} })`)
	board := newPi(t, config+fmt.Sprintf("\n[scripts]\nverticles = [%q]\n", spinner))
	car := board.drive()
	driver := car.join()
	driver.arm()
	driver.hold(0.5, 0)
	board.await(throttlePin, halfForward)
	eventually(t, "the script has started", func() bool { return car.bus("send", "spin").exitCode() == 0 })
	car.says("spinning")
	eventually(t, "it is interrupted", func() bool {
		if state := driver.sees(); state.Status != "armed" {
			t.Fatalf("the car is %s: %s", state.Status, state.Reason)
		}
		return strings.Contains(car.stderr.String(), "spin.js:1: the script was interrupted")
	})
}
