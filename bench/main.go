// Bench runs carctl and its peers on the same work, interleaved, and prints a
// table of figures, ratios and targets. It needs Linux, and stays on loopback.
//
// Vert.x needs Maven and a JDK. Donkeycar needs CARCTL_TEST_DONKEY_PYTHON to name
// a Python with ../.ci/donkey-requirements.txt. A peer that is absent is left out,
// and the table says so.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

var works = map[string]func(*run){
	"local": localWork, "bridge": bridgeWork, "nodes": nodesWork, "failover": failoverWork,
	"http": httpWork, "start": startWork, "pulse": pulseWork, "zero": zeroEstimate,
}

func main() {
	chosen := flag.String("work", "local,bridge,nodes,failover,http,start,pulse", "the works to run; `zero` estimates what a Pi Zero 2 W can carry, with valgrind")
	quick := flag.Bool("quick", false, "one short round, which shows that everything runs; its figures mean little")
	s := settings{rounds: 5, trial: 400 * time.Millisecond, warmUp: 3 * time.Second, failover: 90 * time.Second}
	flag.IntVar(&s.rounds, "rounds", s.rounds, "interleaved rounds")
	flag.StringVar(&s.java, "java", newestJava(), "the JVM for Vert.x; empty leaves Vert.x out")
	flag.Parse()
	if *quick {
		s.rounds, s.trial, s.warmUp, s.failover = 1, 100*time.Millisecond, 100*time.Millisecond, time.Second
	}
	names := strings.Split(*chosen, ",")
	if slices.ContainsFunc(names, func(name string) bool { return works[name] == nil }) || s.rounds < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}

	results, status := new(table), 0
	for _, name := range names {
		start := time.Now()
		if err := attempt(works[name], s, results); err != nil {
			fmt.Fprintf(os.Stderr, "%s failed: %v\n", name, err)
			results.note("FAILED: %s", name)
			status = 1
		}
		fmt.Fprintf(os.Stderr, "%s took %.0f s\n", name, time.Since(start).Seconds())
	}
	results.print(os.Stdout)
	os.Exit(status)
}
