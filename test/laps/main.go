// Laps races the pilots against their targets, prints a table, and fails if any is missed.
//
//	go run ./test/laps -tracks FOLDER [-short] [-pilot NAME] [-seed S]
//
// FOLDER holds the F1TENTH benchmark's maps, as aut/aut.yaml and so on.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"path/filepath"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/sim"
)

// target is a race in which every run must be clean.
type target struct {
	pilot, car, track string
	seconds           float64 // the most for the mean lap; 0 for any
}

func targets() (all []target) {
	benchmark := func(pilot string, seconds ...float64) {
		for i, track := range []string{"aut", "esp", "gbr", "mco"} {
			all = append(all, target{pilot, "f1tenth", track + "/" + track + ".yaml", seconds[i]})
		}
	}
	benchmark("raceline", 15.9, 34.3, 30.0, 26.8)
	benchmark("gap", 18.0, 42.0, 36.5, 32.5)
	// Within 12% of the flying lap that each circuit's own racing line implies.
	circuit := func(track string, implied float64) {
		all = append(all, target{"raceline", "f1tenth", track + "/" + track + "_map.yaml", 1.12 * implied})
	}
	circuit("Oschersleben", 35.80)
	circuit("Spielberg", 45.05)
	circuit("BrandsHatch", 45.63)
	circuit("Monza", 55.68)
	for _, pilot := range []string{"raceline", "gap", "line"} {
		for _, track := range sim.TrackNames() {
			all = append(all, target{pilot, "hobby", track, 0})
		}
	}
	return all
}

var (
	folder = flag.String("tracks", "", "the folder of the benchmark's maps; without it, only the built-in tracks are raced")
	short  = flag.Bool("short", false, "two runs of each race, not ten")
	only   = flag.String("pilot", "", "race only this pilot")
	seed   = flag.Uint64("seed", 1, "decides the starts and the noise")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	fmt.Println("| Pilot | Car | Track | Clean | Mean, s | Target, s | Sideways p99, m/s² | Auto brake, s | Pose error, cm | Met |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |")
	raced, missed := 0, 0
	for _, t := range targets() {
		if *only != "" && *only != t.pilot || *folder == "" && t.isFile() {
			continue
		}
		result, err := t.race()
		if err != nil {
			log.Fatal(err)
		}
		if raced++; !t.report(result) {
			missed++
		}
	}
	if missed > 0 || raced == 0 {
		log.Fatalf("%d of %d targets were met", raced-missed, raced)
	}
}

func (t target) isFile() bool { return filepath.Ext(t.track) != "" }

func (t target) race() (race.Result, error) {
	if t.isFile() {
		t.track = filepath.Join(*folder, t.track)
	}
	pilot, noPilot := autonomy.Lookup(t.pilot)
	track, noTrack := sim.LoadTrack(t.track)
	car, noCar := sim.CarNamed(t.car)
	if err := errors.Join(noPilot, noTrack, noCar); err != nil {
		return race.Result{}, err
	}
	options := race.Options{Pilot: pilot, Track: track, Car: car, Runs: 10, Seed: *seed}
	if *short {
		options.Runs = 2
	}
	return race.Race(context.Background(), options)
}

// report prints a row, with the worst run's sideways acceleration and the means of the rest.
func (t target) report(r race.Result) (met bool) {
	mean, clean := r.Mean()
	var sideways, braked, poseError float64
	for _, run := range r.Runs {
		sideways, braked = max(sideways, run.Sideways), braked+run.BrakedSeconds/float64(len(r.Runs))
		if run.PoseError != nil {
			poseError += 100 * *run.PoseError / float64(len(r.Runs))
		}
	}
	met = clean == len(r.Runs) && (t.seconds == 0 || mean <= t.seconds)
	fmt.Printf("| %s | %s | %s | %d of %d | %.2f | %s | %.1f | %.2f | %s | %s |\n", r.Pilot, r.Car, r.Track, clean, len(r.Runs),
		mean, unlessZero(t.seconds), sideways, braked, unlessZero(poseError), map[bool]string{true: "yes", false: "NO"}[met])
	return met
}

func unlessZero(figure float64) string {
	if figure == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", figure)
}
