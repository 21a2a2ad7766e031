package main

import "runtime"

// vertxSpread puts verticles on different threads, as carctl and Vert.x's defaults do. Vert.x is faster with one loop.
const vertxSpread = vertx + ", a loop for each core"

// localWork passes 24-byte bodies within one process.
func localWork(r *run) {
	var programs []*process
	for _, start := range r.withVertx(r.goProgram(carctl, "carctl"), r.goProgram(protoActor, "protoactor"), r.goProgram("Go channels", "channels")) {
		programs = append(programs, start("local").ready())
	}
	if r.hasVertx() {
		programs = append(programs, r.vertxOnLoops(vertxSpread, runtime.NumCPU())("local").ready())
	}
	for _, work := range []struct {
		name, trial    string
		mayNotAllocate bool
	}{{"Local send", "send", true}, {"Local publish to 8", "publish", true}, {"Local request and reply", "request", false}} {
		rates := r.interleave(r.warmed(askEach(work.trial, programs)))
		r.add(row{work: work.name, unit: millions, ratios: map[string]float64{vertx: 2, vertxSpread: 2, protoActor: 2}}, rates)
		if work.mayNotAllocate {
			r.add(row{work: "Its allocations", unit: allocations, under: 0.001}, results{{carctl, []float64{programs[0].ask("allocations", 0)}}})
		}
	}
}
