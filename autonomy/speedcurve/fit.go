package speedcurve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	shortestLag, longestLag = 0.05, 2.5 // s
	// A step lasts this many lags, by which the car has 95% of its change in speed.
	settledLags  = 3
	shortestStep = 2 // s
	// standing is the m/s below which a car is taken not to move.
	standing = 0.1
)

// trace is speeds at times, in seconds.
type trace struct{ times, speeds []float64 }

func (t *trace) add(time, speed float64) {
	t.times, t.speeds = append(t.times, time), append(t.speeds, speed)
}

func (t *trace) seconds() float64 {
	if len(t.times) == 0 {
		return 0
	}
	return t.times[len(t.times)-1] - t.times[0]
}

// approach is a speed that closes in on a settled one, by two thirds in each lag.
type approach struct {
	settled, rise float64 // m/s
	lag           float64 // s
	scatter       float64 // m/s, of the readings round it
}

// fit returns the approach that is nearest to a trace, so that the driver need not wait for the last of it.
func (t *trace) fit() approach {
	best, left := approach{scatter: math.Inf(1)}, make([]float64, len(t.times))
	for lag := shortestLag; lag <= longestLag; lag *= 1.03 {
		for i, time := range t.times {
			left[i] = math.Exp((t.times[0] - time) / lag)
		}
		settled, slope := stat.LinearRegression(left, t.speeds, nil, false)
		var squares float64
		for i, speed := range t.speeds {
			miss := speed - settled - slope*left[i]
			squares += miss * miss
		}
		if scatter := math.Sqrt(squares / float64(len(left))); scatter < best.scatter {
			best = approach{settled, -slope, lag, scatter}
		}
	}
	return best
}

// coasting returns the m/s² lost in the slowest part of a roll to rest, where
// it is least, since braking distances count on it. It is 0 if that is too short to tell.
func (t *trace) coasting() float64 {
	const slow, fewest = 1.5, 8 // m/s; readings
	from := slices.IndexFunc(t.speeds, func(speed float64) bool { return speed < slow })
	if from < 0 || len(t.speeds)-from < fewest {
		return 0
	}
	_, slope := stat.LinearRegression(t.times[from:], t.speeds[from:], nil, false)
	return max(-slope, 0)
}

// timedSpeed returns the settled speed of a car that covers some metres from a standing start.
func timedSpeed(metres, seconds, lag float64) float64 {
	return metres / (seconds - lag*(1-math.Exp(-seconds/lag)))
}
