package main

import (
	"os"
	"path/filepath"
	"time"
)

const vertxTuned = "Vert.x, tuned to start"

// startWork launches a bus with a bridge, and waits for the bridge's answer to a first request.
func startWork(r *run) {
	binary := carctlBinary()
	programs := []program{func(...string) *process {
		return r.launch(carctl, binary, "run", "--listen", "127.0.0.1:0", "--permit", `bench\..*`)
	}}
	if r.hasVertx() {
		programs = append(programs, r.vertxProgram(vertx), r.tunedToStart())
	}
	times, memory := make(results, len(programs)), make(results, len(programs))
	for range r.rounds {
		for i, launch := range programs {
			start := time.Now()
			p := launch("bridge")
			r.greet(p)
			times[i] = result{p.name, append(times[i].samples, time.Since(start).Seconds())}
			memory[i] = result{p.name, append(memory[i].samples, p.residentBytes())}
			p.stop()
		}
	}
	r.add(row{work: "Start-up, to a first answer", unit: milliseconds, ratios: map[string]float64{vertx: 10, vertxTuned: 10}}, times)
	r.add(row{work: "Resident memory then", unit: megabytes, ratios: map[string]float64{vertx: 4, vertxTuned: 4}}, memory)
}

// greet asks at an address where nobody listens, since `carctl run` has no verticle.
func (r *run) greet(p *process) {
	s := r.dialBridge(p.address())
	defer s.Close()
	s.post("send", "bench.nobody", "{}", "answer")
	got(s.next())
}

// tunedToStart gives up peak speed, and loads the classes that a rehearsal archived.
func (r *run) tunedToStart() program {
	archive := filepath.Join(r.folder, "classes")
	write, read := "-XX:ArchiveClassesAtExit=", "-XX:SharedArchiveFile="
	if javaVersion(r.java) >= 25 {
		write, read = "-XX:AOTCacheOutput=", "-XX:AOTCache="
	}
	with := func(option string) program {
		return r.vertxProgram(vertxTuned, option+archive, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xms8m")
	}
	rehearsal := with(write)("bridge")
	r.greet(rehearsal)
	rehearsal.end(patience)
	got(os.Stat(archive))
	return with(read)
}
