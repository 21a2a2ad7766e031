package raceline_test

import (
	"math"
	"math/rand/v2"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// lane is a track of some width along a closed curve, whose parameter runs to 2 pi.
func lane(width float64, curve func(t float64) grid.Point) *sim.Track {
	const points, side, resolution = 1000, 30, 0.05
	m := grid.New(side/resolution, side/resolution, resolution, grid.Pose{Point: grid.Point{X: -side / 2, Y: -side / 2}})
	centre := make([]grid.Point, points)
	for i := range centre {
		centre[i] = curve(2 * math.Pi * float64(i) / points)
		m.FillDisc(centre[i], width/2, grid.Free)
	}
	return must(sim.NewTrack("lane", m, must(grid.NewPath(centre)).Resample(0.2)))
}

// figureOfEight crosses itself at (0, 0), at the start and half way round.
func figureOfEight() *sim.Track {
	return lane(2, func(t float64) grid.Point { return grid.Point{X: 9 * math.Sin(t), Y: 3.5 * math.Sin(2*t)} })
}

// bean is short, and looks different from every place on it.
func bean(width float64) *sim.Track {
	return lane(width, func(t float64) grid.Point {
		return grid.Direction(t).Scale(5.5 + 1.5*math.Cos(2*t) + 0.6*math.Sin(3*t))
	})
}

// redraw returns a track moved to another grid: turned, scaled (mirrored, if the
// scale is negative), and with its walls pushed about by up to rough metres.
func redraw(track *sim.Track, turn, scale, resolution, rough float64, seed uint64) (*grid.Map, *grid.Path) {
	by, size := grid.Direction(turn), math.Abs(scale)
	centre := track.Centre.Points()
	low, high := grid.Point{X: math.Inf(1), Y: math.Inf(1)}, grid.Point{X: math.Inf(-1), Y: math.Inf(-1)}
	for i, p := range centre {
		p = grid.Point{X: p.X * scale, Y: p.Y * size}.Rotate(by)
		centre[i], low, high = p, grid.Point{X: min(low.X, p.X), Y: min(low.Y, p.Y)}, grid.Point{X: max(high.X, p.X), Y: max(high.Y, p.Y)}
	}
	border := grid.Point{X: 5, Y: 5}
	cells := high.Sub(low).Add(border.Scale(2)).Scale(1 / resolution)
	m := grid.New(int(cells.X), int(cells.Y), resolution, grid.Pose{Point: low.Sub(border)})
	random := rand.New(rand.NewPCG(seed, 0))
	phase := 10 * random.Float64()
	for y := range int(cells.Y) {
		for x := range int(cells.X) {
			p := m.CellCentre(x, y).Unrotate(by)
			wobble := grid.Point{X: math.Sin(1.3*p.Y+phase) + 2*random.Float64() - 1, Y: math.Sin(1.7*p.X-phase) + 2*random.Float64() - 1}
			m.Set(x, y, track.Map.At(track.Map.CellAt(grid.Point{X: p.X / scale, Y: p.Y / size}.Add(wobble.Scale(rough/2)))))
		}
	}
	return m, must(grid.NewPath(centre))
}

// withBox returns a track that has a round obstacle on it.
func withBox(track *sim.Track, at grid.Point, radius float64) *sim.Track {
	m := track.Map.Clone()
	m.FillDisc(at, radius, grid.Occupied)
	return &sim.Track{Name: track.Name, Map: m, Field: grid.NewField(m), Caster: grid.NewCaster(m), Centre: track.Centre}
}
