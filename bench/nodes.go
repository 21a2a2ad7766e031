package main

import (
	"encoding/json"
	"syscall"
	"time"
)

// startPair returns two nodes that have found each other.
func startPair(start program) (hub, guest *process) {
	hub = start("hub")
	return hub, start("guest", hub.address()).ready()
}

// nodesWork passes 100-byte bodies between two processes.
func nodesWork(r *run) {
	var guests []*process
	for _, start := range r.withVertx(r.goProgram(carctl, "carctl"), r.goProgram(natsLeaf, "leaf"), r.goProgram(natsClient, "client")) {
		_, guest := startPair(start)
		guests = append(guests, guest)
	}
	r.add(row{work: "Two nodes, send", unit: thousands, ratios: map[string]float64{vertx: 2}}, r.interleave(r.warmed(askEach("send", guests))))

	roundTrips := r.interleave(r.warmed(askEach("request", guests)))
	for _, of := range roundTrips {
		for i, rate := range of.samples {
			of.samples[i] = 1 / rate
		}
	}
	r.add(row{work: "Two nodes, round trip", unit: microseconds, ratios: map[string]float64{natsLeaf: 1 / 1.3, natsClient: 1 / 1.3}}, roundTrips)
	r.note("Between nodes, carctl and NATS use TLS, and Vert.x does not.")
}

// failoverWork freezes a node with SIGSTOP.
func failoverWork(r *run) {
	pilot := result{name: carctl}
	for range min(r.rounds, 3) {
		pilot.samples = append(pilot.samples, r.pilotComesHome().Seconds())
	}
	r.add(row{work: "Frozen node: its pilot runs at home, worst", unit: milliseconds, quantile: 0.99, under: 0.5}, results{pilot})

	var consumers results
	for _, start := range r.withVertx(r.goProgram(carctl, "carctl")) {
		hub, guest := startPair(start)
		guest.ask("request", r.trial)
		hub.ask("failover", patience) // which opens the way to the guest
		guest.signal(syscall.SIGSTOP)
		consumers = append(consumers, result{hub.name, []float64{hub.ask("failover", r.failover)}})
	}
	r.add(row{work: "Frozen node: no request goes to it", unit: milliseconds}, consumers)
}

func (r *run) pilotComesHome() time.Duration {
	car := r.goProgram(carctl, "carctl")("car")
	defer car.stop()
	address := car.address()
	person := r.takeSeat(address)
	defer person.Close()
	person.insist("car.mode", `{"mode":"raceline"}`)

	watcher := r.dialBridge(address)
	watcher.post("register", "cluster.state", "null", "")
	awaitPilot := func(away bool) {
		for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
			var state struct {
				Self      string
				Placement map[string]string
			}
			must(json.Unmarshal(got(watcher.next()).Body, &state))
			if node := state.Placement["pilot.raceline"]; node != "" && (node != state.Self) == away {
				return
			}
		}
		panic("the pilot did not move")
	}
	laptop := r.launch("carctl join", carctlBinary(), "join", address)
	defer laptop.stop()
	awaitPilot(true)
	time.Sleep(r.trial)
	start := time.Now()
	laptop.signal(syscall.SIGSTOP)
	awaitPilot(false)
	took := time.Since(start)
	person.mustBeIn("raceline")
	return took
}
