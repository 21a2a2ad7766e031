// Waypoints is a pilot of one's own, in pilot.go, with a program that races it in the simulator.
//
//	go run ./examples/waypoints
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/sim"
)

func main() {
	options, err := oneLap()
	if err != nil {
		log.Fatal(err)
	}
	result, err := race.Race(context.Background(), options)
	if err == nil {
		err = result.WriteTable(os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func oneLap() (race.Options, error) {
	pilot, noPilot := autonomy.Lookup("waypoints")
	track, noTrack := sim.LoadTrack("harbour")
	car, noCar := sim.CarNamed("hobby")
	return race.Options{Pilot: pilot, Track: track, Car: car, Runs: 1, Seed: 1}, errors.Join(noPilot, noTrack, noCar)
}
