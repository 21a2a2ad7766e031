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
	n := len(programs)
	times, residents, privates := make(results, n), make(results, n), make(results, n)
	for range r.rounds {
		for i, launch := range programs {
			start := time.Now()
			p := launch("bridge")
			r.greet(p)
			times[i].add(p.name, time.Since(start).Seconds())
			resident, private := p.memory()
			residents[i].add(p.name, resident)
			privates[i].add(p.name, private)
			p.stop()
		}
	}
	r.add(row{work: "Start-up, to a first answer", unit: milliseconds, ratios: map[string]float64{vertx: 10, vertxTuned: 10}}, times)
	r.add(row{work: "Resident memory then", unit: megabytes, ratios: map[string]float64{vertx: 4, vertxTuned: 4}}, residents)
	r.add(row{work: "Of that, not backed by a file", unit: megabytes}, privates)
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
