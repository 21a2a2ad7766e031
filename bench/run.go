package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// patience bounds every wait for something that must come.
const patience = 60 * time.Second

type settings struct {
	rounds        int
	trial, warmUp time.Duration
	failover      time.Duration // the longest wait for one
	java          string
}

// run is one work under way. Whatever it starts ends with it.
type run struct {
	settings
	*table
	folder   string
	cleanUps []func()
}

// attempt turns a panic, which is how a work fails, into an error.
func attempt(work func(*run), s settings, results *table) (err error) {
	r := &run{settings: s, table: results}
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v", problem)
		}
		for _, cleanUp := range slices.Backward(r.cleanUps) {
			cleanUp()
		}
	}()
	r.folder = got(os.MkdirTemp("", "carctl-bench"))
	r.atEnd(func() { _ = os.RemoveAll(r.folder) })
	work(r)
	return nil
}

func (r *run) atEnd(cleanUp func()) { r.cleanUps = append(r.cleanUps, cleanUp) }

// entrant is one contender at one work. Its trial lasts about so long, and returns samples.
type entrant struct {
	name  string
	trial func(length time.Duration) []float64
}

// interleave gives each entrant a turn in every round, and pools its samples.
func (r *run) interleave(entrants []entrant) results {
	pooled := make(results, len(entrants))
	for range r.rounds {
		for i, e := range entrants {
			pooled[i].add(e.name, e.trial(r.trial)...)
		}
	}
	return pooled
}

// warmed lets a JVM compile the work before it counts. Go needs only to grow its buffers.
func (r *run) warmed(entrants []entrant) []entrant {
	for _, e := range entrants {
		if strings.HasPrefix(e.name, vertx) {
			e.trial(r.warmUp)
		}
		e.trial(r.trial / 2)
	}
	return entrants
}

func perSecond(count int, start time.Time) []float64 {
	return []float64{float64(count) / time.Since(start).Seconds()}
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
