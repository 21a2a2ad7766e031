package sim

import (
	"math/rand/v2"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// The benchmark's lidar.
const (
	gymFirstBeam, gymBeamStep = -2.35, 4.7 / (gymBeams - 1)
	gymBeams, gymReach        = 1080, 30
	gymScanEvery              = 40 * time.Millisecond
)

// The errors of every simulated car's sensors.
const (
	rangeNoise = 0.01 // m
	scaleError = 0.03 // of the speed
	speedNoise = 0.05 // m/s, on each reading
	yawBias    = 0.01 // rad/s
)

// odometryError is what is steadily wrong with one car's odometry. The seed picks each sign.
type odometryError struct{ scale, yawRate float64 }

func newOdometryError(random *rand.Rand) odometryError {
	sign := func() float64 { return float64(2*random.IntN(2) - 1) }
	return odometryError{1 + sign()*scaleError, sign() * yawBias}
}

func (e odometryError) measure(m Motion, tick topic.Tick, random *rand.Rand) topic.Odometry {
	return topic.Odometry{Tick: tick, Speed: m.Speed*e.scale + speedNoise*random.NormFloat64(), YawRate: m.YawRate + e.yawRate}
}

// scanner takes the benchmark's whole scan at one instant, from the middle of the car.
type scanner struct{ fan grid.Fan }

func newScanner() scanner { return scanner{grid.NewFan(gymFirstBeam, gymBeamStep, gymBeams)} }

func (s scanner) scan(w *World, tick topic.Tick, random *rand.Rand) topic.Scan {
	ranges := make([]float32, len(s.fan))
	w.Track.measure(w.motion.Pose, s.fan, gymReach, ranges, random)
	return topic.Scan{Tick: tick, AngleMin: gymFirstBeam, AngleStep: gymBeamStep, MaxRange: gymReach, Ranges: ranges}
}

// measure casts a lidar's beams, with noise, and 0 for those that meet nothing.
func (t *Track) measure(from grid.Pose, fan grid.Fan, reach float64, ranges []float32, random *rand.Rand) {
	t.Caster.Scan(from, fan, reach, ranges)
	for i, r := range ranges {
		if ranges[i] = 0; r < float32(reach) {
			ranges[i] = max(r+float32(rangeNoise*random.NormFloat64()), 0)
		}
	}
}
