// Peer is the side of each work that is written in Go: carctl's, through its
// public API on default settings, and that of the Go peers.
//
//	peer CONTENDER ROLE [ARGUMENT]
//
// Once it is ready it prints a line, which is its address if it has one. Then it
// answers each line "TRIAL NANOSECONDS" with a figure, until its input ends.
// With PEER_PROFILE set to a folder, it leaves a CPU profile there.
package main

import (
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"syscall"
	"time"
)

const (
	anyPort  = "127.0.0.1:0"
	patience = 30 * time.Second
)

// trials each work until a deadline, and return a figure.
type trials map[string]func(deadline time.Time) float64

// A role starts, and returns its first line.
type role func(argument string) (string, trials)

var roles = map[string]role{
	"carctl local":     carctl.start,
	"protoactor local": protoActor.start,
	"channels local":   channels.start,
	"carctl bridge":    serveBridge,
	"carctl http":      serveVerticles,
	"bare http":        serveBare,
	"carctl hub":       carctlHub,
	"carctl guest":     carctlGuest,
	"leaf hub":         natsLeafHub,
	"leaf guest":       natsLeaf,
	"client hub":       natsClientHub,
	"client guest":     natsClient,
	"carctl car":       simulatedCar,
	"carctl parked":    parkedCar,
	"carctl capture":   capture,
	"carctl costs":     costs,
}

func main() {
	args := append(os.Args[1:], "", "", "")
	start, known := roles[args[0]+" "+args[1]]
	if !known {
		log.Fatal("usage: peer CONTENDER ROLE [ARGUMENT]")
	}
	if folder := os.Getenv("PEER_PROFILE"); folder != "" {
		must(pprof.StartCPUProfile(got(os.Create(filepath.Join(folder, args[0]+"-"+args[1]+".prof")))))
		signal.Ignore(syscall.SIGTERM)
		defer pprof.StopCPUProfile()
	}
	greeting, offered := start(args[2])
	fmt.Println(greeting)
	for {
		var name string
		var length time.Duration
		if _, err := fmt.Scanln(&name, &length); err != nil {
			return
		}
		fmt.Println(offered[name](time.Now().Add(length)))
	}
}

func perSecond(count int, start time.Time) float64 {
	return float64(count) / time.Since(start).Seconds()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func got[T any](value T, err error) T {
	must(err)
	return value
}
