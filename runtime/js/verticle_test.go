package js_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/js"
)

type speed struct {
	Value float64 `json:"value"`
}

var (
	speeds = bus.NewTopic[speed]("test.speed")
	owned  = bus.NewTopic[speed]("test.owned", bus.Exclusive())
)

func TestTheBus(t *testing.T) {
	h := lockstep(t)
	speeds.Subscribe(h.endpoint, func(m bus.Message[speed]) { m.Reply(speed{m.Body.Value * 2}) })
	if err := owned.Claim(h.endpoint); err != nil {
		t.Fatal(err)
	}
	h.run(`const failure = (e) => [e.failureType, e.failureCode, e.message]
	exports.start = async () => {
		const echo = bus.consumer("echo", (m) => m.reply([m.address, m.body, m.headers, m.sender], { headers: { b: "2" } }))
		bus.consumer("refuse", (m) => m.fail(404, "gone"))
		bus.consumer("silent", () => {})
		const reply = await bus.request("echo", 0, { headers: { a: ["x", "y"] } })
		say(reply.body); say(reply.headers)
		say((await bus.request("test.speed", { value: 2 })).body)
		say(await bus.request("refuse").catch(failure))
		say(await bus.request("silent", null, { timeout: 50 }).catch(failure))
		echo.unregister()
		say(await bus.request("echo").catch(failure))
		say([bus.send("echo"), bus.publish("echo"), bus.send("silent")])
		for (const address of ["test.speed", "test.owned"])
			try { bus.publish(address, { value: address === "test.speed" ? "fast" : 1 }) } catch (e) { say(e.message) }
		bus.consumer("latest", (m) => say(m.body), { keepLatest: 1 })
		for (const n of [1, 2, 3]) bus.send("latest", n)
	}`)
	h.hears(`["echo",0,{"a":"x, y"},"main.js"]`, `{"b":"2"}`, `{"value":4}`,
		`["RECIPIENT_FAILURE",404,"gone"]`, `["TIMEOUT",-1,"silent: bus: timed out waiting for a reply"]`,
		`["NO_HANDLERS",-1,"echo: bus: no handlers"]`, `[false,true,true]`,
		`"test.speed: bus: invalid body for test.speed: value must be a finite number, not string"`,
		`"test.owned: bus: the topic has an exclusive publisher"`, "3")
}

func TestTimersFollowTheLockstepClock(t *testing.T) {
	h := lockstep(t)
	h.run(`const began = Date.now()
		clearTimeout(setTimeout(() => say("cleared"), 5)); clearTimeout(undefined)
		setTimeout(() => say("never"), Infinity)
		setTimeout((a, b) => say([a, b, Date.now() - began]), 60000, "x", "y")
		setTimeout(() => say("timer"))
		Promise.resolve().then(() => say("job"))
		say("first")
		const id = setInterval(() => { say(carctl.now()); if (carctl.now() >= 500) clearInterval(id) }, 250)`)
	h.hears(`"first"`, `"job"`, `"timer"`, "250", "500", `["x","y",60000]`)
}

func TestOneSeedGivesOneRun(t *testing.T) {
	run := func(seed uint64) string {
		h := newHost(t, runtime.Options{Lockstep: true, Seed: seed})
		h.run(`setTimeout(() => say([Math.random(), new Date()]), Math.random() * 1000)`)
		return next(h, h.said)
	}
	if first, again, other := run(1), run(1), run(2); first != again || first == other {
		t.Errorf("seed 1 gave %s and %s, and seed 2 %s", first, again, other)
	}
}

func TestStartAndStopWaitForTheirPromises(t *testing.T) {
	h := lockstep(t)
	path := h.write("main.js", prelude+`const sleep = (ms) => new Promise((done) => setTimeout(done, ms))
		module.exports = {
			async start() { await sleep(300); this.word = carctl.config.word; say([carctl.name, carctl.instance]) },
			async stop() { await sleep(200); say(this.word); if (carctl.instance) throw new Error("untidy") },
		}`)
	d, err := h.deployFile(path, runtime.Spec{Instances: 2, Config: map[string]string{"word": "bye"}})
	if err != nil || h.Now() != 300*time.Millisecond {
		t.Fatalf("started at %v with %v", h.Now(), err)
	}
	wantError(t, d.Undeploy(), "main.js:4: Error: untidy")
	h.hears(`["main.js",0]`, `["main.js",1]`, `"bye"`, `"bye"`)
}

func TestUndeployingFailsTheRequestsUnderWay(t *testing.T) {
	h := lockstep(t)
	d := h.run(`bus.consumer("slow", () => new Promise(() => {}))`)
	failed := make(chan error, 1)
	bus.Request(h.endpoint, bus.At[any]("slow"), nil, func(_ bus.Message[any], err error) { failed <- err })
	h.Advance(time.Second)
	if err := d.Undeploy(); err != nil {
		t.Fatal(err)
	}
	if err := next(h, failed); !errors.Is(err, bus.ErrRecipient) {
		t.Errorf("got %v", err)
	}
}

func TestAnInterruptedScriptRestarts(t *testing.T) {
	h := lockstep(t)
	path := h.write("main.js", prelude+`say("started"); bus.consumer("go", function f() { f() })`)
	if _, err := h.deployFile(path, runtime.Spec{Restart: runtime.Restart{Attempts: 1}}); err != nil {
		t.Fatal(err)
	}
	_, err := h.ask("go", nil)
	wantError(t, err, "recursion without an end")
	h.hears(`"started"`, `"started"`)
}

func TestDeploy(t *testing.T) {
	h := lockstep(t)
	h.write("parts/child.js", prelude+`bus.consumer("child", (m) => m.reply(carctl.config.n + carctl.instance))`)
	h.write("parts/bad.js", "\nthrow new Error('no')")
	h.write("self.js", `exports.start = () => require("carctl").deploy("self.js")`)
	h.run(`exports.start = async () => {
		const child = await carctl.deploy("parts/child.js", { config: { n: 10 }, instances: 2 })
		say([child.name, (await bus.request("child")).body, (await bus.request("child")).body])
		await child.undeploy()
		say(bus.send("child"))
		say(await carctl.deploy("parts/bad.js").catch((e) => e.message.endsWith("bad.js:2: Error: no")))
		say(await carctl.deploy("self.js").catch((e) => e.message.endsWith("does a script deploy itself?")))
	}`)
	h.hears(`["child.js",10,11]`, "false", "true", "true")
}

func TestSharedData(t *testing.T) {
	for _, scope := range []string{"local", "cluster"} {
		h := lockstep(t)
		h.run(`const data = carctl.shared.` + scope + `
		exports.start = async () => {
			const map = data.map("m"), set = data.set("s"), counter = data.counter("c")
			await map.put("a", { x: [1] })
			await data.map("m", { ttl: 100 }).put("brief", null)
			say([await map.get("a"), await map.get("brief"), typeof await map.get("b"), await map.putIfAbsent("a", 1), await map.keys()])
			await new Promise((done) => setTimeout(done, 200))
			say([await map.compareAndSwap("a", { x: [1] }, 2), await map.replace("a", 3), await map.entries(), await map.compareAndRemove("a", 2), await map.remove("a"), await map.size()])
			say([await set.add("x"), await set.add("x"), await set.contains("x"), await set.members(), await set.remove("x"), await set.size()])
			say([await counter.add(5), await counter.compareAndSwap(5, -1), await counter.get()])
			const lock = await data.lock("l")
			say([lock.held(), await data.lock("l", { wait: 0 }).catch((e) => e.message.includes("held by another"))])
			lock.unlock()
			say((await data.lock("l")).token > lock.token)
		}`)
		h.hears(`[{"x":[1]},null,"undefined",false,["a","brief"]]`, `[true,2,{"a":3},false,3,0]`,
			`[true,false,true,["x"],true,0]`, `[5,true,-1]`, `[true,true]`, "true")
	}
}

func TestConsoleAndRequire(t *testing.T) {
	h := lockstep(t)
	var out bytes.Buffer
	var read []string
	h.options.Stdout, h.options.OnRead = &out, func(path string) { read = append(read, path) }
	h.write("node_modules/left/package.json", `{"main": "pad.js"}`)
	h.write("node_modules/left/pad.js", `module.exports = { loads: require("./count") }`)
	h.write("node_modules/left/count.js", `module.exports = globalThis.loads = (globalThis.loads ?? 0) + 1`)
	h.run(`console.log(require("left"), require("left/count"), undefined, "100%")
		console.info("%s has %d: %j", "it", 2, [1], "more"); console.warn("elsewhere"); console.log("at", 50, "%")`)
	if want := "{\"loads\":1} 1 undefined 100%\nit has 2: [1] more\nat 50 %\n"; out.String() != want || len(read) != 4 {
		t.Errorf("printed %q, having read %q", out.String(), read)
	}
}

func TestConsoleShowsWhatJSONLacks(t *testing.T) {
	h := lockstep(t)
	var out bytes.Buffer
	h.options.Stdout = &out
	h.run(`console.log(new Map([[1, 2]]), new Set("a"), { b: new Uint8Array(2), n: [NaN, 1n] }, Promise.resolve())`)
	if want := `[[1,2]] ["a"] {"b":[0,0],"n":["NaN","1"]} "[object Promise]"` + "\n"; out.String() != want {
		t.Errorf("printed %q", out.String())
	}
}

func TestModule(t *testing.T) {
	h := lockstep(t)
	m, err := js.Load(js.Options{Path: h.write("pilot.js", `exports.needs = ["lidar"]
		exports.double = (s) => ({ value: s.value * 2 })
		exports.later = async () => { await null; return { value: 1 } }
		exports.rejects = async () => { throw new Error("four") }
		exports.nan = () => ({ value: NaN })
		exports.deep = function f() { f() }`)}, nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	var needs []string
	var doubled, later speed
	err = errors.Join(m.Get("needs", &needs), m.Get("absent", &needs), m.Call("double", &doubled, speed{2}), m.Call("later", &later))
	if err != nil || len(needs) != 1 || doubled.Value != 4 || later.Value != 1 || !m.Has("double") || m.Has("needs") {
		t.Errorf("got %v, %v, %v and %v", needs, doubled, later, err)
	}
	wantError(t, m.Call("rejects", &later), "pilot.js:4:", "Error: four")
	wantError(t, m.Call("nan", &later), "pilot.js: TypeError: value is NaN")
	wantError(t, m.Call("absent", nil), "exports.absent must be a function")
	if err := m.Call("deep", nil); !errors.Is(err, js.ErrInterrupted) {
		t.Errorf("got %v", err)
	}
}
