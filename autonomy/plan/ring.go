package plan

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

const (
	minRing   = 8
	bandwidth = 4
	// damping keeps an unknown that nothing else decides, such as the place of a
	// straight between distant walls, where it is.
	damping = 1e-4
	newton  = 40 // most steps of a solve
)

// ring is a quadratic cost of unknowns on a closed loop, each tied only to the two
// on either side, and each wanted between its low and high.
type ring struct {
	// The cost is x'Hx + 2g'x. H and g hold the unknowns in the order first, last,
	// second, last but one, and so on, which makes H a plain band matrix.
	h         blas64.SymmetricBand
	g         []float64
	low, high []float64
}

func newRing(n int) *ring {
	h := blas64.SymmetricBand{Uplo: blas.Upper, N: n, K: bandwidth, Stride: bandwidth + 1, Data: make([]float64, n*(bandwidth+1))}
	return &ring{h, make([]float64, n), make([]float64, n), make([]float64, n)}
}

func (r *ring) row(i int) int {
	i %= r.h.N
	return min(2*i, 2*(r.h.N-1-i)+1)
}

// addSquare adds the square of value plus each slope times its unknown, from first on.
func (r *ring) addSquare(first int, value float64, slopes ...float64) {
	for j, a := range slopes {
		row := r.row(first + j)
		r.g[row] += value * a
		for k, b := range slopes {
			if column := r.row(first + k); column >= row {
				r.h.Data[row*r.h.Stride+column-row] += a * b
			}
		}
	}
}

func (r *ring) addLinear(i int, slope float64) { r.g[r.row(i)] += slope / 2 }

// solve minimises the cost plus penalty times the square of each unknown's distance
// outside its bounds. Each Newton step ties the unknowns that are outside to their
// bounds, and goes as far as the cost falls.
func (r *ring) solve(penalty float64) []float64 {
	n := r.h.N
	low, high := make([]float64, n), make([]float64, n)
	for i := range n {
		low[r.row(i)], high[r.row(i)] = r.low[i], r.high[i]
	}
	outside := func(row int, x float64) float64 { return x - min(max(x, low[row]), high[row]) }
	x, step, pull, bent := make([]float64, n), make([]float64, n), slices.Clone(r.g), make([]float64, n)
	factor := r.h
	factor.Data = make([]float64, len(r.h.Data))
	for range newton {
		copy(factor.Data, r.h.Data)
		for row := range n {
			factor.Data[row*factor.Stride] += damping
			step[row] = -pull[row] - penalty*outside(row, x[row])
			if outside(row, x[row]) != 0 {
				factor.Data[row*factor.Stride] += penalty
			}
		}
		triangle, ok := lapack64.Pbtrf(factor)
		if !ok {
			break
		}
		lapack64.Pbtrs(triangle, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: step})
		blas64.Sbmv(1, r.h, vector(step), 0, vector(bent))
		slope, rise := blas64.Dot(vector(pull), vector(step)), blas64.Dot(vector(bent), vector(step))
		share := lastFalling(func(share float64) bool {
			sum := slope + share*rise
			for row, s := range step {
				sum += penalty * s * outside(row, x[row]+share*s)
			}
			return sum <= 0
		})
		blas64.Axpy(share, vector(step), vector(x))
		blas64.Axpy(share, vector(bent), vector(pull))
		if max(slices.Max(step), -slices.Min(step)) < settled/4 {
			break
		}
	}
	ordered := make([]float64, n)
	for i := range ordered {
		ordered[i] = x[r.row(i)]
	}
	return ordered
}

func vector(data []float64) blas64.Vector { return blas64.Vector{N: len(data), Inc: 1, Data: data} }

// lastFalling finds, by halving, the share of a step at which a convex cost stops
// falling. It errs past it, so that the next step sees the bound that was met.
func lastFalling(falling func(share float64) bool) float64 {
	low, high := 0.0, 1.0
	if falling(high) {
		return high
	}
	for range 10 {
		if middle := (low + high) / 2; falling(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
