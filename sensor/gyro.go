package sensor

import (
	"math"
	"time"
)

const (
	stillSamples = 25
	stillWobble  = 0.02 // rad/s by which a still gyro's readings may differ
	maxOffsetRad = 0.35 // rad/s: the most that the data sheet allows
	coastsFor    = 3 * time.Second
)

// gyroOffset learns what a gyro reads at rest, whenever the car stands still.
type gyroOffset struct {
	offset      [3]float64
	movingUntil time.Duration

	count      int
	first, sum [3]float64
}

// notice takes a throttle or a speed. Anything but zero means that the car may be moving.
func (g *gyroOffset) notice(now time.Duration, motion float64) {
	if motion != 0 {
		g.movingUntil = now + coastsFor
	}
}

func (g *gyroOffset) remove(now time.Duration, rates [3]float64) [3]float64 {
	g.learn(now, rates)
	for axis := range rates {
		rates[axis] -= g.offset[axis]
	}
	return rates
}

func (g *gyroOffset) learn(now time.Duration, rates [3]float64) {
	if g.count == 0 {
		g.first, g.sum = rates, [3]float64{}
	}
	for axis, rate := range rates {
		if now < g.movingUntil || math.Abs(rate-g.first[axis]) > stillWobble || math.Abs(rate) > maxOffsetRad {
			g.count = 0
			return
		}
		g.sum[axis] += rate
	}
	if g.count++; g.count == stillSamples {
		for axis, sum := range g.sum {
			g.offset[axis] = sum / stillSamples
		}
		g.count = 0
	}
}
