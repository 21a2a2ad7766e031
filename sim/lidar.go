package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// scanner takes a whole scan at one instant, from the middle of the car.
type scanner struct {
	first, step, reach float64
	fan                grid.Fan
	period             time.Duration
}

const rangeNoise = 0.01 // m

func newScanner(first, step float64, beams int, reach float64, period time.Duration) scanner {
	return scanner{first, step, reach, grid.NewFan(first, step, beams), period}
}

func scannerOf(car Car) scanner {
	if car.Benchmark {
		return newScanner(-2.35, 4.7/1079, 1080, 30, 40*time.Millisecond)
	}
	return newScanner(-math.Pi, math.Pi/180, 360, 12, 50*time.Millisecond)
}

func (s *scanner) scan(w *World, tick topic.Tick, random *rand.Rand) topic.Scan {
	ranges := make([]float32, len(s.fan))
	w.Track.Caster.Scan(w.motion.Pose, s.fan, s.reach, ranges)
	for i, r := range ranges {
		if ranges[i] = 0; r < float32(s.reach) {
			ranges[i] = max(r+float32(rangeNoise*random.NormFloat64()), 0)
		}
	}
	return topic.Scan{Tick: tick, AngleMin: s.first, AngleStep: s.step, MaxRange: s.reach, Ranges: ranges}
}
